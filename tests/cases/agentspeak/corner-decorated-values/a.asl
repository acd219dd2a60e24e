// What a variable with a namespace, annotations or ~ takes of a value.
!main.
+!main <-
    NS::A = 10; .print("t1 ", A);
    B[k] = [1]; .print("t2 ", B);
    ~C = ~p(1)[k]; .print("t3 ", C);
    shop::D = shop::p[k]; .print("t4 ", D);
    N::E[k] = shop::p[k, l]; .print("t5 ", N, " ", E);
    .eval(F, ~G = p); .eval(H, I[k] = J); .eval(K, L = ~M); .print("t6 ", [F, H, K]);
    O::P =.. [shop, p, [1], [k]]; .print("t7 ", O, " ", P);
    .stopMAS.
