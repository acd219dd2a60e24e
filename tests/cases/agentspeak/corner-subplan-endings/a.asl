// Which goal ends, and what becomes of the sub-plans that are running for it.
p(1).
!main.
+!main <- !!t(1); .wait(50); .send(a, tell, one); .wait(50); +over; .wait(300);
    !!t(2); .wait(50); .send(a, tell, two); .wait(50); .drop_intention(dropped); .wait(300);
    !!t(3); .wait(50); .send(a, tell, three); .wait(400);
    !!t(4); .wait(50); .send(a, tell, four); .wait(400);
    !t(5); !t(6); .stopMAS.
+!t(1) <- !met; .print("t1 end").
+!met <: over <- true. { +one <- .wait(200); .print("t1 outlived"). }
+!t(2) <- !dropped; .print("t2 end").
+!dropped <: false <- true. { +two <- .wait(200); .print("t2 outlived"). }
+!t(3) <- !ended; .print("t3 end").
+!ended <- .wait(150). { +three <- .wait(200); !sibling. +!sibling <- .print("t3 outlived"). }
+!t(4) <- !busy; .print("t4 end").
+!busy <- !part; .print("t4 goes on"). { +four <- .done. }
+!part <- .wait(300); .print("t4 part ends").
+!t(5) <- !same; .print("t5 end").
+!same : not deep <- +deep; !same; .print("t5 outer call goes on").
+!same <- .succeed_goal(same).
+!t(6) <- !blind; .print("t6 end").
+!blind <: p(X) & X == 5 <- X = 7; +p(5); .wait(50); .print("t6 body"); .done.
