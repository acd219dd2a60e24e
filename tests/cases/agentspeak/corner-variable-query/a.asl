// A query that is a variable also uses rules, and has a solution for each source.
wet[sure]. news[heard, source(ann), source(bo)]. ~dry. shop::open[sure].
slippery(road)[sure] :- wet.
!main.
+!main <-
    .setof(B, B[sure], L); .print("t1 ", L);
    .setof(S, _[source(S), heard], M); .print("t2 ", M);
    .setof(B, ~B, N); .print("t3 ", N);
    .stopMAS.
