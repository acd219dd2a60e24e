// The Auctioneer of FipaEnglishAuction. See docs/fipa.md. A bidder's seat is its name.
{ include("std/fipa/initiator.asl") }

fipa::answered(bid(Id, Seat, Price))
   :- place_bid(Id, Seat, _, Price, _, _) | pass_bid(Id, Seat, _, Price, _)
      | auction_not_understood(Id, Seat, _, _).

fipa::outcome(payment(Id, Seat), done(Receipt)) :- payment_done(Id, Seat, _, _, Receipt).
fipa::outcome(payment(Id, Seat), failed(Why)) :- payment_failed(Id, Seat, _, _, Why).

// The leader is not asked to outbid itself, unless its bid is below the reserve.
fipa::is_called(Id, Seat, Leader, Reserve)
   :- sent(open_auction(Id, Seat, _)) & not auction_not_understood(Id, Seat, _, _)
      & not (Leader = leader(Seat, Price) & Price >= Reserve).

+!fipa::english_auction(_, [], _, _, unsold).
+!fipa::english_auction(Lot, Bidders, prices(Start, Step, Reserve), Deadline, Outcome)
   :  .number(Start) & .number(Step) & Step > 0 & .number(Reserve)
   <- .union(Bidders, [], Invited);
      !fipa::invite(Invited, Seat, Id, open_auction(Id, Seat, Lot));
      !fipa::raise(auction(Id, Step, Reserve, Deadline), Start, nobody, Leader);
      !fipa::knock_down(Id, Lot, Leader, Reserve, Outcome).

// Takes effect when the current round ends.
+!fipa::cancel_auction(Lot) <- for (sent(open_auction(Id, _, Lot))) { +fipa::withdrawn(Id); }.

+!fipa::raise(auction(Id, _, _, _), _, Leader, Leader) : fipa::withdrawn(Id).
+!fipa::raise(Auction, Price, Leader, Last) : Auction = auction(Id, Step, Reserve, Deadline)
   <- .findall(bid(Id, Seat, Price), fipa::is_called(Id, Seat, Leader, Reserve), Calls);
      for (.member(bid(_, Seat, _), Calls)) { !attempt(call_price(Id, Seat, _, Price)); };
      !fipa::collect(Calls, Deadline);
      if (place_bid(Id, First, _, Price, _, _)) {
         !attempt(accept_bid(Id, First, Price, _, leading));
         +fipa::called(Id, Price);
         !fipa::raise(Auction, Price + Step, leader(First, Price), Last);
      } else {
         +fipa::called(Id, Price);
         Last = Leader;
      }.

+!fipa::knock_down(Id, Lot, _, _, Outcome) : fipa::withdrawn(Id)
   <- for (sent(open_auction(Id, Seat, _))) { !attempt(cancel_auction(Id, Seat, Lot, yes, cancelled)); };
      Outcome = cancelled.
+!fipa::knock_down(Id, Lot, leader(Winner, Price), Reserve, Outcome) : Price >= Reserve
   <- !attempt(request_payment(Id, Winner, Lot, yes, Price));
      !fipa::close_auction(Id, sold(Price));
      !fipa::await(payment(Id, Winner), Lot, [], Payment);
      Outcome = sold(Winner, Price, Payment).
+!fipa::knock_down(Id, _, _, _, Outcome)
   <- !fipa::close_auction(Id, unsold);
      Outcome = unsold.

+!fipa::close_auction(Id, News)
   <- for (enabled(close_auction(Id, Seat, _, _, _))) { !attempt(close_auction(Id, Seat, _, yes, News)); }.

// Whatever was not accepted is rejected, however late it comes.
+enabled(reject_bid(Id, Seat, Price, _, _)) : fipa::called(Id, Price)
   <- !attempt(reject_bid(Id, Seat, Price, _, outbid)).
