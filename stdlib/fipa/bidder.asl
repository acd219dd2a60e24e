// The Bidder of FipaEnglishAuction. See docs/fipa.md.
{ include("std/fipa/responder.asl") }

+enabled(auction_not_understood(Id, Seat, Lot, _)) : not std::has_plan(bid_at(Lot, _))
   <- !attempt(auction_not_understood(Id, Seat, Lot, not_understood)).

+enabled(place_bid(Id, Seat, Lot, Price, _, _)) : std::has_plan(bid_at(Lot, _))
   <- !fipa::work(bid(Id, Seat, Price), bid_at(Lot, Price),
                  place_bid(Id, Seat, Lot, Price, yes, yes), Why, pass_bid(Id, Seat, Lot, Price, Why)).

+enabled(payment_done(Id, Seat, Lot, Price, _)) : sent(place_bid(Id, Seat, Lot, Price, _, _))
   <- !fipa::work(payment(Id, Seat), pay(Lot, Price, Receipt),
                  payment_done(Id, Seat, Lot, Price, Receipt),
                  Why, payment_failed(Id, Seat, Lot, Price, Why)).
+enabled(payment_done(Id, Seat, Lot, Price, _)) <- !attempt(payment_failed(Id, Seat, Lot, Price, never_bid)).
