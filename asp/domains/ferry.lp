% A farmer ferries a wolf, a goat and a cabbage over a river, one at a time. across(X) says which bank X is on.

cargo(wolf; goat; cabbage).
eats(wolf, goat; goat, cabbage).

fluent(across(farmer); eaten).
fluent(across(X)) :- cargo(X).
action(row_alone).
action(ferry(X)) :- cargo(X).

defines(do(A), rowing) :- action(A).
causes((rowing, across(farmer)), neg(across(farmer))).
causes((rowing, neg(across(farmer))), across(farmer)).
causes((do(ferry(X)), across(X), across(farmer)), neg(across(X))) :- cargo(X).
causes((do(ferry(X)), neg(across(X)), neg(across(farmer))), across(X)) :- cargo(X).

defines((across(X), across(Y), neg(across(farmer))), danger) :- eats(X, Y).
defines((neg(across(X)), neg(across(Y)), across(farmer)), danger) :- eats(X, Y).
causes(danger, eaten).
