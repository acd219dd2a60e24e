{ include("std/fipa/contractor.asl") }

+!bid(make(Item), Cost) : cost(Item, Cost).
+!perform(make(Item), from(Item, Me)) : .my_name(Me).
