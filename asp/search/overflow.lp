% With hypothesis.lp: a stand-in for every domain that needs more laws than there are slots.
%
% An unbounded fluent may do anything, at the least size that one more law would take. So an optimum that has none
% is the optimum for any number of laws.
%
% Input   may_overflow(F)

#defined may_overflow/1.

{ unbounded(F) } :- may_overflow(F).
:- unbounded(F), has_default(F).
:- unbounded(F), slot(Id, F), law_of(Id, F).

written(F, extra(Id, 1..2)) :- unbounded(F), slot(Id, F).
written(F, extra(1..2)) :- unbounded(F).
