% "If a law's body holds in the first state, its head holds in the second", as Theorem 3's elimination assumes.

violated((Head, S)) :- gap(N), caused(Head, (S, 0)), not holds(Head, (S, N)).
