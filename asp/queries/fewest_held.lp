% With interventions.lp and refuted.lp: each optimal answer set holds as few fluents as can be.

proposing.
:- missed.

#defined refutes/1.
#minimize { 1, L : hold(L) }.
#project hold/1.
