// The current intention is listed first, and is the last that `.suspend` picks. A wait's time is a whole number.
// Dropping a goal binds the variables of the pattern.
!job(old). !job(new).
+!job(old) <- .wait(500.75).
+!job(new) <- .wait(20); .findall(J, .intend(job(J)), L); .print("t1 ", L);
    .suspended(job(old), wait(_)[time(T)]); .print("t2 ", T);
    .suspend(job(Which)); .print("t3 ", Which);
    !!nap(1); .wait(10); .drop_intention(nap(N)); .print("t4 ", N); .stopMAS.
+!nap(_) <- .wait(100).
