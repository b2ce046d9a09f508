% MiniGrid's DoorKey with five actions. A wall at wall_x has a door at door_y; the goal is the bottom right cell.

#const grid_size = 5.
line(1..grid_size - 2).
heading(east, 1, 0; south, 0, 1; west, -1, 0; north, 0, -1).
clockwise(east, south; south, west; west, north; north, east).

fluent(has_key; door_open; unlocked; won).
fluent(facing(D)) :- heading(D, _, _).
fluent(x(N); y(N); key_x(N); key_y(N); wall_x(N); door_y(N)) :- line(N).
action(left; right; forward; pickup; toggle).

% Turning.
causes((do(right), facing(D)), facing(E)) :- clockwise(D, E).
causes((do(left), facing(E)), facing(D)) :- clockwise(D, E).
causes((do(left; right), facing(D)), neg(facing(D))) :- heading(D, _, _).

% The cell in front.
defines((x(X), facing(D)), ahead_x(X + DX)) :- line(X), heading(D, DX, _).
defines((y(Y), facing(D)), ahead_y(Y + DY)) :- line(Y), heading(D, _, DY).
defines((ahead_x(X), ahead_y(Y), key_x(X), key_y(Y)), key_ahead) :- line(X), line(Y).
defines((ahead_x(X), wall_x(X)), wall_ahead) :- line(X).
defines((wall_ahead, ahead_y(Y), door_y(Y)), door_ahead) :- line(Y).

% Walking.
defines((ahead_x(0; grid_size - 1)), barred).
defines((ahead_y(0; grid_size - 1)), barred).
defines(key_ahead, barred).
defines((wall_ahead, neg(door_ahead)), barred).
defines((door_ahead, neg(door_open)), barred).
defines((do(forward), neg(barred)), moving).
causes((moving, ahead_x(N)), x(N)) :- line(N).
causes((moving, ahead_y(N)), y(N)) :- line(N).
causes((moving, neg(ahead_x(N))), neg(x(N))) :- line(N).
causes((moving, neg(ahead_y(N))), neg(y(N))) :- line(N).
causes((moving, ahead_x(grid_size - 2), ahead_y(grid_size - 2)), won).

% The key and the door.
causes((do(pickup), key_ahead), has_key).
causes((do(pickup), key_ahead), neg(key_x(N); key_y(N))) :- line(N).
defines((do(toggle), door_ahead, has_key), toggling).
causes(toggling, unlocked).
causes((toggling, neg(door_open)), door_open).
causes((toggling, door_open), neg(door_open)).
