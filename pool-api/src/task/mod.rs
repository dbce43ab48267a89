//! A unit of work, from closure to outcome.
//!
//! A plain closure lives inside the [`Task`] (`inline`). One with a handle or an attribute lives in
//! a shared `cell`, whose `state` word decides every race between worker and handle.

mod awaiter;
mod cell;
mod claimed;
mod header;
mod hosted;
mod info;
mod inline;
mod packed;
mod periodic;
mod receiver;
mod recycling;
mod shared;
mod state;
mod work;

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use cell::Receiver;
pub use claimed::Claimed;
pub(crate) use header::Header;
pub use hosted::TaskKey;
pub use info::{Notes, Outcome, Payload, TaskInfo, Unrun};
pub use packed::PackedTask;
pub use periodic::{Cadence, Repeat};
pub use receiver::Awaited;
pub(crate) use recycling::free_spare_slabs;

use self::cell::Ticket;
use self::hosted::{Delay, Stamp};
use self::inline::InlineFn;
use self::work::{Call, Work};
use crate::{Delayed, Moment, Prioritized, ScheduleError, ScheduledHandle, TaskHandle};

/// A closure on its way to a thread, with its attributes.
///
/// It is 64 bytes wide and holds a closure of up to 48 without allocating. Dropping it unrun
/// settles its handle as cancelled, so no handle waits for a task that is gone.
///
/// ```
/// use pool_api::Task;
///
/// let (task, handle) = Task::with_handle(|| 6 * 7);
/// let task = task.named("answer").priority(9);
/// assert_eq!(task.info().name, Some("answer"));
/// task.run();
/// assert_eq!(handle.join()?, 42);
/// # Ok::<(), pool_api::JoinError>(())
/// ```
#[doc(alias = "Runnable", alias = "Callable", alias = "FutureTask")]
#[must_use = "a task does nothing until it is given to an executor or run"]
pub struct Task {
    body: Body,
    priority: i32,
    stamp: Stamp,
}

const _: () = assert!(size_of::<Option<Task>>() <= 64);

enum Body {
    Inline(InlineFn),
    Tracked(Tracked),
}

struct Tracked {
    ticket: Ticket,
    notes: Option<Arc<Notes>>,
    /// Turned into a due time by the first executor to adopt the task.
    delay: Option<Delay>,
    tethered: bool,
}

impl Task {
    /// A task with no handle.
    #[inline]
    pub fn new(work: impl FnOnce() + Send + 'static) -> Self {
        Self::from_body(Body::Inline(InlineFn::new(move || {
            work();
            None
        })))
    }

    /// A task with no handle, whose `Err` goes to the hooks and the log.
    pub fn fallible<E: Display>(work: impl FnOnce() -> Result<(), E> + Send + 'static) -> Self {
        let work = move || work().err().map(|error| format!("{error:#}").into());
        Self::from_body(Body::Inline(InlineFn::new(work)))
    }

