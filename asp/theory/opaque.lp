% With start.lp, unroll.lp and support.lp: each answer set is a run with a change that neither of its ends explains.

opaque(L) :- horizon(N), fluent(F), L = (F; neg(F)), holds(L, N), not holds(L, 0),
             not supported(L, 0), not supported(L, N).
:- not opaque(_).

#show opaque/1.
