// How many purchases this agent has handled, and the sum of their prices. One handled twice counts twice.
tally(0, 0).

@count[atomic]
+!count(Price) : tally(N, Sum) <- -+tally(N + 1, Sum + Price).
