// In a module, a variable may stand for true or for a whole formula.
outside.
{ begin namespace(m) }
open. lit.
+!holds(N, C) : C <- .print("t", N, " yes").
+!holds(N, _) <- .print("t", N, " no").
{ end }
!main.
+!main <-
    !m::holds(1, true); !m::holds(2, open & lit); !m::holds(3, open & not lit); !m::holds(4, outside);
    .stopMAS.
