//! The journal as a rejection policy.

use std::time::Duration;

use pool_api::{Rejection, RejectionPolicy, Verdict};

use crate::Journal;
use crate::handlers::REPLAYED;
use crate::store::NewJob;

/// Stores a rejected task's payload in a [`Journal`].
///
/// It answers [`Verdict::Persisted`] once the job is on disk, so the submitter waits for one commit,
/// in `try_` forms too. Submitters that are rejected together share a commit. A task with no
/// payload, or one that cannot be written, is refused with the cause.
#[derive(Clone, Debug)]
pub struct JournalPolicy(pub(crate) Journal);

impl RejectionPolicy for JournalPolicy {
    fn decide(&self, rejection: &Rejection<'_>) -> Verdict {
        match rejection.task.payload {
            None => rejection.explain("the task has no payload for the journal to store"),
            Some(payload) if payload.kind == REPLAYED => {
                rejection.explain("the job is being replayed, and stays in its journal");
            }
            Some(payload) => {
                let job = NewJob::new(payload, rejection.task, Duration::ZERO);
                match self.0.store.append([job]) {
                    Ok(()) => return Verdict::Persisted,
                    Err(error) => rejection.explain(error),
                }
            }
        }
        Verdict::Refuse
    }
}
