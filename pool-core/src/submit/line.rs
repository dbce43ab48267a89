//! Submitters that wait for room.
//!
//! A waiter leaves its task in the line, and whoever makes room moves the oldest task into the
//! queue. So the order is first come, first served, and a waiter that is slow to wake, or a future
//! that is not being polled, holds up nobody.

use std::collections::BTreeMap;
use std::sync::Arc;

use pool_api::host::TaskKey;
use pool_api::wait::WakeList;
use pool_api::{Task, Unrun};

use super::Receipt;
use super::admission::TurnedAway;
use crate::control::Control;
use crate::pool::Pool;
use crate::signals::Mode;
use crate::tend::Wakeups;

/// A task, and where its submitter waits.
type Entry = (Task, Arc<WakeList>);

#[derive(Default)]
pub(crate) struct Line {
    waiting: BTreeMap<u64, Entry>,
    /// The tickets of the waiting tasks that can be cancelled.
    tickets: BTreeMap<TaskKey, u64>,
    last_ticket: u64,
    recalls: u64,
}

impl Line {
    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.waiting.len()
    }

    fn insert(&mut self, ticket: u64, entry: Entry) {
        self.tickets.extend(entry.0.key().map(|key| (key, ticket)));
        self.waiting.insert(ticket, entry);
    }

    fn remove(&mut self, ticket: u64) -> Option<Entry> {
        let entry = self.waiting.remove(&ticket)?;
        entry.0.key().and_then(|key| self.tickets.remove(&key));
        Some(entry)
    }

    pub(super) fn recalls(&self) -> u64 {
        self.recalls
    }

    /// Sends every waiter back through admission, which may now start a thread or refuse. That
    /// includes a submitter that has been turned away and has not joined the line yet.
    pub(crate) fn recall(&mut self) -> Vec<Arc<WakeList>> {
        self.recalls += 1;
        self.waiting.values().map(|entry| entry.1.clone()).collect()
    }
}

impl Control {
    /// Removes a shell from the line, where it would pass for room in the queue, and returns its
    /// submitter.
    pub(crate) fn dismiss_cancelled_waiter(&mut self, key: TaskKey) -> Option<Arc<WakeList>> {
        let ticket = *self.line.tickets.get(&key)?;
        self.vacant -= 1;
        self.line.remove(ticket).map(|(_, submitter)| submitter)
    }
}

/// A place in the line. Dropping it withdraws the task.
pub(super) struct Place<'a> {
    pool: &'a Pool,
    /// `None` once the task is known to have left the line.
    ticket: Option<u64>,
    recalls: u64,
    /// To acknowledge, if a future is dropped while it waits.
    receipt: Option<&'a Receipt>,
    waker: Arc<WakeList>,
}

impl Pool {
    pub(super) fn join_line<'a>(
        &'a self,
        mut turned: TurnedAway,
        receipt: Option<&'a Receipt>,
    ) -> Place<'a> {
        turned.release_policy();
        let waker = Arc::<WakeList>::default();
        let mut control = self.lock();
        control.line.last_ticket += 1;
        let ticket = control.line.last_ticket;
        if turned.task.is_vacant() {
            control.vacant -= 1;
        } else {
            control.line.insert(ticket, (turned.task, waker.clone()));
        }
        // The last worker may have left, or a thread start failed, since the task was turned away.
        let changed = control.size() < turned.load.pool_size;
        let recalls = turned.recalls.wrapping_sub(changed.into());
        self.tend_without_growing(control);
        Place {
            pool: self,
            ticket: Some(ticket),
            recalls,
            receipt,
            waker,
        }
    }

    /// Moves waiting tasks into the queue while it has room.
    pub(crate) fn admit_waiters(&self, control: &mut Control, wakeups: &mut Wakeups) {
        while control.accepts(false)
            && let Some(&ticket) = control.line.waiting.keys().next()
            && let Some((task, waker)) = control.line.remove(ticket)
        {
            if let Err(full) = self.push_into_room(control, task) {
                let entry = (full.into_inner(), waker);
                control.line.insert(ticket, entry);
                return;
            }
            wakeups.submitters.push(waker);
        }
    }
}

impl Place<'_> {
    /// Resolves to `None` once the task is in the queue, or to the task if it has been recalled.
    pub(super) async fn wait(&mut self) -> Option<Task> {
        let ticket = self.ticket?;
        let admitted = self.waker.until(|| {
            let line = &self.pool.lock().line;
            let admitted = !line.waiting.contains_key(&ticket);
            (admitted || line.recalls != self.recalls).then_some(admitted)
        });
        if admitted.await {
            self.ticket = None;
        }
        self.leave()
    }

    /// A hint, read without the lock, that everybody in the line has got in.
    pub(super) fn line_is_gone(&self) -> bool {
        !self.pool.signals.mode().any(Mode::CROWDED)
    }

    /// Takes the task back, unless it has got in.
    pub(super) fn leave(&mut self) -> Option<Task> {
        let ticket = self.ticket.take()?;
        let mut control = self.pool.lock();
        let (task, _) = control.line.remove(ticket)?;
        self.pool.tend(control);
        Some(task)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let pool = self.pool;
        // Whether it got in or ends here as cancelled, the task is in the pool's counts.
        pool.acknowledge(self.ticket.and(self.receipt));
        if let Some(task) = self.leave() {
            pool.end_unrun(pool.lock(), [task], Unrun::Cancelled);
        }
    }
}
