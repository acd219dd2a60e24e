// A seller that keeps the state of each purchase in a `step` belief, and takes only the message that the state allows.

+!sell(Id, Item, Price)
   <- +step(Id, offer);
      .send(buyer, tell, offer(Id, Item, Price)).

@accepted[atomic]
+accept(Id, _, _) : step(Id, offer)
   <- -step(Id, offer);
      +step(Id, accept).

@paid[atomic]
+payment(Id, _)[source(Buyer)] : step(Id, accept) & accept(Id, Item, _)
   <- -step(Id, accept);
      +step(Id, shipment);
      .send(Buyer, tell, shipment(Id, Item)).

// The mistake: a payment that overtakes the acceptance ends up here.
+payment(Id, Amount)[source(Buyer)]
   <- .print("discarding a payment that comes out of turn");
      -payment(Id, Amount)[source(Buyer)].
