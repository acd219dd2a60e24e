+!serve <- .df_register(tea).
+jag_shutting_down(_).
