// The error of each kind of step, for each kind of value in its variable.
!main.
+!main <- for (.range(I, 1, 36)) { !t(I) }; .stopMAS.
-!t(I)[error(E)] <- .print("t", I, " ", E).
+!g(_).
+?q(1) : false.
+!t(1) <- !X; .print("t1 ok").
+!t(2) <- X = 1; !X; .print("t2 ok").
+!t(3) <- X = "g(1)"; !X; .print("t3 ok").
+!t(4) <- X = [g(1)]; !X; .print("t4 ok").
+!t(5) <- X = {!g(1)}; !X; .print("t5 ok").
+!t(6) <- X = .fail; !X; .print("t6 ok").
+!t(7) <- !!X; .print("t7 ok").
+!t(8) <- X = 1; !!X; .print("t8 ok").
+!t(9) <- X = [g(1)]; !!X; .print("t9 ok").
+!t(10) <- ?X; .print("t10 ok").
+!t(11) <- ?X[source(self)]; .print("t11 ok").
+!t(12) <- X = {!g(1); !g(2)}; ?X; .print("t12 ok").
+!t(13) <- X = .fail; ?X; .print("t13 ok").
+!t(14) <- +X; .print("t14 ok").
+!t(15) <- X = "b"; +X; .print("t15 ok").
+!t(16) <- X = "b"; +X[a]; .print("t16 ok").
+!t(17) <- X = [b]; +X; .print("t17 ok").
+!t(18) <- X = (a & b); +X; .print("t18 ok").
+!t(19) <- -X; .print("t19 ok").
+!t(20) <- X = 2; -X; .print("t20 ok").
+!t(21) <- -+X; .print("t21 ok").
+!t(22) <- X = {+b}; -+X; .print("t22 ok").
+!t(23) <- X; .print("t23 ok").
+!t(24) <- X = 1; X; .print("t24 ok").
+!t(25) <- X = "act"; X; .print("t25 ok").
+!t(26) <- ?q(1); .print("t26 ok").
+!t(27) <- ?q(2); .print("t27 ok").
+!t(28) <- ?r(1); .print("t28 ok").
+!t(29) <- .at("later", {+x}); .print("t29 ok").
+!t(30) <- .send([1], tell, x); .print("t30 ok").
+!t(31) <- .send(a, tell, x, 3); .print("t31 ok").
+!t(32) <- .send(a, tell, x, other); .print("t32 ok").
+!t(33) <- .send(a, achieve, g(1), 3); .print("t33 ok").
+!t(34) <- .kill_agent(nobody); .print("t34 ok").
+!t(35) <- .wait(5, unused); .print("t35 ok").
+!t(36) <- .add_plan({+!z <- true}, self, middle); .print("t36 ok").
