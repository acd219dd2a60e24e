// Ships what it owes as soon as its supplier brings it, and otherwise gives the money back.

+!sell(Item, Price) <- !attempt(offer[id(Item), item(Item), price(Price)]).

+pending(delivery[id(Id)]) : offer_of(Id, Item) & arrives(Item, Delay)
   <- .wait(Delay);
      !attempt(shipment[id(Id), status(shipped)]).

// It hopes for the goods until 2 s before the second deadline.
+pending(compensation[id(Id)])[deadline(Deadline)]
   <- .wait(discharged(compensation[id(Id)]), Deadline - system.time - 2000, _);
      if (pending(compensation[id(Id)])) { !attempt(refund[id(Id), status(refunded)]); }.

offer_of(Id, Item) :- sent(offer[id(Id), item(Item)]).
