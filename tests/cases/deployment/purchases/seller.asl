// Prices come from the clock, so a seller that forgot an offer would make it again at another price.
!sell(1000).

+!sell(0).
+!sell(Left) : pace(Pause)
   <- .nano_time(Now);
      !attempt(offer(Id, book, 1 + math.floor(Now / 1000) mod 997));
      .wait(Pause);
      !sell(Left - 1).

+transfer(Id, Price, _, _, Price) <- !count(Price); !attempt(shipment(Id, _, _, _, shipped)).
