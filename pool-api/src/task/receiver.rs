//! What a handle can do with its end of the cell.

use std::task::{Context, Poll};
use std::time::Duration;

use super::cell::{Cancelling, Receiver, Ticket};
use super::{Claimed, Header, Notes, Task};
use crate::host::{HostId, WorkerRole};
use crate::wait::Help;
use crate::{Cancellation, JoinError, Moment};

impl<T> Receiver<T> {
    #[inline]
    pub(crate) fn is_done(&self) -> bool {
        let header = self.header();
        header.is_none_or(|header| header.state.load().is_done())
    }

    #[inline]
    pub(crate) fn has_output_left(&self) -> bool {
        self.header().is_some()
    }

    /// [`is_done`](Self::is_done), when the output is about to be taken.
    #[inline]
    pub(crate) fn is_ready_to_take(&self) -> bool {
        let header = self.header();
        header.is_none_or(|header| header.state.load_to_write().is_done())
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        let header = self.header();
        header.is_some_and(|header| header.state.load().is_cancelled())
    }

    pub(crate) fn remaining_delay(&self) -> Duration {
        let waiting = self.header().filter(|h| h.state.load().is_waiting());
        let remaining = waiting.and_then(|header| Some(header.due()?.since(header.now())));
        remaining.unwrap_or_default()
    }

    pub(crate) async fn settled(&self) {
        if let Some(header) = self.header().filter(|_| !self.is_done()) {
            let done = || self.is_done().then_some(());
            header.waiters().until(done).await;
        }
    }

    pub(crate) fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<T, JoinError>> {
        assert!(
            self.has_output_left(),
            "a handle was polled after it resolved"
        );
        if !self.is_done() && self.leave_waker(context.waker().clone()) {
            return Poll::Pending;
        }
        self.try_take().map_or(Poll::Pending, Poll::Ready)
    }

    pub(crate) fn cancel(&self, interrupt: bool) -> Cancellation {
        match self.request_cancel(interrupt) {
            Cancelling::Claimed(claim, host) => {
                let notes = claim.header().notes();
                if let Some(host) = host.and_then(HostId::find) {
                    host.cancelled(claim.header().key(), Notes::info_of(notes.as_deref()));
                }
                // What hooks carried goes before the handle settles.
                notes.inspect(|notes| notes.drop_carried());
                drop(claim);
                Cancellation::Cancelled
            }
            Cancelling::Interrupted => Cancellation::Interrupted,
            Cancelling::TooLate => Cancellation::TooLate,
        }
    }

    #[inline]
    pub(crate) fn help(&self) -> Help {
        match (WorkerRole::current(), self.header()) {
            (Some(role), Some(header)) => offer(role, header, &|| self.claim_from(role.host)),
            _ => Help::NotNeeded,
        }
    }
}

#[inline]
fn offer(role: WorkerRole, header: &Header, claim: &dyn Fn() -> Option<Ticket>) -> Help {
    let state = header.state.load();
    if state.is_done() || state.host() != Some(role.host) {
        return Help::NotNeeded;
    }
    if !state.is_waiting() {
        return Help::RunningElsewhere;
    }
    (role.help)(&Awaited { header, claim })
}

/// An unstarted task that one of its executor's own workers is waiting for.
pub struct Awaited<'a> {
    header: &'a Header,
    claim: &'a dyn Fn() -> Option<Ticket>,
}

impl Awaited<'_> {
    /// Whether `task` is the queued form of this task.
    #[inline]
    pub fn is(&self, task: &Task) -> bool {
        task.key() == Some(self.header.key())
    }

    /// Whether the task runs more than once. Such a task cannot be claimed from here.
    #[inline]
    pub fn is_periodic(&self) -> bool {
        self.header.state.load().is_periodic()
    }

    /// The task's due time, if that is still to come. Until then it cannot be claimed from here.
    #[inline]
    pub fn not_before(&self) -> Option<Moment> {
        self.header.due().filter(|&due| due > self.header.now())
    }

    /// Wins the task, if it is due, unclaimed and still here, and leaves its queued form vacant.
    pub fn claim(&self) -> Option<Claimed> {
        if self.is_periodic() || self.not_before().is_some() {
            return None;
        }
        Task::from_handle((self.claim)()?, self.header.notes()).claim()
    }
}

impl std::fmt::Debug for Awaited<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Awaited").finish_non_exhaustive()
    }
}
