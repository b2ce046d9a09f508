% With trace.lp: the literals that a literal rests on, down to the start state. Of several reasons, the first is taken.
%
% Input   asked(L, T)   position(Id, N, Literal) for the Nth condition of a law or case

#defined position/3.  #defined case/2.

opposite(X, neg(X); neg(X), X) :- fluent(X).
opposite(X, neg(X); neg(X), X) :- definition(X).
opposite(do(A), neg(do(A)); neg(do(A)), do(A)) :- action(A).

% A law gives its head a step later, and a case gives its definition at once.
gives(Id, L, T, T - 1) :- law(Id, L), time(T), T > 0.
gives(Id, D, T, T) :- case(Id, D), time(T).

needed(L, T) :- asked(L, T).
needed(C, S) :- needed(L, T), gives(Id, L, T, S), not blocked(Id, S), cond(Id, C),
                blocked(Other, S) : gives(Other, L, T, S), Other < Id.

% What nothing gave holds because each way to its opposite is blocked and, under inertia, because it held before.
stopped(Id, S) :- needed(L, T), not caused(L, T - 1), opposite(L, M), law(Id, M), gives(Id, M, T, S).
stopped(Id, T) :- needed(neg(D), T), case(Id, D).
needed(M, S) :- stopped(Id, S), position(Id, N, C), not holds(C, S), opposite(C, M),
                holds(Earlier, S) : position(Id, K, Earlier), K < N.
needed(L, T - 1) :- needed(L, T), T > 0, not caused(L, T - 1), opposite(L, M), 1 { inertial(L); inertial(M) }.

#show needed/2.