    /// A task, and the handle to its value.
    #[inline(always)]
    pub fn with_handle<T: Send + 'static>(
        work: impl FnOnce() -> T + Send + 'static,
    ) -> (Self, TaskHandle<T>) {
        Self::from_work(Call(work))
    }

    /// A task that a [scheduled executor](crate::ScheduledExecutorService) runs again and again,
    /// first at once or after its [`delay`](Self::delay).
    pub fn periodic(
        cadence: Cadence,
        work: impl FnMut() -> Repeat + Send + 'static,
    ) -> Result<(Self, ScheduledHandle<()>), ScheduleError> {
        let (task, handle) = Self::from_work(periodic::Periodic::new(cadence, work)?);
        Ok((task.delay(Duration::ZERO), handle.into()))
    }

    /// Names the task for policies, hooks, logs and dumps.
    pub fn named(mut self, name: impl Into<Cow<'static, str>>) -> Self {
        self.notes_mut().name = Some(name.into());
        self
    }

    /// Sets the priority: higher leaves a priority queue first. The default is 0.
    #[inline]
    pub fn priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        if self.notes().is_some() {
            self.notes_mut();
        }
        self
    }

    /// Starts the task no sooner than `delay` after it is submitted. A pool whose queue cannot hold
    /// it back refuses it.
    #[inline(always)]
    pub fn delay(mut self, delay: Duration) -> Self {
        self.tracked().delay = Some(Delay::new(delay));
        self
    }

    /// Attaches data from which the task could be made again, for a policy to store.
    pub fn payload(mut self, kind: impl Into<Cow<'static, str>>, bytes: Vec<u8>) -> Self {
        self.notes_mut().payload = Some((kind.into(), bytes));
        self
    }

    /// Lets the task expire if it has not started this long after it was submitted, or became due.
    /// It overrides the pool's deadline. Periodic tasks do not expire.
    pub fn queue_deadline(mut self, deadline: Duration) -> Self {
        self.notes_mut().queue_deadline = Some(deadline);
        self
    }

    /// Interrupts a run on a worker that lasts longer than `limit`. It overrides the pool's limit.
    pub fn run_limit(mut self, limit: Duration) -> Self {
        self.notes_mut().run_limit = Some(limit);
        self
    }

    /// Makes `shutdown_now` cancel the task rather than return it, because its submitter is blocked
    /// until it ends.
    #[inline(always)]
    pub fn tethered(mut self) -> Self {
        self.tracked().tethered = true;
        self
    }

    /// The name, priority and payload.
    #[inline]
    pub fn info(&self) -> TaskInfo<'_> {
        TaskInfo {
            priority: self.priority,
            ..Notes::info_of(self.notes().map(Arc::as_ref))
        }
    }

    /// Runs the task here and now, whatever its delay. A periodic task runs once and is then
    /// cancelled. A panic does not unwind: it goes to the handle, or else to the log.
    ///
    /// Returns `None` if the handle had cancelled the task.
    pub fn run(self) -> Option<Outcome> {
        Some(self.claim()?.run(&[], || {}))
    }

    #[inline]
    fn from_body(body: Body) -> Self {
        Self {
            body,
            priority: 0,
            stamp: Stamp::NONE,
        }
    }

    #[inline(always)]
    fn from_work<W: Work>(work: W) -> (Self, TaskHandle<W::Output>) {
        let (ticket, receiver) = cell::new(work);
        let task = Self::from_body(Body::Tracked(Tracked::new(ticket)));
        (task, TaskHandle::new(receiver))
    }

    /// The tracked form, into which an inline closure is moved on first need.
    #[inline(always)]
    fn tracked(&mut self) -> &mut Tracked {
        if let Body::Inline(closure) = &mut self.body {
            let closure = std::mem::replace(closure, InlineFn::new(|| None));
            self.body = Body::Tracked(Tracked::new(cell::new(closure).0));
        }
        match &mut self.body {
            Body::Tracked(tracked) => tracked,
            Body::Inline(_) => unreachable!("just replaced"),
        }
    }

    fn notes_mut(&mut self) -> &mut Notes {
        let priority = self.priority;
        let notes = Arc::make_mut(self.tracked().notes.get_or_insert_default());
        notes.priority = priority;
        notes
    }
}

impl Tracked {
    #[inline]
    fn new(ticket: Ticket) -> Self {
        Self {
            ticket,
            notes: None,
            delay: None,
            tethered: false,
        }
    }

    #[inline]
    fn header(&self) -> &Header {
        self.ticket.header()
    }
}

impl Drop for Tracked {
    /// What hooks carried goes before the handle settles. A vacant shell shares the notes, but
    /// leaves them to whoever claimed the task.
    #[inline]
    fn drop(&mut self) {
        if let Some(notes) = &self.notes
            && self.ticket.claim()
        {
            notes.drop_carried();
        }
    }
}

impl Prioritized for Task {
    #[inline]
    fn urgency(&self) -> i32 {
        self.priority
    }
}

impl Delayed for Task {
    #[inline]
    fn due(&self) -> Option<Moment> {
        let tracked = self.as_tracked()?;
        let unresolved = tracked.delay.map(|delay| Moment::after(delay.get()));
        unresolved.or_else(|| tracked.header().due())
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task")
            .field("name", &self.info().name)
            .field("priority", &self.priority)
            .finish_non_exhaustive()
    }
}
