{ include("std/fipa/contractor.asl") }
{ include("std/fipa/requester.asl") }

+!bid(sell(_), 20 + Margin) : margin(Margin) & delay(Ms) <- .wait(Ms).

// The supply is nested in the purchase: it begins after the order and ends before the delivery.
+!perform(sell(Item), Delivery) : supplier(Wholesaler)
   <- !fipa::request(Wholesaler, supply(Item), Outcome);
      if (Outcome = done(Consignment)) {
         Delivery = unpacked(Consignment);
      } else {
         .fail(reason(supplier(Outcome)));
      }.

// A cancelled purchase takes its supply with it.
+sent(contract_cancelled[purchase(Id)]) : cfp[purchase(Id), item(sell(Item))]
   <- !fipa::cancel_request(supply(Item)).
