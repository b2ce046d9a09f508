% With overflow.lp: what an unbounded fluent does in a step.

{ caused(F, T); caused(neg(F), T) } :- unbounded(F), time(T).
