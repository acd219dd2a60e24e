// A buyer that accepts, and pays without waiting for an answer.

+offer(Id, Item, Price)[source(Seller)]
   <- .send(Seller, tell, accept(Id, Item, Price));
      .print("accepted ", Item, " for ", Price);
      .print("paying");
      .send(Seller, tell, payment(Id, Price)).
