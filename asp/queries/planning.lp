% With the semantics: one sequence of actions that reaches the goal from each of several start states.
% A time is a pair (World, Step). The parts are ground a step and a world at a time.
%
% Input   goal(L)   start(World, F) for the true fluents

#program world(__world).
holds(F, (__world, 0)) :- start(__world, F).

#program choice(__step).
{ occurs(A, __step) : action(A) } 1.
#external finish(__step).

#program state(__world, __step).
time((__world, __step)).
does(A, (__world, __step)) :- occurs(A, __step).
next((__world, __step - 1), (__world, __step)) :- __step > 0.
:- finish(__step), goal(L), not holds(L, (__world, __step)).

#program base.
#defined start/2.  #defined goal/1.  #defined occurs/2.
