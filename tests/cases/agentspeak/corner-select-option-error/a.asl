// With a `select__option` rule, a plan whose head does not unify is not even relevant.
select__option(_, _, _, _).
!main.
+!main <- !go(1); !go(2); .stopMAS.
+!go(2) : false.
-!go(N)[error(E)] <- .print("t1 ", N, " ", E).
