// The Taker of FipaDutchAuction. See docs/fipa.md.
{ include("std/fipa/responder.asl") }

+enabled(sale_not_understood(Id, Seat, Lot, _)) : not std::has_plan(buy_at(Lot, _, _))
   <- !attempt(sale_not_understood(Id, Seat, Lot, not_understood)).

+enabled(take_offer(Id, Seat, Lot, Price, _, _)) : std::has_plan(buy_at(Lot, _, _))
   <- !fipa::work(take(Id, Seat, Price), buy_at(Lot, Price, Wanted),
                  take_offer(Id, Seat, Lot, Price, yes, Wanted), Why, pass_offer(Id, Seat, Lot, Price, Why)).
