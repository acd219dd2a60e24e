// Waters each bed that has dried out. Watering takes time, and the beds do not wait for each other.

+moisture(Bed, Percent) : Percent < 30 & not .desire(tend(Bed, _)) <- !tend(Bed, Percent).

+!tend(Bed, Percent)
   <- Litres = soil.litres(Percent);
      water(Bed, Litres);
      .print("gave the ", Bed, " ", Litres, " litres").
-!tend(Bed, _)[error_msg(Why)] <- .print("the ", Bed, " stay dry: ", Why); .stopMAS.
