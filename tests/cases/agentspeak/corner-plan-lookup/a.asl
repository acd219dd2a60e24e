// Plans are found by unifying their triggers, and removed by their labels in any form.
!main.
@one +!g(1).
@two +!g(2)[urgent].
@three +!g(3).
+!main <-
    .relevant_plans({+!g(3)}, _, L1); .length(L1, N1); .print("t1 ", N1);
    .findall(X, .relevant_plan({+!g(X)}, _), L2); .print("t2 ", L2);
    .findall(X, .relevant_plan({+!g(X)[urgent]}, _), L3); .print("t3 ", L3);
    .plan_label(P, one); .relevant_plan(T, P); T = {+!G}; .print("t4 ", G);
    .remove_plan(P); .remove_plan("@three"); .findall(X, .relevant_plan({+!g(X)}, _), L5); .print("t5 ", L5);
    .add_plan([{+!o <- .print("t6 first")}, {+!o <- .print("t6 second")}], self, begin); !o;
    .create_agent(Helper); .print("t7 ", [Helper]);
    .stopMAS.
