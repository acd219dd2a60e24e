// Iteration 1: accept what is within the budget, and pay for it.

affordable(Price) :- budget(Limit) & Price <= Limit.

+enabled(refuse[id(Id), price(Price)]) : not affordable(Price)
   <- !enact(refuse[id(Id), decision(no), status(refused), refused(too_dear)]).

+enabled(accept[id(Id), price(Price)]) : affordable(Price)
   <- !enact(accept[id(Id), decision(yes)]).

+enabled(payment[id(Id), price(Price)]) <- !enact(payment[id(Id), amount_c(Price)]).

+shipment[item(Item)] <- .print("received the ", Item).
