{ include("std/fipa/performer.asl") }

refuses(_, book(Nights), stay_too_long) :- Nights > 14.

+!perform(book(_), Room) : delay(Ms)
   <- .wait(Ms);
      !take_room(Room).

@take_room[atomic]
+!take_room(room(Free)) : rooms(Free) & Free > 0 <- -+rooms(Free - 1).
+!take_room(_) <- .fail(reason(full)).
