// The Watcher of FipaRequestWhen. See docs/fipa.md.
{ include("std/fipa/responder.asl") }

// A condition is watched only if the program discloses it.
+enabled(agree_watch(Id, Task, Condition, _, _)[receiver(Client)])
   <- if (not (discloses(Condition) & std::has_plan(perform(Task, _)))) {
         !attempt(watch_not_understood(Id, Task, Condition, no, not_understood));
      } elif (refuses(Client, Task, Why)) {
         !attempt(refuse_watch(Id, Task, Condition, no, Why));
      } else {
         !attempt(agree_watch(Id, Task, Condition, yes, yes));
      }.

+enabled(watch_done(Id, Task, Condition, _, _)) : Condition
   <- !fipa::work(watch(Id), perform(Task, Result),
                  watch_done(Id, Task, _, _, Result), Why, watch_failed(Id, Task, _, _, Why)).

+enabled(watch_cancelled(Id, _, _, _)) <- !fipa::stop(watch(Id), watch_cancelled(Id, _, _, cancelled)).
