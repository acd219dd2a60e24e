copies(0).

+sent(request(Id, _)) <- +noticed(Id).

@count[atomic]
+duplicate(_) : copies(N) <- -+copies(N + 1).
