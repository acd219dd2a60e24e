+?silent <- .wait(never).
@hold[atomic] +!hold <- !!after; .wait(400); .print(held).
+!after <- .print(after).
