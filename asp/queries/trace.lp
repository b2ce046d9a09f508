% With the semantics: the one run from a start state, in which a literal may be forced from outside at any time.
%
% Input   horizon(N)  initially(F)  performed(A, T)  forced(L, T)

#defined initially/1.  #defined performed/2.  #defined forced/2.

time(0..N) :- horizon(N).
next(T - 1, unforced(T)) :- time(T), T > 0.
does(A, T) :- performed(A, T).

holds(F, unforced(0)) :- initially(F).
holds(F, T) :- time(T), holds(F, unforced(T)), not forced(neg(F), T).
holds(F, T) :- forced(F, T), fluent(F).

#show.
#show holds(F, T) : holds(F, T), fluent(F), time(T).
