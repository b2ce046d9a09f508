% With hypothesis.lp: the domain with the fewest literals.

#minimize { 1, F, Literal : written(F, Literal) }.

#show law/2.
#show cond/2.
#show default/1.
