// Every other guest dies in the middle of its visit. The others leave their role, finish, and then die.
+!visit(Ticket) <- !attempt(arrive[ticket(Ticket)]).

+enabled(depart[id(Id), ticket(ticket(_, N))]) : .my_name(Me)
   <- if (N mod 2 == 0) { .leave_role("Guest"); !attempt(depart[id(Id), farewell(bye)]); }
      .kill_agent(Me).
