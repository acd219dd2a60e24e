// The states of a goal come before other events, for the innermost goal only, and with a reason.
!brew(tea). !main.
+!brew(tea) <- .print("t1 brewing").
+!brew(soup) <- !boil.
+!boil <- .wait(10); ?hot.
-!brew(_) <- .print("t2 handled").
+!main <- .wait(50); !brew(soup); .wait(50); !brew(stone); .wait(50); !!lost; .wait(50); .stopMAS.
+!lost <- !boil.
^!brew(What)[state(S)[reason(R)]] <- .print("t3 ", What, " ", S, " ", R).
^!boil[state(waiting)] <- .print("t4 boil waits").
^!boil[state(S)[reason(R)]] <- .print("t5 boil ", S, " ", R).
^!lost[state(S)] <- .print("t6 lost ", S).
