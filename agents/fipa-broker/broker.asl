// Each library serves the use in which the broker has its role.
{ include("std/fipa/contractor.asl") }
{ include("std/fipa/manager.asl") }

+!bid(sell(_), 40).

+!perform(sell(Item), Goods)
   <- .findall(Supplier, plays(Supplier, supplier), Suppliers);
      !buying::contract_net(make(Item), Suppliers, 500, [result(_, Outcome) | _]);
      if (not Outcome = done(_)) { .fail(reason(no_supply)); };
      Outcome = done(Goods).

+!choose(_, [proposal(_, Cheapest) | _], [Cheapest]).
+!choose(_, [], []).

+quote[cost(Cost), source(Supplier)] <- .print(Supplier, " quotes ", Cost).
