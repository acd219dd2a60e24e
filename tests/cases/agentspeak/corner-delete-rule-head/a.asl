// Deleting with a variable takes the first clause whose head matches, a rule too.
big(X) :- X > 5.
speed(1) :- true.
small(X) :- X < 5.
!main.
+!main <-
    -big(_); .eval(A, big(9)); .print("t1 ", A);
    -+speed(3); .findall(S, speed(S), L); .print("t2 ", L);
    -small(1); .eval(B, small(1)); .print("t3 ", B);
    .stopMAS.
