//! How a handler reaches the run's thread, and how it keeps long work off that thread and its own.

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};
use tokio::sync::oneshot;

use super::office::Office;
use super::reply::{Reply, Served};
use crate::world::{Bell, World};

/// A client that leaves gives back its share, but its job stays in the queue until its turn.
const MOST_JOBS: usize = 16_384;

pub(super) type Job = Box<dyn FnOnce(&mut Office, &mut World) + Send>;

pub(super) struct Door {
    jobs: Sender<Job>,
    bell: Bell,
}

impl Door {
    pub fn new(bell: Bell) -> (Door, Receiver<Job>) {
        let (jobs, receiver) = bounded(MOST_JOBS);
        (Door { jobs, bell }, receiver)
    }

    /// Has the work done between two rounds, and gives its result after the next commit.
    pub async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Office, &mut World) -> Served<T> + Send + 'static,
    ) -> Served<T> {
        let (sender, result) = oneshot::channel();
        let job: Job = Box::new(move |office, world| {
            if !sender.is_closed() {
                let result = work(office, world);
                office.hold(sender, result);
            }
        });
        self.jobs.try_send(job).map_err(|why| match why {
            TrySendError::Full(_) => {
                Reply::too_many(format!("{MOST_JOBS} requests wait for the agents"))
            }
            TrySendError::Disconnected(_) => Reply::ending(),
        })?;
        self.bell.ring();
        result.await.unwrap_or_else(|_| Err(Reply::ending()))
    }
}

/// Does work on a copy, on a thread of its own.
pub(super) async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Served<T> {
    /// Work that has not begun is dropped when its client leaves.
    struct Wanted(tokio::task::AbortHandle);
    impl Drop for Wanted {
        fn drop(&mut self) {
            self.0.abort();
        }
    }
    let task = tokio::task::spawn_blocking(work);
    let _wanted = Wanted(task.abort_handle());
    task.await.map_err(|_| Reply::ending())
}
