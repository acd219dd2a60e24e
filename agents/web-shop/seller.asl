// The customer's words arrive as strings, so the item is "book", not book.

+inquire(Id, Item) <- !answer(Id, Item).

+!answer(Id, Item) <- !quote(Item, Price); !attempt(offer(Id, Item, Price)).
-!answer(Id, Item) <- !attempt(regret(Id, Item, "no price")).

// Only this intention waits for the service.
+!quote(Item, Price) <- pricing.cost(Item, Cost); Price = Cost + 2.

+enabled(ship(Id, Item, Address, _))
    <- !attempt(ship(Id, Item, Address, "shipped"));
       +sold(Item);
       .print("sends a ", Item, " to ", Address).
