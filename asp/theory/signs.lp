% With acyclic.lp: of the domains that differ only in which value of a fluent is called true, keep one.

raised(F, Id) :- candidate(Id, F, _), law(Earlier, F), Earlier < Id.
:- law(Id, neg(F)), not raised(F, Id).
