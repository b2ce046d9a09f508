% The Yale shooting problem of Hanks and McDermott. Inertia keeps the gun loaded while one waits.

fluent(alive; loaded).
action(load; wait; shoot).

causes(do(load), loaded).
causes(do(shoot), neg(loaded)).
causes((do(shoot), loaded), neg(alive)).
