// With arguments, .fail counts as an error of the action.
!main.
+!main <-
    !try(1, { .fail }); !try(2, { .fail(tired) }); !try(3, { .fail(error(bad)) });
    .stopMAS.
+!try(N, Body) <- Body; .print("t", N, " ok").
-!try(N, _)[error(E)] <- .print("t", N, " ", E).
