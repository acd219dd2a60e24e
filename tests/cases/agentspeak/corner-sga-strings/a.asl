// The trigger and the context of `sga` are strings, which share the goal's variables.
open(1). open(3).

{ begin sga("+order(N)", "open(N) & N < 3", serve(N)) }
{ end }

!start.

+!start <- +order(3); +order(2); +order(1); .wait(100); .print("t2 done"); .stopMAS.
+!serve(N) <- .print("t1 serving ", N).
