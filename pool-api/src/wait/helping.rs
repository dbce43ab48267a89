//! Waiting for tasks on a thread that may be the only one able to run them.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use super::{Stopped, block_on};
use crate::{JoinError, Moment, host};

/// What came of offering to run an awaited task on the waiting thread.
///
/// The order is by how much each answer matters: for several tasks, act on the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Help {
    /// This thread has no part in it: the task has settled, or belongs to another executor.
    NotNeeded,
    /// Another worker of this pool is running it.
    RunningElsewhere,
    /// It cannot be run here yet. Offer again at this moment.
    Later(std::cmp::Reverse<Moment>),
    /// Only this thread could run it, and may not.
    WouldDeadlock,
    /// It has been run.
    Ran,
}

impl Help {
    /// Offer again at `moment`.
    pub fn later(moment: Moment) -> Self {
        Self::Later(std::cmp::Reverse(moment))
    }
}

/// Blocks until `future` is ready. Before each sleep it calls `help`, which should offer to run the
/// tasks that the future waits for, with [`TaskHandle::help`](crate::TaskHandle::help). Waking the
/// future also makes it offer again.
///
/// It fails with [`JoinError::Interrupted`] or [`JoinError::WouldDeadlock`].
pub fn block_on_helping<F: Future>(
    future: F,
    mut help: impl FnMut() -> Help,
) -> Result<F::Output, JoinError> {
    let mut future = pin!(future);
    loop {
        let offer = help();
        let deadline = match offer {
            Help::NotNeeded | Help::RunningElsewhere => Moment::NEVER,
            Help::Later(moment) => moment.0,
            Help::Ran | Help::WouldDeadlock => Moment::ORIGIN,
        };
        let mut woken = false;
        let one_sleep = poll_fn(|context| match future.as_mut().poll(context) {
            Poll::Pending if !std::mem::replace(&mut woken, true) => Poll::Pending,
            Poll::Pending => Poll::Ready(None),
            Poll::Ready(output) => Poll::Ready(Some(output)),
        });
        let _blocked = matches!(offer, Help::RunningElsewhere | Help::Later(_))
            .then(host::Blocked::on_own_pool);
        match block_on(one_sleep, deadline) {
            Ok(Some(output)) => return Ok(output),
            Err(Stopped::Interrupted) => return Err(JoinError::Interrupted),
            _ if offer == Help::WouldDeadlock => return Err(JoinError::WouldDeadlock),
            Ok(None) | Err(Stopped::TimedOut) => {}
        }
    }
}
