// What the roles that carry out a task share.
{ include("std/common.asl") }

// Pursues Goal, then sends Done, or Failed with Why bound.
+!fipa::work(_, Goal, Done, Why, Failed)
   <- !std::try(Goal, Result);
      if (Result = failed(Why)) { !attempt(Failed); } else { !attempt(Done); }.

// Atomic, or the work could end between being dropped and being reported as cancelled.
@fipa__stop[atomic]
+!fipa::stop(Key, Cancelled)
   <- .drop_desire(fipa::work(Key, _, _, _, _));
      !std::send_if_enabled(Cancelled).
