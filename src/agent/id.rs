//! The key of an intention. It stands apart, so that whatever an intention holds may refer to others.

slotmap::new_key_type! {
    /// Finds an intention in its agent. Programs never see it.
    pub(crate) struct Id;
}
