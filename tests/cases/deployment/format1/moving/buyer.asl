+note(Text, [N | _])[source(S)] <- .print(Text, N, S).
+enabled(pay(Id, _, _)) <- !attempt(pay(Id, _, cash)).
