//! The part of a task's shared cell that any thread may read.

use std::mem::{self, ManuallyDrop};
use std::sync::Arc;

use once_cell::race::OnceBox;

use super::Notes;
use super::awaiter::Awaiter;
use super::state::State;
use crate::Moment;
use crate::host::HostId;
use crate::sync::Mutex;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::Relaxed;
use crate::wait::WakeList;

pub(crate) struct Header {
    pub(super) state: State,
    /// Not for any thread: `state` says whose it is.
    pub(super) awaiter: Awaiter,
    /// When the task may start, in nanoseconds; 0 if it has no delay. Written only by whoever holds
    /// the task, and published by the next step of `state`.
    due: AtomicU64,
    /// Dropped by hand, so that a task without one pays for no call.
    rare: ManuallyDrop<OnceBox<Rare>>,
}

/// What most tasks never need.
#[derive(Default)]
struct Rare {
    /// Woken when the task settles or is interrupted.
    waiters: WakeList,
    /// A copy for a handle that claims the task, and so never sees the queued original.
    notes: Mutex<Option<Arc<Notes>>>,
}

impl Header {
    #[inline]
    pub(super) fn with_two_owners(periodic: bool) -> Self {
        Self {
            state: State::with_two_owners(periodic),
            awaiter: Awaiter::empty(),
            due: AtomicU64::new(0),
            rare: ManuallyDrop::new(OnceBox::new()),
        }
    }

    #[inline]
    pub(crate) fn is_interrupted(&self) -> bool {
        self.state.load().is_interrupted()
    }

    /// The list to wait on. Look at the state after joining it.
    pub(crate) fn waiters(&self) -> &WakeList {
        let waiters = &self.rare().waiters;
        self.state.watch();
        waiters
    }

    #[cold]
    pub(super) fn wake(&self) {
        self.rare().waiters.wake_all();
    }

    #[inline]
    pub(super) fn due(&self) -> Option<Moment> {
        let nanos = self.due.load(Relaxed);
        (nanos != 0).then(|| Moment::from_nanos(nanos))
    }

    #[inline]
    pub(super) fn set_due(&self, due: Moment) {
        self.due.store(due.as_nanos().max(1), Relaxed);
    }

    /// The time by the clock of the executor that holds the task.
    pub(super) fn now(&self) -> Moment {
        let host = self.state.load().host().and_then(HostId::find);
        host.map_or_else(Moment::now, |host| host.now())
    }

    #[inline]
    pub(super) fn notes(&self) -> Option<Arc<Notes>> {
        self.rare.get()?.notes.lock().clone()
    }

    pub(super) fn set_notes(&self, notes: Arc<Notes>) {
        let displaced = self.rare().notes.lock().replace(notes);
        drop(displaced);
    }

    fn rare(&self) -> &Rare {
        self.rare.get_or_init(Box::default)
    }

    #[cold]
    fn drop_rare(&mut self) {
        drop(mem::take(&mut *self.rare));
    }
}

impl Drop for Header {
    #[inline]
    fn drop(&mut self) {
        if self.rare.get().is_some() {
            self.drop_rare();
        }
    }
}
