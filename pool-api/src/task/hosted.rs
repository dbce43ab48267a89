//! What an executor does with a task while it holds it. See [`crate::host`].

use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;
use std::time::Duration;

use super::{Body, Header, Notes, Task, Tracked};
use crate::host::HostId;
use crate::{Carried, Moment};

/// When a sampled task was submitted, in 31 bits: steps of 16 µs that wrap after 9.7 hours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp(NonZeroU32);

impl Stamp {
    pub(super) const NONE: Self = Self(NonZeroU32::MIN);
    const PRESENT: NonZeroU32 = NonZeroU32::new(1 << 31).unwrap();
    const STEP_BITS: u32 = 14;

    fn at(moment: Moment) -> Self {
        Self(Self::PRESENT | (moment.as_nanos() >> Self::STEP_BITS) as u32)
    }

    pub(super) fn age(self, now: Moment) -> Duration {
        let steps = Self::at(now).0.get().wrapping_sub(self.0.get()) & !Self::PRESENT.get();
        Duration::from_nanos(u64::from(steps) << Self::STEP_BITS)
    }
}

/// A duration in one word: nanoseconds plus one, saturating as a [`Moment`] does.
#[derive(Clone, Copy)]
pub(super) struct Delay(NonZeroU64);

impl Delay {
    #[inline]
    pub(super) fn new(delay: Duration) -> Self {
        Self(NonZeroU64::MIN.saturating_add((Moment::ORIGIN + delay).as_nanos()))
    }

    #[inline]
    pub(super) fn get(self) -> Duration {
        Duration::from_nanos(self.0.get() - 1)
    }
}

/// Tells a task that can be cancelled from every other that is alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskKey(usize);

impl Header {
    #[inline]
    pub(super) fn key(&self) -> TaskKey {
        TaskKey(std::ptr::from_ref(self).addr())
    }
}

/// For authors of executors; see [`host`](crate::host).
impl Task {
    /// Whether the task has no delay and no attributes but its priority, so that an executor has
    /// nothing to look at before it adopts it.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.as_tracked().is_none_or(|tracked| {
            tracked.notes.is_none() && tracked.delay.is_none() && tracked.header().due().is_none()
        })
    }

    /// [`adopt`](Self::adopt), if the task [is plain](Self::is_plain). Returns whether it did.
    #[inline(always)]
    #[must_use]
    pub fn adopt_if_plain(&self, host: HostId) -> bool {
        let adopt = |tracked: &Tracked| tracked.header().state.set_host(Some(host));
        self.is_plain() && self.as_tracked().is_none_or(adopt)
    }

    /// Whether the task runs more than once.
    #[inline]
    pub fn is_periodic(&self) -> bool {
        let tracked = self.as_tracked();
        tracked.is_some_and(|tracked| tracked.header().state.load().is_periodic())
    }

    /// Whether [`tethered`](Self::tethered) was called.
    pub fn is_tethered(&self) -> bool {
        self.as_tracked().is_some_and(|tracked| tracked.tethered)
    }

    /// Whether the task's handle has claimed it, leaving an empty shell.
    #[inline]
    pub fn is_vacant(&self) -> bool {
        let tracked = self.as_tracked();
        tracked.is_some_and(|tracked| !tracked.header().state.load().is_waiting())
    }

    /// What [`Host::cancelled`](crate::host::Host::cancelled) would call the task, if it can be
    /// cancelled at all.
    #[inline]
    pub fn key(&self) -> Option<TaskKey> {
        self.as_tracked().map(|tracked| tracked.header().key())
    }

    /// The optional attributes, if the task has any.
    #[inline]
    pub fn notes(&self) -> Option<&Arc<Notes>> {
        self.as_tracked()?.notes.as_ref()
    }

    /// Turns the delay into a due time, and the queue deadline (the task's own, or else
    /// `default_deadline`) into the time of expiry. `now` is called only if there is either.
    #[inline(always)]
    pub fn start_clocks(&mut self, default_deadline: Option<Duration>, now: impl Fn() -> Moment) {
        if let Body::Tracked(tracked) = &mut self.body
            && let Some(delay) = tracked.delay.take()
        {
            tracked.header().set_due(now() + delay.get());
        }
        let own_deadline = self.notes().and_then(|notes| notes.queue_deadline);
        let deadline = own_deadline.or(default_deadline);
        if deadline.is_some() || self.notes().is_some() {
            self.set_expiry(deadline, &now);
        }
    }

    fn set_expiry(&mut self, deadline: Option<Duration>, now: &dyn Fn() -> Moment) {
        let deadline = deadline.filter(|_| !self.is_periodic());
        let expires = deadline.map(|deadline| {
            let due = self.as_tracked().and_then(|tracked| tracked.header().due());
            due.unwrap_or(Moment::ORIGIN).max(now()) + deadline
        });
        if expires != self.notes().and_then(|notes| notes.expires) {
            self.notes_mut().expires = expires;
        }
    }

    /// Attaches what the executor's hooks captured, one value for each hook, and makes sure that
    /// they will see the task's priority however it ends.
    pub fn carry(&mut self, carried: Vec<Carried>) {
        if !carried.is_empty() || (self.priority != 0 && self.as_tracked().is_some()) {
            self.notes_mut().replace_carried(carried);
        }
    }

    /// Marks the task as a sample for the queue-wait time.
    #[inline]
    pub fn stamp(&mut self, submitted: Moment) {
        self.stamp = Stamp::at(submitted);
    }

    /// Makes `host` the one to tell if the task is cancelled. Returns false if it is already vacant,
    /// in which case `host` is not told.
    #[inline]
    #[must_use]
    pub fn adopt(&self, host: HostId) -> bool {
        let Some(tracked) = self.as_tracked() else {
            return true;
        };
        if let Some(notes) = &tracked.notes {
            tracked.header().set_notes(notes.clone());
        }
        tracked.header().state.set_host(Some(host))
    }

    /// Undoes [`adopt`](Self::adopt), [`carry`](Self::carry) and [`stamp`](Self::stamp), for a task
    /// that leaves unrun. Returns false if it is vacant, in which case the host has been or will be
    /// told. It drops the carried values, so hold no lock.
    #[must_use]
    pub fn release(&mut self) -> bool {
        self.stamp = Stamp::NONE;
        let tracked = self.as_tracked();
        let released = tracked.is_none_or(|tracked| tracked.header().state.set_host(None));
        if let Some(notes) = self.notes().filter(|_| released) {
            notes.drop_carried();
        }
        released
    }

    #[inline]
    pub(super) fn as_tracked(&self) -> Option<&Tracked> {
        match &self.body {
            Body::Tracked(tracked) => Some(tracked),
            Body::Inline(_) => None,
        }
    }
}
