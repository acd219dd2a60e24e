//! How any thread wakes the one that runs the world.

use crossbeam_channel::{Receiver, Sender, bounded};

#[derive(Clone)]
pub(crate) struct Bell(Sender<()>);

impl Bell {
    /// With the channel on which it is heard.
    pub fn new() -> (Bell, Receiver<()>) {
        let (sender, receiver) = bounded(1);
        (Bell(sender), receiver)
    }

    pub fn ring(&self) {
        // If it is full, it has been rung already.
        let _ = self.0.try_send(());
    }
}
