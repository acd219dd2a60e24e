// Every agent hears of a stop that has a delay.
!main.
+!main : .my_name(a) <- .wait(20); .stopMAS(100).
+!main.
+jag_shutting_down(T) <- .print("t1 ", T).
