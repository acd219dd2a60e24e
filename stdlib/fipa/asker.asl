// The Asker of FipaQuery. See docs/fipa.md.
{ include("std/fipa/initiator.asl") }

fipa::outcome(query(Id), not_understood) :- query_not_understood(Id, _, _, _).
fipa::outcome(query(Id), refused(Why)) :- refuse_query(Id, _, _, Why).
fipa::outcome(query(Id), cancelled) :- query_cancelled(Id, _, _, _).
fipa::outcome(query(Id), done(Answer)) :- query_answered(Id, _, _, Answer).
fipa::outcome(query(Id), failed(Why)) :- query_failed(Id, _, _, Why).

+!fipa::query_if(Informer, Proposition, Outcome)
   <- !attempt(query_if(Id, Proposition)[receiver(Informer)]);
      !fipa::await(query(Id), Proposition, cancel_query(Id, timeout), Outcome).

+!fipa::query_ref(Informer, Description, Outcome)
   <- !attempt(query_ref(Id, Description)[receiver(Informer)]);
      !fipa::await(query(Id), Description, cancel_query(Id, timeout), Outcome).

+!fipa::cancel_query(Question)
   <- for (sent(query_if(Id, Question)) | sent(query_ref(Id, Question))) {
         !std::send_if_enabled(cancel_query(Id, withdrawn));
      }.
