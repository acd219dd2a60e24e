{ include("std/fipa/performer.asl") }

refuses(_, supply(Item), not_stocked) :- not stock(Item).

+!perform(supply(Item), crate(Item)) <- .wait(500).
