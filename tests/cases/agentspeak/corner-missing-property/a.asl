// A property that is not there leaves its value unbound.
!main.
+!main <-
    .namespace_get_prop(shop, owner, X); .eval(A, .ground(X)); .print("t1 ", A);
    .add_nested_source(p[source(self)], ann, P); .print("t2 ", P);
    .stopMAS.
