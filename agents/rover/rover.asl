// Goes for the nearest rock that no other rover has claimed, and drives home when none is left.

nearest(X, Y) :- at(MyX, MyY)
   & .min(cell(route.distance(MyX, MyY, RockX, RockY), RockX, RockY),
          rock(RockX, RockY) & not claimed(RockX, RockY),
          cell(_, X, Y)).

!work.

+!work : nearest(X, Y)
   <- .broadcast(tell, claimed(X, Y));
      +heading(X, Y);
      !fetch(X, Y);
      -heading(X, Y);
      !work.
+!work <- !go(0, 0); .print("back at base").

+!fetch(X, Y) <- !go(X, Y); collect; .print("collected the rock at ", X, ",", Y).
-!fetch(X, Y)[error_msg(Why)] <- .print("gave up on ", X, ",", Y, ": ", Why).

// Two claims may cross in the mail; the rover with the later name gives way.
+claimed(X, Y)[source(Other)] : heading(X, Y) & .my_name(Me) & Other < Me <- .succeed_goal(fetch(X, Y)).

+!go(X, Y) : at(MyX, MyY) & map(Size, Walls)
   <- route.steps(Size, Walls, [MyX, MyY], [X, Y], Path);
      for (.member(Direction, Path)) { move(Direction); }.
