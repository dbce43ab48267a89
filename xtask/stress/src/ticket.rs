//! Handles, and whether what they say is what happened.

use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use pool_executors::prelude::*;
use pool_executors::{Cancellation, JoinError, TaskHandle, Unrun};

use crate::chance::{jitter, moment, one_in};
use crate::ledger::{End, Event, Record};
use crate::panics::swallow;
use crate::polling::{block_on, poll_once};
use crate::world::World;

pub(crate) struct Ticket<T> {
    pub(crate) handle: TaskHandle<T>,
    pub(crate) record: Arc<Record>,
}

impl<T> Ticket<T> {
    /// Does anything that a thread outside the pool can, and gives back a ticket that is still good.
    pub(crate) fn exercise(mut self, world: &World) -> Option<Self> {
        let endless = self.record.is_distant() || self.record.is_endless();
        match fastrand::u8(..10) {
            0..3 => self.cancel(),
            3 => {
                if let Poll::Ready(result) = poll_once(&mut self.handle) {
                    check(world, &self.record, result);
                    return None;
                }
            }
            4 => {
                let done = self.handle.wait_timeout(moment());
                assert!(!done || self.record.is_gone(), "{:?}", self.record);
            }
            _ if endless => {}
            5 => {
                self.record.write().targeted = true;
                drop(self.handle.cancel_on_drop());
                return None;
            }
            6 => return None,
            7 => {
                check(world, &self.record, block_on(self.handle));
                return None;
            }
            _ => {
                self.join(world);
                return None;
            }
        }
        Some(self)
    }

    pub(crate) fn cancel(&self) {
        let record = &self.record;
        record.write().targeted = true;
        let was_done = self.handle.is_done();
        let answer = self.handle.cancel();
        assert!(!was_done || answer == Cancellation::TooLate, "{record:?}");
        if answer == Cancellation::Cancelled {
            let at_once = record.is_gone() && self.handle.is_cancelled();
            assert!(at_once, "a cancelled task lingers: {record:?}");
        }
    }

    pub(crate) fn join(self, world: &World) {
        check(world, &self.record, self.handle.join());
    }
}

fn check<T>(world: &World, record: &Record, result: Result<T, JoinError>) {
    let (traits, facts) = (record.traits, record.facts());
    let unrun = facts.end.is_none() && (facts.runs == 0 || traits.series.is_some());
    let ended = |why| {
        world.ledger.seen.add(Event::Unrun(why));
        unrun && !facts.refused
    };
    let agrees = match &result {
        Ok(_) => facts.end == Some(End::Completed),
        Err(JoinError::Panicked(_)) => facts.end == Some(End::Panicked),
        Err(JoinError::Discarded) => ended(Unrun::Discarded),
        Err(JoinError::Persisted) => ended(Unrun::Persisted),
        Err(JoinError::Expired) => {
            let deadline = traits.queue_deadline.or(world.plan.queue_deadline);
            let passed = |deadline: Duration| record.created.elapsed() >= deadline;
            // The pool that takes over returned tasks honours a task's own deadline too.
            deadline.is_some_and(passed)
                && unrun
                && (world.stopping.is_set() || ended(Unrun::Expired))
        }
        Err(JoinError::Cancelled) => {
            let timer = traits.delay.is_some() || traits.series.is_some();
            let by_shutdown = world.stopping.is_set() || (timer && world.pool.is_shutdown());
            unrun && (facts.targeted || facts.refused || by_shutdown)
        }
        // Only a task's wait can fail, and that says nothing of the task it waited for.
        Err(_) => return assert!(traits.depth > 0, "a plain thread's join failed"),
    };
    let said = result.as_ref().map(|_| ());
    assert!(agrees, "the handle says {said:?} of {record:?}");
    assert_eq!(facts.drops, 1, "the handle settled early: {record:?}");
    swallow(|| drop(result));
    let live_values = record.facts().live_values;
    assert_eq!(live_values, 0, "it gave another's value: {record:?}");
}

/// Tickets for any thread to pick up.
pub(crate) struct Bag<T>(Mutex<Vec<Ticket<T>>>);

impl<T> Bag<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::default())
    }

    pub(crate) fn put(&self, ticket: Ticket<T>) {
        self.0.lock().unwrap().push(ticket);
    }

    /// Favours the newest, whose task is the most likely to be in the middle of something.
    pub(crate) fn exercise_one(&self, world: &World) {
        let mut tickets = self.0.lock().unwrap();
        let Some(newest) = tickets.len().checked_sub(1) else {
            return;
        };
        let oldest = if one_in(3) { 0 } else { newest };
        let ticket = tickets.remove(fastrand::usize(oldest..=newest));
        drop(tickets);
        jitter();
        if let Some(ticket) = ticket.exercise(world) {
            self.put(ticket);
        }
    }

    pub(crate) fn cancel_if(&self, select: fn(&Record) -> bool) {
        for ticket in self.take_all() {
            if select(&ticket.record) {
                ticket.cancel();
            }
            self.put(ticket);
        }
    }

    /// For when the pool has terminated.
    pub(crate) fn redeem_all(&self, world: &World) {
        for ticket in self.take_all() {
            let settled = ticket.handle.is_done();
            assert!(settled, "a handle never settled: {:?}", ticket.record);
            ticket.join(world);
        }
    }

    fn take_all(&self) -> Vec<Ticket<T>> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
