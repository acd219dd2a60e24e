// .puts sees the variables of a rule and of a context.
greeting(Who, Text) :- .puts("hello #{Who}", Text).
!main.
+!main <-
    ?greeting(ann, G); .print("t1 ", G); !show(7);
    .stopMAS.
+!show(N) : .puts("n is #{N}", Text) <- .print("t2 ", Text).
