// A variable does not find a local namespace.
{ begin namespace(vault, local) } key(1). { end }
{ begin namespace(hall) } key(2). { end }
!main.
+!main <-
    .findall(N, N::key(_), L); .print("t1 ", L);
    .stopMAS.
