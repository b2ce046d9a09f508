% With the semantics: the fewest steps, up to a horizon, after which the goal holds in every world.
% A time is a pair (World, Step).
%
% Input   horizon(N)  world(W)  start(W, L) for the literals that are known
%         goal(L), or else broken(L) for literals of which one must fail

#defined start/2.  #defined goal/1.  #defined broken/1.

{ length(0..N) } = 1 :- horizon(N).
step(0..N) :- length(N).
{ occurs(A, S - 1) : action(A) } 1 :- step(S), S > 0.

time((W, S)) :- world(W), step(S).
next((W, S - 1), (W, S)) :- time((W, S)), S > 0.
does(A, (W, S)) :- world(W), occurs(A, S).

holds(F, (W, 0)) :- start(W, F), fluent(F).
{ holds(F, (W, 0)) } :- world(W), fluent(F), not start(W, F), not start(W, neg(F)).

:- world(W), length(N), goal(L), not holds(L, (W, N)).
:- world(W), length(N), broken(_), holds(L, (W, N)) : broken(L).

#minimize { 1, S : step(S), S > 0 }.
#show length/1.
#show occurs/2.
