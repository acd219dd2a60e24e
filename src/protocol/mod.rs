//! The BSPL model, composition, the adapter and the verifier. Nothing here knows about agents.
