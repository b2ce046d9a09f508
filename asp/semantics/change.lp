% From one state to the next: effects, defaults and inertia (Michael, "Causal Learnability", section 2).
%
% Input   next(S, T)    state T follows state S
%         held(F, T)    F keeps the value that it had at S, whatever the laws say
% Output  holds(F, T)

#defined next/2.  #defined held/2.

inertial(F) :- fluent(F), not default(F), not default(neg(F)).

holds(F, T) :- next(S, T), fluent(F), caused(F, S), not held(F, T).
holds(F, T) :- next(S, T), fluent(F), default(F), not caused(neg(F), S), not held(F, T).
holds(F, T) :- next(S, T), inertial(F), holds(F, S), not caused(neg(F), S).
holds(F, T) :- next(S, T), held(F, T), holds(F, S).
