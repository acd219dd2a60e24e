// The Taker of FipaDutchAuction. See docs/fipa.md.
{ include("std/fipa/responder.asl") }

fipa::awaits_answer(Id, Seat)
   :- sent(take_offer(Id, Seat, _, Price, _, _))
      & not accept_take(Id, Seat, _, Price, _, _) & not reject_take(Id, Seat, _, Price, _, _).

+enabled(sale_not_understood(Id, Seat, Lot, _)) : not std::has_plan(buy_at(Lot, _, _))
   <- !attempt(sale_not_understood(Id, Seat, Lot, not_understood)).

// The next offer may overtake the answer to a take. It waits, or the taker could buy twice by mistake.
+enabled(take_offer(Id, Seat, Lot, Price, _, _))
   :  std::has_plan(buy_at(Lot, _, _)) & not fipa::awaits_answer(Id, Seat)
   <- !fipa::work(take(Id, Seat, Price), buy_at(Lot, Price, Wanted),
                  take_offer(Id, Seat, Lot, Price, yes, Wanted), Why, pass_offer(Id, Seat, Lot, Price, Why)).
