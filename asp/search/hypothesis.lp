% Every conflict-free domain of a class, in the vocabulary of semantics/laws.lp.
%
% Input   searched(F)               F's laws are open; the laws of other fluents are facts
%         slot(Id, F)               room for one law of F
%         readable(F, Rank, L)      F's laws may read L. Ranks count from 1
%         allowed(F, L)             L may cause F, and its opposite may cause neg(F)
%         with_defaults  max_order(N)  max_regulators(N)
%         forbidden(Id, Head)  forbidden_cond(Id, L)
% Output  law/2, cond/2, default/1, regulates/2, and written/2 for each literal that the size counts

#defined with_defaults/0.  #defined max_order/1.  #defined max_regulators/1.
#defined forbidden/2.      #defined forbidden_cond/2.  #defined slot/2.

symbol(F) :- fluent(F).
symbol(do(A)) :- action(A).
opposite(X, neg(X); neg(X), X) :- symbol(X).

{ default(F); default(neg(F)) } 1 :- searched(F), with_defaults.
{ law(Id, F); law(Id, neg(F)) } 1 :- slot(Id, F).
law_of(Id, F) :- searched(F), law(Id, (F; neg(F))).
{ cond(Id, L) } :- slot(Id, F), law_of(Id, F), readable(F, _, L).
has_default(F) :- searched(F), default(F; neg(F)).

% No conflicts: laws with opposite heads never fire together ---------------------------------------------------------

clash(L, M) :- opposite(L, M).
clash(do(A), do(B)) :- action(A), action(B), A != B.
apart(I, J) :- law_of(I, F), law_of(J, F), I < J, cond(I, L), clash(L, M), cond(J, M).
:- searched(F), law(I, F), law(J, neg(F)), not apart(I, J), not apart(J, I).

% Laws that could change nothing.
:- slot(Id, _), cond(Id, L), clash(L, M), L < M, cond(Id, M).
:- slot(Id, _), law(Id, Head), default(Head).

% Background knowledge -----------------------------------------------------------------------------------------------

promotes(L, F) :- searched(F), law(Id, F), cond(Id, L).
promotes(L, F) :- searched(F), law(Id, neg(F)), cond(Id, M), opposite(L, M).
% Under inertia, a law may always ask that its head is not yet true.
:- promotes(L, F), not allowed(F, L), L != neg(F).
:- promotes(neg(F), F), not allowed(F, neg(F)), has_default(F).

regulates(R, F) :- fluent(R), R != F, promotes((R; neg(R)), F).
:- max_regulators(N), searched(F), #count { R : regulates(R, F) } > N.
:- max_order(N), law_of(Id, _), #count { L : cond(Id, L) } > N.

differs(Id, Other) :- law(Id, Head), forbidden(Other, Head), cond(Id, L), not forbidden_cond(Other, L).
differs(Id, Other) :- law(Id, Head), forbidden(Other, Head), forbidden_cond(Other, L), not cond(Id, L).
:- law(Id, Head), forbidden(Other, Head), not differs(Id, Other).

% Size ---------------------------------------------------------------------------------------------------------------

written(F, default) :- has_default(F).
written(F, head(Id)) :- law_of(Id, F).
written(F, body(Id, L)) :- law_of(Id, F), cond(Id, L).
