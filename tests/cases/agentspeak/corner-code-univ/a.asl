// Bodies, triggers, rules, formulas and lists come apart with =..
!main.
+!main <-
    { !wash(car); ?dry } =.. [Kind, [Goal, Rest], _]; .print("t1 ", Kind, " ", Goal, " ", Rest);
    for (.member(S, [{ !!a }, { ?a }, { -+a }, { +a }, { .print(a) }, { a }])) { S =.. [K, _, _]; .print("t2 ", K) };
    { +!go(1) } =.. L; .print("t3 ", L);
    (a & b > 1) =.. M; .print("t4 ", M);
    [a, b] =.. N; .print("t5 ", N);
    { big(1) :- a } =.. O; .print("t6 ", O);
    P =.. [made, { +!made }, true, { .print("t7 made") }]; .add_plan(P); !made;
    Q =.. [lone]; .print("t8 ", Q);
    .stopMAS.
