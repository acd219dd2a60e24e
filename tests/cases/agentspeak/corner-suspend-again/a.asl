// `.suspend` with a variable takes the first match, even if that is suspended already.
!job(a). !job(b).
+!job(Name) <- .suspend(job(Which)); .print("t1 ", Name, " suspended ", Which); .stopMAS.
