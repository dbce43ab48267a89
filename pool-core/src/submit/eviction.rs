//! Making room for a task by discarding another.

use pool_api::{Eviction, RejectReason, Unrun};

use super::admission::TurnedAway;
use super::rejection::Then;
use crate::pool::Pool;

impl Pool {
    /// Evicts and pushes in one step, so that the victim is not dropped for another submitter.
    pub(super) fn evict_for(&self, turned: TurnedAway) -> Then {
        let mut control = self.lock();
        if !control.accepts(self.is_own_worker()) {
            return Then::Retry(turned.task);
        }
        // Room may have come while the policy was deciding.
        let task = match self.push_into_room(&mut control, turned.task) {
            Ok(()) => {
                self.tend(control);
                return Then::Done(Ok(()));
            }
            Err(full) => full.into_inner(),
        };
        // One out, one in, even if the queue is above a bound that has been lowered.
        let capacity = control.settings.capacity.unwrap_or(usize::MAX);
        let excess = self.queue().len().saturating_sub(capacity);
        let was_full = turned.reason == RejectReason::Saturated && capacity > 0;
        let victim = loop {
            match self.queue().evict(&task) {
                Eviction::Evicted(victim) => match control.claim(victim) {
                    Some(victim) => break victim,
                    None => continue,
                },
                Eviction::Newcomer => {
                    self.end_unrun(control, [task], Unrun::Discarded);
                    return Then::Done(Ok(()));
                }
                // Workers have emptied the queue since the push failed.
                Eviction::Nothing if was_full && self.queue().is_empty() => {
                    return Then::Retry(task);
                }
                Eviction::Nothing => {
                    drop(control);
                    return Then::Done(self.refuse(TurnedAway { task, ..turned }));
                }
            }
        };
        let pushed = self
            .queue()
            .push_with_slack(task, control.slack().max(excess));
        self.abandon(control, vec![victim], Unrun::Discarded);
        pushed.map_or_else(
            |full| Then::Retry(full.into_inner()),
            |()| Then::Done(Ok(())),
        )
    }
}
