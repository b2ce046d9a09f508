% With the semantics: a state gives a reason for a literal. A default is a law that fires unless an opposite one does.

supported(L, T) :- caused(L, T).
supported(F, T) :- time(T), fluent(F), default(F), not caused(neg(F), T).
supported(neg(F), T) :- time(T), default(neg(F)), not caused(F, T).
