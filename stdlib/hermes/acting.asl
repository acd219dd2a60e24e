// What the Members of both Hermes libraries do alike.
{ include("std/common.asl") }
{ include("std/hermes/design.asl") }

+!ig::act(Id, Goal) : Goal =.. [Name, _, _] & hermes::timeout(Name, Ms)
   <- !Goal[interaction(Id), hard_deadline(Ms)].
+!ig::act(Id, Goal) <- !Goal[interaction(Id)].

+enabled(hermes_compensated(Id, Role, Step, Performed, _, _))
   <- !ig::reverse(Id, Performed, Result);
      !attempt(hermes_compensated(Id, Role, Step, _, _, Result)).

+!ig::reverse(Id, Performed, Result) : std::has_plan(undo(Performed))
   <- !std::try(undo(Performed)[interaction(Id)], Result).
+!ig::reverse(_, _, done).

+!hermes::terminate(Id, Why)
   <- if (enabled(hermes_object(Id, Role, _))) { !std::send_if_enabled(hermes_object(Id, Role, Why)); }.
