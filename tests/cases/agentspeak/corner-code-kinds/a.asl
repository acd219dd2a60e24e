// Code is of the default namespace, and a string is no formula.
!main.
+!main <- { !f } = N::_; .print("t2 ", N); !count; .stopMAS.
+!count <- .count("p", _).
-!count[error(E)] <- .print("t3 ", E).
