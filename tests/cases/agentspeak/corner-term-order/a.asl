// Literals sort by namespace first, and strings with their closing quote.
!main.
+!main <-
    .sort([north::a, east::b, east::a, z, a], L); .print("t1 ", L);
    .sort(["Ann", "Ann Lee", "Anna", "Ann!"], M); .print("t2 ", M);
    .set.add(S, 1); .sort([S, z, 2], N); .print("t3 ", N);
    .stopMAS.
