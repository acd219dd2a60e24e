{ include("std/fipa/contractor.asl") }

refuses(_, haul(Tons, _), too_heavy) :- capacity(Most) & Tons > Most.

+!bid(haul(Tons, _), Tons * Rate) : rate(Rate) & delay(Ms) <- .wait(Ms).

+!perform(haul(_, _), delivered) : not broken_down <- .wait(500).
+!perform(haul(_, _), _) <- .fail(reason(broken_down)).
