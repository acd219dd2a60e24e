// What a deletion binds, and when it has an event.
seen(1)[source(self), source(ann)]. item(2). box(3)[tall, wide]. bag(pen[blue]).
!main.
+!main <-
    -seen(X); .eval(A, .ground(X)); .print("t1 ", A);
    .findall(S, seen(1)[source(S)], L); .print("t2 ", L);
    --item(Y); .eval(B, .ground(Y)); .print("t3 ", B);
    -box(Z)[tall | Rest]; .print("t4 ", Z, " ", Rest);
    -bag(pen); .eval(C, bag(_)); .print("t5 ", C);
    .stopMAS.
-seen(_) <- .print("t6 gone").
