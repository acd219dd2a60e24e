// It was killed while it waited for the environment.
!go.
+!go <- launch.
-!go[error(Id)] <- ?weather(W)[source(S)]; .print(Id, " ", W, " ", S); .stopMAS.
