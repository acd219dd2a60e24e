// Code is of the default namespace, a string is no formula, and an annotated copy keeps its open tail.
// Anything may stand for the level of `.log`, and a position is cut to a whole number.
!main.
+!main <- { !f } = N::_; .print("t2 ", N); !count; .log([], "t5 logged");
    .substring(S, "ab", -0.5); .print("t6 ", S);
    .add_annot(f[x | T], a, F); T = [z]; .print("t4 ", F); .stopMAS.
+!count <- .count("p", _).
-!count[error(E)] <- .print("t3 ", E).
