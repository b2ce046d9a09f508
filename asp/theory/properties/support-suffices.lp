% "A pair whose changes all have a cause in one of its states is a true pair." A pair with no change has them all.

violated((S, S)) :- became(_, S).
