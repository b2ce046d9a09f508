% What a user's property can read, beside the facts of acyclic.lp. It is ground with this file alone.

#defined member/2.  #defined cond/2.

#external law(Id, (F; neg(F))) : candidate(Id, F, _). [free]
#external parent(P, F) : candidate(_, F, Parents), member(P, Parents). [free]
#external second(F, S) : fluent(F), state(S). [free]

some_violation :- violated(_).
