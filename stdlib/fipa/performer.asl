// The Performer of FipaRequest. See docs/fipa.md.
{ include("std/fipa/responder.asl") }

+enabled(agree_request(Id, Task, _, _)[receiver(Requester)])
   <- if (not std::has_plan(perform(Task, _))) {
         !attempt(request_not_understood(Id, Task, no, not_understood));
      } elif (refuses(Requester, Task, Why)) {
         !attempt(refuse_request(Id, Task, no, Why));
      } else {
         !attempt(agree_request(Id, Task, yes, yes));
      }.

+enabled(request_done(Id, Task, _, _))
   <- !fipa::work(request(Id), perform(Task, Result),
                  request_done(Id, Task, _, Result), Why, request_failed(Id, Task, _, Why)).

+enabled(request_cancelled(Id, _, _, _))
   <- !fipa::stop(request(Id), request_cancelled(Id, _, _, cancelled)).
