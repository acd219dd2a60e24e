// Sub-plans are found by where a plan is written, and start with the variables of the plans around them.
price(7).
!main.
+!main <- !!try(manual); .wait(50); !!try(named); .wait(50);
    !try(outer(1)); !try(handled); !try(nested(a));
    !!serve(s); .wait(50);
    .send(a, tell, ping(1)); .wait(100); .send(a, tell, slow); .wait(50); .send(a, tell, stop); .wait(300);
    .print("t20 end"); .stopMAS.
+!try(G) <- !G.
-!try(G)[error(E)] <- .print("t0 ", G, " ", E).

+!outer(A) : price(P) <- Late = 1; !one; +note(A); !plain; !lost. {
    +!one <- if (.ground(Late)) { .print("t1 late") } else { .print("t1 ", A, " ", P) }; !two.
    +!two <- .print("t2 sibling ", P).
    +!which <- .print("t4 inner").
    +note(A) <- .print("t3 note ", P).
}
+!plain <- !which.
+!which <- .print("t4 outer").
+!lost <- !two.

+!handled : price(P) <- !risky; .print("t6 after"); .fail. {
    +!risky <- .fail.
    -!risky <- .print("t5 risky ", P); !help.
    +!help <- .print("t5 help").
    -!handled <- .print("t7 own handler ", P); !help.
}

+!nested(A) <- !mid(b). {
    +!mid(B) : price(P) <- (!low |&| !side); Body = { !low }; Body. {
        +!low <- .print("t8 ", A, B, P); !side.
    }
    +!side <- .wait(5).
}

+!serve(S) : price(P) <: false <- Mine = 3. {
    +ping(N) <- .print("t9 ", S, P, N, Mine); !reply.
    +!reply <- .print("t10 ", S, P).
    +slow <- .wait(200); .print("t11 outlived").
    +stop <- .print("t12 stop"); .done; .print("t13 after done").
}

+ping(_) <- .print("t9 outer plan first").

+!manual <: false <- !part; .print("t14 goes on"); .done.
+!part <- .done; .print("t15 not reached").
+!named <- !deep; .print("t16 not reached").
+!deep <- .done(named); .print("t17 not reached").
