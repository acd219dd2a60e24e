{ include("std/fipa/manager.asl") }

+!buy(Item)
   <- .findall(Retailer, plays(Retailer, retailer), Retailers);
      !fipa::contract_net(sell(Item), Retailers, 1000, [result(Retailer, Outcome) | _]);
      +bought(Item, Retailer, Outcome).

+!choose(_, [proposal(_, Cheapest) | _], [Cheapest]).
+!choose(_, [], []).

// Parameters go by the names that Purchasing gives them.
+contract_done[item(sell(Item)), delivery(Delivery), source(Retailer)]
   <- .print(Item, " from ", Retailer, ": ", Delivery).
