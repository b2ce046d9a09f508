% A state that causes a literal and its opposite has no successor.

conflict(F, T) :- caused(F, T), caused(neg(F), T).

:- next(S, T), conflict(F, S), not held(F, T).
