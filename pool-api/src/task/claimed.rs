//! A task that is about to run, or has.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::cell::Claim;
use super::inline::InlineFn;
use super::{Body, Notes, Outcome, Stamp, Task, TaskInfo, Tracked, Unrun};
use crate::Moment;
use crate::interrupt::{Frame, Interrupt};
use crate::unwind::{self, contain};

/// A task that its handle now sees as running.
///
/// Dropping it settles the handle: with the outcome if it has [run](Self::run), and otherwise as
/// cancelled. That runs user code, so hold no lock.
pub struct Claimed {
    body: ClaimedBody,
    priority: i32,
    stamp: Stamp,
}

enum ClaimedBody {
    Inline(InlineFn),
    // The notes come first, so that what hooks carried is gone before the handle settles.
    Tracked(OwnNotes, Claim),
}

/// The notes of a claimed task. A vacant shell may share them, and must not be left to drop the
/// carried values.
struct OwnNotes(Option<Arc<Notes>>);

impl Drop for OwnNotes {
    #[inline]
    fn drop(&mut self) {
        if let Some(notes) = &self.0 {
            notes.drop_carried();
        }
    }
}

impl Task {
    /// Wins the right to run or abandon the task, unless it is [vacant](Self::is_vacant). This runs
    /// no user code.
    #[inline]
    pub fn claim(self) -> Option<Claimed> {
        let body = match self.body {
            Body::Inline(closure) => ClaimedBody::Inline(closure),
            Body::Tracked(mut tracked) => {
                let claim = Claim::take(tracked.cell.take()?)?;
                ClaimedBody::Tracked(OwnNotes(tracked.notes.take()), claim)
            }
        };
        Some(Claimed {
            body,
            priority: self.priority,
            stamp: self.stamp,
        })
    }
}

impl Claimed {
    pub(super) fn from_handle(claim: Claim, notes: Option<Arc<Notes>>) -> Self {
        Self {
            priority: notes.as_ref().map_or(0, |notes| notes.priority),
            stamp: Stamp::NONE,
            body: ClaimedBody::Tracked(OwnNotes(notes), claim),
        }
    }

    /// The name, priority and payload.
    #[inline]
    pub fn info(&self) -> TaskInfo<'_> {
        TaskInfo {
            priority: self.priority,
            ..Notes::info_of(self.notes().map(Arc::as_ref))
        }
    }

    /// The optional attributes, if the task has any.
    #[inline]
    pub fn notes(&self) -> Option<&Arc<Notes>> {
        match &self.body {
            ClaimedBody::Tracked(notes, _) => notes.0.as_ref(),
            ClaimedBody::Inline(_) => None,
        }
    }

    /// Whether a handle may be waiting for the outcome.
    #[inline]
    pub fn is_awaited(&self) -> bool {
        let claim = self.claim();
        claim.is_some_and(|claim| !claim.cell().header.state.load().is_detached())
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

    /// How long a stamped task has waited since it was submitted, or since it became due.
    pub fn waited(&self, now: Moment) -> Option<Duration> {
        let age = self.stamp.age(now)?;
        let due = self.claim().and_then(|claim| claim.cell().header.due());
        Some(due.map_or(age, |due| now.since(due)))
    }

    /// Calls `before` and then the closure. Both can be interrupted by the task's handle and by
    /// `interrupts`, and by nothing that applies to the caller. A panic in the closure is caught,
    /// and logged unless a handle will report it.
    ///
    /// # Panics
    /// If a task with a handle has already run to its end.
    #[inline]
    pub fn run(&mut self, interrupts: &[&Interrupt], before: impl FnOnce()) -> Outcome {
        let outcome = match &mut self.body {
            ClaimedBody::Inline(closure) => {
                let task = None;
                Frame { task, interrupts }.enter(|| {
                    before();
                    match unwind::catch(|| closure.call()) {
                        Ok(failure) => Outcome::returned(failure),
                        Err(panic) => Outcome::Panicked(unwind::into_message(panic)),
                    }
                })
            }
            ClaimedBody::Tracked(_, claim) => claim.run(|header, work| {
                let task = Some(header);
                Frame { task, interrupts }.enter(|| {
                    before();
                    work()
                })
            }),
        };
        if !matches!(outcome, Outcome::Completed) {
            self.report(&outcome);
        }
        outcome
    }

    /// A one-shot task's panic is its handle's to report, and is logged if that never happens.
    #[cold]
    fn report(&self, outcome: &Outcome) {
        let one_shot = |claim: &Claim| !claim.cell().header.state.load().is_periodic();
        if !(matches!(outcome, Outcome::Panicked(_)) && self.claim().is_some_and(one_shot)) {
            outcome.log(self.info());
        }
    }

    /// After a run: whether the task is periodic and wants another.
    #[inline]
    pub fn repeats(&self) -> bool {
        self.claim().is_some_and(Claim::is_unfinished)
    }

    /// Makes a task that [repeats](Self::repeats) wait for its next run, still adopted. It fails if
    /// the handle cancelled it during the run.
    pub fn reschedule(mut self) -> Result<Task, Self> {
        let ClaimedBody::Tracked(notes, claim) = &mut self.body else {
            return Err(self);
        };
        let Some(cell) = claim.unclaim() else {
            return Err(self);
        };
        let mut tracked = Tracked::new(cell);
        tracked.notes = notes.0.take();
        Ok(Task {
            body: Body::Tracked(tracked),
            priority: self.priority,
            stamp: self.stamp,
        })
    }

    /// Drops the closure unrun, and settles the handle with `why`.
    pub fn abandon(mut self, why: Unrun) {
        if let ClaimedBody::Tracked(_, claim) = &mut self.body {
            claim.abandon(why.into());
        }
        contain("a task's destructor", || drop(self));
    }

    #[inline]
    fn claim(&self) -> Option<&Claim> {
        match &self.body {
            ClaimedBody::Tracked(_, claim) => Some(claim),
            ClaimedBody::Inline(_) => None,
        }
    }
}

impl fmt::Debug for Claimed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Claimed").field(&self.info()).finish()
    }
}
