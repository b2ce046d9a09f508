% Conjunctions that could be an event: true in some state, but not in every start state.
%
% Input   most(N)  literal(L)  state(S)  start(S)  fails(S, L)

1 { chosen(L) : literal(L) } N :- most(N).

outside(S) :- fails(S, L), chosen(L).

:- outside(S) : state(S).
:- not outside(S) : start(S).

#show chosen/1.
