{ include("std/fipa/bidder.asl") }

+!bid_at(art(_), Price) : limit(Limit) & Price <= Limit & delay(Ms) <- .wait(Ms).

+!pay(_, Price, cheque(Price)) : not bankrupt.
+!pay(_, _, _) <- .fail(reason(bankrupt)).
