//! What the caller does once the body has returned: wait for every task, and help if it can.

use std::mem;
use std::pin::pin;

use pool_api::host::WorkerRole;
use pool_api::wait::Help;
use pool_api::{JoinError, interrupt};

use super::backlog::Backlog;
use super::entry::Entry;
use super::ledger::Ledger;
use crate::waiting::{Ticket, cancel_all, offer};

/// How many tasks a caller that cannot help waits for, and then clears up, at a time.
const STRETCH: usize = 1024;

/// Returns once every task, `pending` or in the ledger, is done and has been joined.
pub(super) fn finish(ledger: &Ledger, mut pending: Vec<Entry>) {
    let mut ending = Ending {
        ledger,
        held: Backlog::default(),
    };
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
        ledger.reap_all(unclaimed);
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
        match offer_each(pending)? {
            Help::Ran => Ok(()),
            Help::NotNeeded => self.stand_by(pending),
            answer => self.sleep(pending, answer),
        }
    }

    /// Waits for `pending`, none of which is in this worker's pool. An executor may spread its tasks
    /// over pools, so each new one is offered help. It returns early only if one is in this pool,
    /// or once the list has doubled, since going over the list for each would take quadratic time.
    fn stand_by(&self, pending: &mut Vec<Entry>) -> Result<(), JoinError> {
        let awaited = pending.len();
        for last in (0..awaited).rev() {
            while !pending[last].is_done() {
                let arrival = pin!(self.ledger.arrival());
                let waited = pending[last].with(|task| task.wait_or(arrival));
                waited.transpose()?;
                let known = pending.len();
                pending.append(&mut self.ledger.take());
                let has_doubled = pending.len() > 2 * awaited;
                if has_doubled || offer_each(&pending[known..])? != Help::NotNeeded {
                    return Ok(());
                }
            }
        }
        Ok(())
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
        let mut left = mem::take(pending).into_iter();
        while left.len() > 0 {
            if let Err(error) = wait_for_stretch(left.as_slice()) {
                pending.extend(left);
                return Err(error);
            }
            for entry in left.by_ref().take(STRETCH) {
                self.retire(entry);
            }
        }
        Ok(())
    }

    /// For a task that is done.
    #[inline(always)]
    fn retire(&mut self, entry: Entry) {
        if !entry.is_held() {
            self.ledger.reap(entry);
        } else if self.held.push(entry) {
            self.ledger.reap_all(self.held.shed());
        }
    }
}

/// Offers to run `entries` on this worker, and returns the greatest answer.
#[inline]
fn offer_each(entries: &[Entry]) -> Result<Help, JoinError> {
    let mut greatest = Help::NotNeeded;
    for entry in entries {
        let answer = offer(entry)?;
        greatest = greatest.max(answer);
        // That is about this worker or its pool, so the other tasks would get the same.
        if matches!(answer, Help::Later(_)) {
            break;
        }
    }
    Ok(greatest)
}

/// Waits for the first [`STRETCH`] of `entries`. If that means sleeping, it sleeps through half of
/// them all: waking often would take a core from the workers, and sleeping through all would leave
/// the clearing up until they are idle.
fn wait_for_stretch(entries: &[Entry]) -> Result<(), JoinError> {
    let stretch = &entries[..entries.len().min(STRETCH)];
    let middle = entries
        .get(entries.len() / 2)
        .filter(|_| entries.len() > 2 * STRETCH && !entries[STRETCH - 1].is_done());
    for entry in middle.into_iter().chain(stretch.iter().rev()) {
        entry.with(|task| task.wait_until_done()).transpose()?;
    }
    Ok(())
}
