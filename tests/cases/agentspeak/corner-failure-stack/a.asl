// A failure plan runs on top of the plans that failed.
!main.
+!main <- !a(X); .print("t4 ", X); !show; !d; .print("t7 after"); !e(0); .stopMAS.
+!a(X) <- !b(X); .print("t3 back").
+!b(X) <- !c; .print("not reached").
+!c <- .fail.
-!b(1) : .intention(_, _, S, current) & .length(S, N) <- .print("t1 ", N); !show;
    for (.member(G, [a(_), b(_), c])) { if (.intend(G)) { .print("t2 yes") } else { .print("t2 no") } }.
+!show <- .intention(_, _, S, current);
    for (.member(im(_, T, _, _), S)) {
        if (T = {+!G}) { G =.. [_, F, _, _]; .print("t5 +", F) } elif (T = {-!G}) { G =.. [_, F, _, _]; .print("t5 -", F) }
    }.
+!d <- .fail.
-!d <- .succeed_goal(d); .print("t6 not reached").
+!e(N) <- N > 1.
-!e(N) : .count(.intend(e(_)), C) <- .print("t8 ", N, " ", C); !e(N + 1).
