// Hermes, with each role telling the next directly what it has done. See docs/hermes.md.
// The namespace `hermes` holds the program's declarations, and `ig` this library's own state.
// A step is a list: its own number, and then the step that caused it. So a step ends with each that led to it.
{ include("std/hermes/direct_member.asl") }
{ include("std/hermes/direct_coordinator.asl") }
