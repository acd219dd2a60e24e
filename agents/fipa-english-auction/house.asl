{ include("std/fipa/auctioneer.asl") }

+!sell(Lot, Reserve)
   <- .findall(Bidder, plays(Bidder, bidder), Bidders);
      !fipa::english_auction(Lot, Bidders, prices(10, 10, Reserve), 300, Outcome);
      +ended(Lot, Outcome);
      .print(Lot, ": ", Outcome).
