% What a user's constraints can read. They are ground with this file alone, so their predicates collide with no others.
%
% Input   fluent/1  action/1  may_cause(Id, F)  may_read(Id, L)

#defined may_cause/2.  #defined may_read/2.  #defined action/1.

#external default(F; neg(F)) : fluent(F). [free]
#external law(Id, (F; neg(F))) : may_cause(Id, F). [free]
#external cond(Id, L) : may_read(Id, L). [free]

activates(R, F) :- fluent(R), fluent(F), law(Id, F), cond(Id, R).
activates(R, F) :- fluent(R), law(Id, neg(F)), cond(Id, neg(R)).
inhibits(R, F) :- fluent(R), fluent(F), law(Id, F), cond(Id, neg(R)).
inhibits(R, F) :- fluent(R), law(Id, neg(F)), cond(Id, R).
regulates(R, F) :- activates(R, F).
regulates(R, F) :- inhibits(R, F).
