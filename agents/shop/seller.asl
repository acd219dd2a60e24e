// Offers each item to each buyer, and ships what has been paid for.

price(book, 12).
price(lamp, 25).
price(bicycle, 180).

// At the start, an offer is all that the protocol lets a seller send.
+enabled(offer[item(_)])
   <- for (price(Item, Price) & plays(Buyer, buyer)) {
         !attempt(offer[item(Item), price(Price), receiver(Buyer)]);
      }.

// The protocol would let it ship on acceptance. It waits for the money, whichever arrives first.
+enabled(shipment[id(Id), item(Item), receiver(Buyer)]) : payment[id(Id), amount_c(Amount)]
   <- .print("ships the ", Item, " to ", Buyer, ", who paid ", Amount);
      !attempt(shipment[id(Id), status(shipped)]).

+completed(ebusiness(_, _, _, _)) : .count(completed(_), Closed) & .count(sent(offer(_, _, _)), Closed) & not closed
   <- +closed;
      .findall(Amount, payment[amount_c(Amount)], Amounts);
      .print("closes: ", Closed, " offers, ", .length(Amounts), " sales, ", math.sum(Amounts), " earned").
