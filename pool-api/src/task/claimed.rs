//! A task that is about to run, or has.

use std::borrow::BorrowMut;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use super::cell::Ticket;
use super::info::Trouble;
use super::inline::Failure;
use super::{Body, Notes, Outcome, Stamp, Task, Tracked, Unrun};
use crate::Moment;
use crate::interrupt::{Frame, Interrupt};
use crate::unwind::{self, PanicPayload, contain};

/// A task that its handle now sees as running, either owned or borrowed.
///
/// Dropping the task settles the handle: with the outcome if it has [run](Self::run), and otherwise
/// as cancelled. That runs user code, so hold no lock.
#[derive(Debug)]
pub struct Claimed<T = Task>(T);

impl Task {
    /// Wins the right to run or abandon the task, unless it is [vacant](Self::is_vacant). This runs
    /// no user code.
    #[inline]
    pub fn claim(mut self) -> Option<Claimed> {
        self.claim_in_place()?;
        Some(Claimed(self))
    }

    /// [`claim`](Self::claim) without moving the task, which costs as much as running a short one.
    #[inline]
    pub fn claim_in_place(&mut self) -> Option<Claimed<&mut Self>> {
        let won = match &mut self.body {
            Body::Inline(_) => true,
            Body::Tracked(tracked) => tracked.ticket.claim(),
        };
        won.then_some(Claimed(self))
    }

    /// The task as its handle can reach it.
    #[inline]
    pub(super) fn from_handle(ticket: Ticket, notes: Option<Arc<Notes>>) -> Self {
        let priority = notes.as_ref().map_or(0, |notes| notes.priority);
        let mut tracked = Tracked::new(ticket);
        tracked.notes = notes;
        Self {
            body: Body::Tracked(tracked),
            priority,
            stamp: Stamp::NONE,
        }
    }
}

impl<T: BorrowMut<Task>> Deref for Claimed<T> {
    type Target = Task;

    #[inline]
    fn deref(&self) -> &Task {
        self.0.borrow()
    }
}

impl<T: BorrowMut<Task>> Claimed<T> {
    /// The borrowed form.
    #[inline]
    pub fn by_ref(&mut self) -> Claimed<&mut Task> {
        Claimed(self.0.borrow_mut())
    }

    /// The owned form. A borrowed task is replaced by one that does nothing.
    pub fn into_owned(mut self) -> Claimed {
        Claimed(std::mem::replace(self.0.borrow_mut(), Task::new(|| {})))
    }

    /// Whether a handle may be waiting for the outcome.
    #[inline]
    pub fn is_awaited(&self) -> bool {
        let tracked = self.as_tracked();
        tracked.is_some_and(|tracked| !tracked.header().state.load().is_detached())
    }

    /// Whether the task's queue deadline has passed, by the real clock.
    pub fn has_expired(&self) -> bool {
        let expires = self.notes().and_then(|notes| notes.expires);
        expires.is_some_and(|expires| expires <= Moment::now())
    }

    /// Whether the task was [stamped](Task::stamp).
    #[inline]
    pub fn is_stamped(&self) -> bool {
        self.stamp != Stamp::NONE
    }

    /// How long the task has waited since it became due, or else since it was stamped. `now` is called
    /// only if either is known.
    pub fn waited(&self, now: impl FnOnce() -> Moment) -> Option<Duration> {
        let due = self.as_tracked().and_then(|tracked| tracked.header().due());
        match due {
            Some(due) => Some(now().since(due)),
            None => self.is_stamped().then(|| self.stamp.age(now())),
        }
    }

    /// Calls `before` and then the closure. Both can be interrupted by the task's handle and by
    /// `interrupts`, and by nothing that applies to the caller. A panic in the closure is caught,
    /// and logged unless a handle will report it.
    ///
    /// # Panics
    /// If a task with a handle has already run to its end.
    #[inline(always)]
    pub fn run(&mut self, interrupts: &[&Interrupt], before: impl FnOnce()) -> Outcome {
        let trouble = match &mut self.0.borrow_mut().body {
            Body::Tracked(tracked) => tracked.ticket.run(interrupts, before),
            Body::Inline(closure) => {
                let task = None;
                Frame { task, interrupts }.enter(|| {
                    before();
                    match unwind::catch(|| closure.call()) {
                        Ok(None) => None,
                        ended => trouble_of(ended),
                    }
                })
            }
        };
        let Some(outcome) = trouble else {
            return Outcome::Completed;
        };
        self.by_ref().report(&outcome);
        *outcome
    }

    /// A one-shot task's panic is its handle's to report, and is logged if that never happens.
    #[cold]
    fn report(self, outcome: &Outcome) {
        let one_shot = self.as_tracked().is_some() && !self.is_periodic();
        if !(one_shot && matches!(outcome, Outcome::Panicked(_))) {
            outcome.log(self.info());
        }
    }

    /// After a run: whether the task is periodic and wants another.
    #[inline]
    pub fn repeats(&self) -> bool {
        let tracked = self.as_tracked();
        tracked.is_some_and(|tracked| tracked.ticket.is_unfinished())
    }
}

#[cold]
fn trouble_of(ended: Result<Failure, PanicPayload>) -> Trouble {
    let panicked = |panic| Outcome::Panicked(unwind::into_message(panic));
    ended.map_or_else(panicked, Outcome::returned).trouble()
}

impl Claimed {
    /// Lets the task wait again, still adopted: one that [repeats](Self::repeats), or one with a
    /// handle or attributes that has not run. It fails if the handle has cancelled it meanwhile.
    pub fn unclaim(mut self) -> Result<Task, Self> {
        let waiting = match &mut self.0.body {
            Body::Tracked(tracked) => tracked.ticket.unclaim(),
            Body::Inline(_) => false,
        };
        if waiting { Ok(self.0) } else { Err(self) }
    }

    /// Drops the closure unrun, and settles the handle with `why`.
    pub fn abandon(mut self, why: Unrun) {
        if let Body::Tracked(tracked) = &mut self.0.body {
            tracked.ticket.abandon(why.into());
        }
        contain("a task's destructor", || drop(self));
    }
}
