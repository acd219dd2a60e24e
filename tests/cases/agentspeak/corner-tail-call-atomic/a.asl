// An atomic plan that ends by calling its own goal holds the others back no longer.
!work(0). !other.
@first[atomic] +!work(0) <- !work(1).
+!work(1) <- .wait(20); .print("t1 worked"); .stopMAS.
+!other <- .print("t2 other").
