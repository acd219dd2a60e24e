// Events that are written as strings, set for later or signalled.
!main.
+!main <-
    X = 3; .at("now +20 ms", {+w(1)}); .at("now +60 ms", {+w(3)}); .at("now +100 ms", {+v(3, 4)});
    .wait("+w(X)"); .wait("+v(X, Y)", -1); .print("t1 ", Y);
    .at("now +10 ms", "+!late(X)"); .wait(80);
    .at("now +10 ms", "+bell"); .wait(80);
    .signal({+bell}); .wait(50); .signal({+bell}, type_signal); .wait(50);
    .stopMAS.
+!late(X) <- if (.ground(X)) { .print("t2 bound") } else { .print("t2 open") }.
+bell[|Annots] <- .print("t3 ", Annots).
