% With acyclic.lp: the domain has the given parents at most, and the given second states.
%
% Input   may_read(P, F)  seen(F, S)

#defined may_read/2.  #defined seen/2.

:- parent(P, F), not may_read(P, F).
:- seen(F, S), not second(F, S).
:- second(F, S), not seen(F, S).
