% "If the second state is a fixed point, a fluent has the value that the laws give it there; failing that, the value
% that they give it in the first state; failing that, its first value." The `transparent` learner rests on this.

restless(S) :- gap(N), caused(L, (S, N)), not holds(L, (S, N)).
decided(F, T) :- fluent(F), caused((F; neg(F)), T).

expected(F, S) :- fluent(F), gap(N), caused(F, (S, N)).
expected(F, S) :- fluent(F), gap(N), caused(F, (S, 0)), not decided(F, (S, N)).
expected(F, S) :- first(F, S), gap(N), not decided(F, (S, 0)), not decided(F, (S, N)).

violated((F, S)) :- expected(F, S), not second(F, S), not restless(S).
violated((F, S)) :- second(F, S), not expected(F, S), not restless(S).
