paid(Id) :- payment[id(Id)] | transfer[id(Id)].

+!sell(Id, Item, Price) <- !attempt(offer(Id, Item, Price)).

+enabled(shipment[id(Id)]) : paid(Id) <- !attempt(shipment[id(Id), status(shipped)]).
+enabled(receipt[id(Id)]) <- !attempt(receipt[id(Id), proof(cash)]).
+enabled(receipt_transfer[id(Id)]) <- !attempt(receipt_transfer[id(Id), proof(bank)]).
