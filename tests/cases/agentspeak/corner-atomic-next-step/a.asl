// The step that follows an atomic plan comes before any other intention's.
!left. !right.
+!left <- !locked; .print("t1 next"); .print("t2 later"); .wait(20); .stopMAS.
+!right <- .print("t3 a"); .print("t3 b"); .print("t3 c").
@locked[atomic] +!locked <- +held; X = 1.
