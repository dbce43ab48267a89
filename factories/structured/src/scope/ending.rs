//! What the caller does once the body has returned: wait for every task, and help if it can.

use std::pin::pin;

use pool_api::host::WorkerRole;
use pool_api::wait::Help;
use pool_api::{JoinError, interrupt};

use super::entry::Entry;
use super::ledger::{Backlog, Ledger};
use crate::waiting::{Ticket, cancel_all, offer};

/// How many tasks a caller that cannot help sleeps through. Waking for each would take a core from
/// the workers, and sleeping through all would leave the clearing up until they are idle.
const STRETCH: usize = 2048;

/// Returns once every task of the ledger is done and has been joined.
pub(super) fn finish(ledger: &Ledger) {
    let mut ending = Ending {
        ledger,
        held: Backlog::default(),
    };
    let mut pending = Vec::new();
    loop {
        pending.append(&mut ledger.take());
        if !pending.is_empty() {
            ending.attend(&mut pending);
            continue;
        }
        // No task is left to join these. Dropping their values may start new tasks, though.
        let unclaimed = ending.held.take();
        if unclaimed.is_empty() {
            return;
        }
        unclaimed.into_iter().for_each(|entry| ledger.reap(entry));
    }
}

struct Ending<'a> {
    ledger: &'a Ledger,
    /// Tasks that are done, but whose handle an unfinished task may hold.
    held: Backlog,
}

impl Ending<'_> {
    /// Helps or sleeps, and removes the tasks that are then done.
    fn attend(&mut self, pending: &mut Vec<Entry>) {
        let waited = if self.ledger.is_stopped() {
            cancel_all(pending.iter());
            interrupt::shielded(|| self.sleep(pending, Help::NotNeeded))
        } else {
            self.help_or_sleep(pending)
        };
        if let Err(error) = waited {
            self.ledger.note_error(error.into());
            self.ledger.stop();
        }
        let done = pending.extract_if(.., |entry| entry.is_done());
        done.for_each(|entry| self.retire(entry));
    }

    fn help_or_sleep(&mut self, pending: &mut Vec<Entry>) -> Result<(), JoinError> {
        if WorkerRole::current().is_none() {
            return self.sit_out(pending);
        }
        let mut greatest = Help::NotNeeded;
        for entry in &*pending {
            let answer = offer(entry)?;
            greatest = greatest.max(answer);
            // That is about this worker or its pool, so the other tasks would get the same.
            if matches!(answer, Help::Later(_)) {
                break;
            }
        }
        match greatest {
            Help::Ran => Ok(()),
            Help::NotNeeded => self.sit_out(pending),
            answer => self.sleep(pending, answer),
        }
    }

    /// Sleeps until the last unfinished task is done, or a new one arrives.
    fn sleep(&self, pending: &[Entry], answer: Help) -> Result<(), JoinError> {
        let last = pending.iter().rfind(|entry| !entry.is_done());
        let arrival = pin!(self.ledger.arrival());
        let slept = last.and_then(|entry| entry.with(|task| task.sleep_once(arrival, answer)));
        slept.unwrap_or(Ok(()))
    }

    /// Waits for all of `pending`, oldest stretch first.
    fn sit_out(&mut self, pending: &mut Vec<Entry>) -> Result<(), JoinError> {
        pending.reverse();
        while !pending.is_empty() {
            let start = pending.len().saturating_sub(STRETCH);
            for entry in &pending[start..] {
                entry.with(|task| task.wait_until_done()).transpose()?;
            }
            let done = pending.drain(start..).rev();
            done.for_each(|entry| self.retire(entry));
        }
        Ok(())
    }

    #[inline]
    fn retire(&mut self, entry: Entry) {
        if entry.is_spent() {
            self.ledger.reap(entry);
        } else {
            self.held.push(entry);
            let spent = self.held.shed();
            spent.into_iter().for_each(|entry| self.ledger.reap(entry));
        }
    }
}
