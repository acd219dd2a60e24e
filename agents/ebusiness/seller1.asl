// Iteration 1: offer to every buyer, and ship what is paid for and in stock.

paid(Id) :- payment[id(Id)].
in_stock(Item) :- stock(Item, Count) & Count > 0.

+!sell(Item, Price)
   <- for (plays(Buyer, buyer)) { !enact(offer[item(Item), price(Price), receiver(Buyer)]); }.

// Atomic, so that two purchases cannot both take the last one.
@ship[atomic]
+enabled(shipment[id(Id), item(Item)]) : paid(Id) & in_stock(Item)
   <- -stock(Item, Count);
      +stock(Item, Count - 1);
      !enact(shipment[id(Id), status(shipped)]).

+completed(ebusiness(_, Item, Price, Status)) <- .print(Item, " for ", Price, ": ", Status).
