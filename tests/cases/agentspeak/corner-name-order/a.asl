// Lists of agents come in the order of Jason's hash tables.
!main.
+!main : .my_name(boss) <- .wait(100); .df_search(work, Some); .print("t1 ", Some); .all_names(All); .print("t2 ", All); .stopMAS.
+!main <- .df_register(work).
