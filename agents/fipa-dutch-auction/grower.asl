{ include("std/fipa/vendor.asl") }

+!sell(Lot, Crates, Reserve)
   <- .findall(Taker, plays(Taker, taker), Takers);
      !fipa::dutch_auction(Lot, Crates, Takers, prices(60, 10, Reserve), 300, Sales);
      +ended(Lot, Sales);
      .print(Lot, ": ", Sales).
