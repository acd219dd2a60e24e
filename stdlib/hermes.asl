// Hermes: interactions as goal hierarchies and action maps. See docs/hermes.md.
// The namespace `hermes` holds the program's declarations, and `ig` this library's own state.
{ include("std/hermes/member.asl") }
{ include("std/hermes/coordinator.asl") }
