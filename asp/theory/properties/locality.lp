% "A fluent's second value depends only on the first values of itself and its parents."

apart(F, S, R) :- state(R), first(X, S), not first(X, R), parent(X, F).
apart(F, S, R) :- state(R), first(F, S), not first(F, R).
violated((F, S, R)) :- second(F, S), state(R), not second(F, R), not apart(F, S, R), not apart(F, R, S).
