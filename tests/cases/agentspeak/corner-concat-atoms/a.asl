// Quoted atoms lose their quotes, the result may be an atom, and an open list ends the whole.
!main.
+!main <-
    .concat('New ', york, S); .print("t1 ", S);
    .eval(A, .concat(a, b, ab)); .print("t2 ", A);
    .concat([a | T], [b], L); T = []; .print("t3 ", L);
    .findall(X, .suffix(X, [a, b | _]), M); .print("t4 ", M);
    .eval(B, .sort([a[k]], [a])); .eval(C, .add_annot(p, k, p)); .print("t5 ", [B, C]);
    .stopMAS.
