!sell(0, 0).

+!sell(Lot, Takings) : parameter(lots, Lot) <- .record(takings(Takings)).
+!sell(Lot, Takings) <-
    .broadcast(achieve, bid(Lot));
    .wait(100);
    .findall(Price, bid(Lot, Price), Prices);
    !sell(Lot + 1, Takings + math.max(Prices)).
