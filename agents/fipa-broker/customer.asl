{ include("std/fipa/manager.asl") }

+!order(Item)
   <- !selling::contract_net(sell(Item), [broker], 1000, [result(_, Outcome)]);
      +ordered(Item, Outcome);
      .print(Item, ": ", Outcome).

+!choose(_, [proposal(_, Agent) | _], [Agent]).
+!choose(_, [], []).
