// The Vendor of FipaDutchAuction. See docs/fipa.md. A taker's seat is its name.
{ include("std/fipa/initiator.asl") }

fipa::answered(take(Id, Seat, Price))
   :- take_offer(Id, Seat, _, Price, _, _) | pass_offer(Id, Seat, _, Price, _)
      | sale_not_understood(Id, Seat, _, _).

+!fipa::dutch_auction(_, _, [], _, _, []).
+!fipa::dutch_auction(Lot, Quantity, Takers, prices(Start, Step, Reserve), Deadline, Sales)
   :  .number(Quantity) & .number(Start) & .number(Step) & Step > 0 & .number(Reserve)
   <- .union(Takers, [], Invited);
      !fipa::invite(Invited, Seat, Id, open_sale(Id, Seat, Lot));
      !fipa::lower(sale(Id, Step, Reserve, Deadline), Start, Quantity);
      for (sent(open_sale(Id, Seat, _))) {
         if (fipa::withdrawn(Id)) {
            !attempt(cancel_sale(Id, Seat, Lot, cancelled));
         } else {
            !attempt(close_sale(Id, Seat, Lot, closed));
         }
      };
      .findall(sold(Seat, Granted, Price), sent(accept_take(Id, Seat, _, Price, _, Granted)), Sales).

// Takes effect when the current round ends. What has been sold stays sold.
+!fipa::cancel_sale(Lot) <- for (sent(open_sale(Id, _, Lot))) { +fipa::withdrawn(Id); }.

+!fipa::lower(sale(Id, _, Reserve, _), Price, Left) : Left <= 0 | Price < Reserve | fipa::withdrawn(Id).
+!fipa::lower(Sale, Price, Left) : Sale = sale(Id, Step, _, Deadline)
   <- .findall(take(Id, Seat, Price),
               sent(open_sale(Id, Seat, _)) & not sale_not_understood(Id, Seat, _, _),
               Calls);
      for (.member(take(_, Seat, _), Calls)) { !attempt(offer_price(Id, Seat, _, Price, Left)); };
      !fipa::collect(Calls, Deadline);
      !fipa::share(Id, Price, Left, Rest);
      +fipa::called(Id, Price);
      !fipa::lower(Sale, Price - Step, Rest).

+!fipa::share(Id, Price, Left, Rest)
   :  Left > 0 & enabled(accept_take(Id, Seat, _, Price, Wanted, _)) & .number(Wanted) & Wanted > 0
   <- Granted = math.min(Wanted, Left);
      !attempt(accept_take(Id, Seat, _, Price, Wanted, Granted));
      !fipa::share(Id, Price, Left - Granted, Rest).
+!fipa::share(_, _, Left, Left).

// Whatever was not accepted is rejected, however late it comes.
+enabled(reject_take(Id, Seat, _, Price, _, _)) : fipa::called(Id, Price)
   <- !attempt(reject_take(Id, Seat, _, Price, _, 0)).
