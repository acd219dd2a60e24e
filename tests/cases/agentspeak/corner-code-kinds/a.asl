// Code is of the default namespace, a string is no formula, and an annotated copy keeps its open tail.
// Anything may stand for the level of `.log`.
!main.
+!main <- { !f } = N::_; .print("t2 ", N); !count; .log([], "t5 logged");
    .add_annot(f[x | T], a, F); T = [z]; .print("t4 ", F); .stopMAS.
+!count <- .count("p", _).
-!count[error(E)] <- .print("t3 ", E).
