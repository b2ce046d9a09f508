% With the semantics and unroll.lp: every run, with at most one action a step, that agrees with what is known.
%
% Input   observed(L, T)   performed(A, T)   idle(T)

#defined observed/2.  #defined performed/2.  #defined idle/1.

{ holds(F, 0) } :- fluent(F).
{ does(A, T) : action(A) } 1 :- next(T, _).

:- observed(L, T), not holds(L, T).
:- performed(A, T), not does(A, T).
:- idle(T), does(_, T).

#show holds(neg(F), T) : holds(neg(F), T), fluent(F).
#show does/2.
