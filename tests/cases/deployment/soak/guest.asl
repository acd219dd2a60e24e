+!sign(N) <- .send(a, achieve, sign(N)).
+!leave(N) <- .send(rover, tell, signed(N)); .my_name(Me); .kill_agent(Me).
