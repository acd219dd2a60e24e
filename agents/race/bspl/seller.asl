// Ships what is accepted and paid, whichever news comes first.

+!sell(Id, Item, Price) <- !attempt(offer(Id, Item, Price)).

+enabled(shipment[id(Id)]) : payment[id(Id)] <- !attempt(shipment[id(Id), status(shipped)]).
