// A body that is held in a variable costs no turn beyond its steps.
!held. !plain.
+!held <- B = { .print("t1 a"); .print("t1 b") }; B; .print("t1 c"); .wait(20); .stopMAS.
+!plain <- .print("t2 a"); .print("t2 b"); .print("t2 c"); .print("t2 d").
