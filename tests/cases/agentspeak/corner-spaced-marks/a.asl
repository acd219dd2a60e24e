// The two marks of a step may stand apart, and a sign may start a comparison or a line.
{ register_function("my.twice", 1, "twice") }
twice(X, Y) :- Y = 2 * X.

!start.

+!start
   <- +n(1); - + n(2); .findall(N, n(N), L1); .print("t1 ", L1);
      + > n(3); + < n(4); .findall(N, n(N), L2); .print("t2 ", L2);
      - - n(4); + /* apart */ + n(5); .findall(N, n(N), L3); .print("t3 ", L3);
      X = 2; (-X < 1); .print("t4 ", X);
      A = 10
      -+X; .print("t5 ", A);
      B = my.twice(1)
      +my.twice(X); .print("t6 ", B);
      .stopMAS.
