% With the semantics but conflicts.lp, start.lp and unroll.lp: a start state from which two domains part ways.
% The two are one domain whose fluents come in pairs.
%
% Input   twin(F, One, Other)  steps(one, N)  steps(other, N)

:- twin(_, One, Other), holds(One, 0), not holds(Other, 0).
:- twin(_, One, Other), holds(Other, 0), not holds(One, 0).

side(one, One; other, Other) :- twin(_, One, Other).
stuck(Side) :- side(Side, F), steps(Side, N), caused(F, T), caused(neg(F), T), T < N.

differs(F) :- twin(F, One, Other), steps(one, N), steps(other, M), 1 { holds(One, N); holds(Other, M) } 1.
:- not stuck(_), not differs(_).
:- stuck(one), stuck(other).

#show differs/1.
#show stuck/1.
