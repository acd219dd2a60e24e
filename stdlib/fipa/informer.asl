// The Informer of FipaQuery. See docs/fipa.md.
{ include("std/fipa/responder.asl") }

// The goal that answers a query. A proposition is looked up only if the program discloses it.
fipa::answering(Id, fipa::decide(Proposition, Answer), Answer)
   :- query_if(Id, Proposition) & discloses(Proposition).
fipa::answering(Id, answer(Description, Answer), Answer)
   :- query_ref(Id, Description) & std::has_plan(answer(Description, _)).

+!fipa::decide(Proposition, Answer) <- .eval(Answer, Proposition).

+enabled(agree_query(Id, Question, _, _)[receiver(Asker)])
   <- if (not fipa::answering(Id, _, _)) {
         !attempt(query_not_understood(Id, Question, no, not_understood));
      } elif (refuses(Asker, Question, Why)) {
         !attempt(refuse_query(Id, Question, no, Why));
      } else {
         !attempt(agree_query(Id, Question, yes, yes));
      }.

+enabled(query_answered(Id, Question, _, _)) : fipa::answering(Id, Goal, Answer)
   <- !fipa::work(query(Id), Goal,
                  query_answered(Id, Question, _, Answer), Why, query_failed(Id, Question, _, Why)).

+enabled(query_cancelled(Id, _, _, _)) <- !fipa::stop(query(Id), query_cancelled(Id, _, _, cancelled)).
