// A trigger or goal that is a bare variable ranges over the default namespace.
!main.
+!main <-
    !!m::nap; .wait(10); .findall(G, .intend(G), L); .print("t1 ", L);
    .findall(G, .intend(m::G), M); .print("t2 ", M);
    !m::missing; !missing;
    .stopMAS.
+!m::nap <- .wait(100).
+!G <- .print("t3 ", G).
+!N::G <- .print("t4 ", N, " ", G).
