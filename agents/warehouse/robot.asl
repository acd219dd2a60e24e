!work.

// The environment gives each crate to one robot, and answers with where it lies.
+!work : unclaimed(N) & N > 0 <-
    claim(Crate, X, Y);
    !reach(X, Y);
    lift(Crate);
    ?dock(DockX, DockY);
    !reach(DockX, DockY);
    deliver(Crate);
    .print("delivered ", Crate);
    !work.
+!work <- park.

// Another robot claimed the last crate in the same step.
-!work : unclaimed(0) <- park.

+!reach(X, Y) : at(X, Y).
+!reach(X, Y) : floor.way(X, Y, Direction) <- !go(Direction); !reach(X, Y).
+!reach(X, Y) <- rest; !reach(X, Y).

+!go(Direction) <- move(Direction).
// The cell was taken. A robot that steps aside at random cannot block another for ever.
-!go(_) <- .random([north, east, south, west], Direction); !sidestep(Direction).

+!sidestep(Direction) <- move(Direction).
-!sidestep(_).
