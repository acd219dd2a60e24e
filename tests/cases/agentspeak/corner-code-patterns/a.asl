// Code unifies with the structures that it stands for.
!main.
+!main <-
    { +!go(1) } = te(Op, Goal); .print("t1 ", Op, " ", Goal);
    { !a; b } = achieve(G, Rest); .print("t2 ", G, " ", Rest);
    { +!go <- a } = plan(Label, _, _, Body); .print("t3 ", Label, " ", Body);
    { big(1) :- a } = big(X); .print("t4 ", X);
    { a; b } = { First; _ }; .eval(A, First = a); .eval(B, First = { a }); .print("t5 ", [A, B]);
    Two = { a; b }; .eval(C, { Two; c } == { a; b; c }); .print("t6 ", C);
    .findall(T, .type({ a; b }, T), L); .findall(T, .type((a & b), T), M); .print("t7 ", L, M);
    .stopMAS.
