% With the semantics and support.lp: every acyclic domain that is transparent from every start state.
% Parents come earlier in the alphabet, which leaves one order of the fluents. A time is a pair (State, Step).
%
% Input   gap(N)  state(S)  first(F, S)
%         candidate(Id, F, Parents)  member(P, Parents)  cond(Id, Literal)
% Output  law/2, parent(P, F), second(F, S)

#defined member/2.

{ parents(F, Parents) : candidate(_, F, Parents) } = 1 :- fluent(F).
{ law(Id, F); law(Id, neg(F)) } 1 :- candidate(Id, F, Parents), parents(F, Parents).
parent(P, F) :- parents(F, Parents), member(P, Parents).
has_law(F) :- fluent(F), law(_, (F; neg(F))).
:- parent(_, F), not has_law(F).

time((S, 0..N)) :- state(S), gap(N).
next((S, Step - 1), (S, Step)) :- time((S, Step)), Step > 0.
holds(F, (S, 0)) :- first(F, S).
second(F, S) :- fluent(F), gap(N), holds(F, (S, N)).

became(F, S) :- second(F, S), not first(F, S).
became(neg(F), S) :- first(F, S), not second(F, S).
:- became(L, S), gap(N), not supported(L, (S, 0)), not supported(L, (S, N)).

#show law/2.
