% With acyclic.lp and a property: the domain violates it.

:- not violated(_).

#show violated/1.
