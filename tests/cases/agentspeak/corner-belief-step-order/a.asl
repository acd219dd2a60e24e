// A change of belief waits behind the queued events, even if no plan is about it.
!one. !two. !three. !later.
+!one <- +item(1); .print("t1 one").
+!two <- .print("t2 two").
+!three <- -absent; .print("t3 three").
+!later <- .wait(20); !!chat; !note; .print("t4 noted"); .wait(20); .stopMAS.
+!note <- +item(2).
+!chat <- .print("t5 a"); .print("t5 b"); .print("t5 c"); .print("t5 d").
