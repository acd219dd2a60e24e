// The Requester of FipaRequest. See docs/fipa.md.
{ include("std/fipa/initiator.asl") }

fipa::outcome(request(Id), not_understood) :- request_not_understood(Id, _, _, _).
fipa::outcome(request(Id), refused(Why)) :- refuse_request(Id, _, _, Why).
fipa::outcome(request(Id), cancelled) :- request_cancelled(Id, _, _, _).
fipa::outcome(request(Id), done(Result)) :- request_done(Id, _, _, Result).
fipa::outcome(request(Id), failed(Why)) :- request_failed(Id, _, _, Why).

+!fipa::request(Performer, Task, Outcome)
   <- !attempt(request(Id, Task)[receiver(Performer)]);
      !fipa::await(request(Id), Task, cancel_request(Id, timeout), Outcome).

+!fipa::cancel_request(Task)
   <- for (sent(request(Id, Task))) { !std::send_if_enabled(cancel_request(Id, withdrawn)); }.
