// Answers, their sources, and what is left at a timeout.
own(1).
!main.
+!main <-
    .send(b, askHow, {+!g(1)}, L1); .length(L1, N1); .print("t1 ", N1);
    .send(b, askHow, "+!g(_)", L2); .length(L2, N2); .print("t2 ", N2);
    .send(b, askHow, {+!g(3)[urgent]}, L3); .length(L3, N3); .print("t3 ", N3);
    .send(b, askHow, {+!none}, L4); .print("t4 ", L4);
    L1 = [{@Label +!_ : _ <- _}|_]; if (Any[source(S)] = Label) { .print("t5 ", S) };
    .send(a, askAll, own(_), L5); .print("t6 ", L5);
    .send(a, askOne, own(_)); .wait(50); .findall(S2, own(1)[source(S2)], L6); .print("t7 ", L6);
    .send([b, mute], askOne, fact(_), L7, 100); .print("t8 ", L7);
    .send([mute], askOne, fact(_), L8, 50); .print("t9 ", L8);
    .send(mute, askOne, fact(_), fact(V), 50); if (.ground(V)) { .print("t10 bound") } else { .print("t10 open") };
    .send(b, tell, {big(X) :- fact(X)}); .send(b, achieve, show); .wait(50);
    .send(b, untell, {big(X) :- fact(X)}); .wait(50); .send(b, achieve, show); .wait(50);
    .send(b, signal, ring); .wait(50);
    .stopMAS.
