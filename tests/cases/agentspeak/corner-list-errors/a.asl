// The ids with which the list actions fail.
!main.
+!main <-
    !try(1, { .nth(3, [a], _) }); !try(2, { .length(a, _) }); !try(3, { .concat([a], [b], 1) });
    !try(4, { .union([], [], a) }); !try(5, { .reverse([a], "a") }); !try(6, { .prefix(a, [a]) });
    !try(7, { .delete(a, b, _) }); !try(8, { _ =.. [] }); !try(9, { .term2string(a, b) });
    .stopMAS.
+!try(N, Body) <- Body; .print("t", N, " ok").
-!try(N, _)[error(E)] <- .print("t", N, " ", E).
