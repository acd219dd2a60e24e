// Look-behind, back references, named groups and empty matches.
!main.
+!main <-
    .replace("baaa", "a*", "-", A); .print("t1 ", A);
    .replace("a1b2", "(?<=a)[0-9]", "", B); .print("t2 ", B);
    .replace("moon", "(.)\1", "<$1>", C); .print("t3 ", C);
    .replace("ab", "(?<x>a)(b)", "$2${x}$11", D); .print("t4 ", D);
    .replace("cat catalog", "\bcat\b", "dog", E); .print("t5 ", E);
    .stopMAS.
