// The project's beliefs are added before the program's, and have their random numbers drawn too.
item(1). item(2).
!main.
+item(N)[|A] <- .print("t1 ", N, A).
+!main <- .wait(20); ?luck(P); ?luck(Q); .eval(B, .number(P) & P == Q); .print("t2 ", B);
    .findall(N, item(N), L); .print("t3 ", L); .stopMAS.
