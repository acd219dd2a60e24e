// Random numbers and the time in initial beliefs and goals are worked out once, at the start.
price(10 + math.random(10)). price(1). born(system.time).
tally(.count(price(_))) :- true.
!bet(math.random).
!main.
+!main <-
    ?price(P); ?price(Q); .eval(A, P == Q & P >= 10 & P < 20); .print("t1 ", A);
    ?born(T); .eval(B, T > 0 & T <= system.time); .print("t2 ", B);
    .findall(I, price(I), [First, 1]); ?tally(N); .print("t3 ", N);
    .stopMAS.
+!bet(R) : R >= 0 & R < 1 <- .print("t0 drawn").
