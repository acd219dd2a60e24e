// The Client of FipaRequestWhen. See docs/fipa.md.
{ include("std/fipa/initiator.asl") }

fipa::outcome(watch(Id), not_understood) :- watch_not_understood(Id, _, _, _, _).
fipa::outcome(watch(Id), refused(Why)) :- refuse_watch(Id, _, _, _, Why).
fipa::outcome(watch(Id), cancelled) :- watch_cancelled(Id, _, _, _).
fipa::outcome(watch(Id), done(Result)) :- watch_done(Id, _, _, _, Result).
fipa::outcome(watch(Id), failed(Why)) :- watch_failed(Id, _, _, _, Why).

+!fipa::request_when(Watcher, Task, Condition, Outcome)
   <- !attempt(request_when(Id, Task, Condition)[receiver(Watcher)]);
      !fipa::await(watch(Id), Task, cancel_watch(Id, timeout), Outcome).

+!fipa::cancel_request_when(Task)
   <- for (sent(request_when(Id, Task, _))) { !std::send_if_enabled(cancel_watch(Id, withdrawn)); }.
