//! One claimed job, on its way through a pool.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use pool_api::Task;

use super::session::Session;
use crate::handlers::{Failure, REPLAYED};
use crate::store::claims::{self, ClaimedJob, Report};

/// Reports to its session exactly once, when it is dropped.
pub(super) struct Ticket {
    session: Arc<Session>,
    job: ClaimedJob,
    report: Report,
}

impl Ticket {
    pub(super) fn new(session: &Arc<Session>, job: ClaimedJob) -> Self {
        Self {
            session: Arc::clone(session),
            job,
            report: Report::Unrun,
        }
    }

    /// The task's payload is a marker and not the job, so nothing can store the job again.
    pub(super) fn into_task(mut self) -> Task {
        let (name, priority) = (self.job.name.take(), self.job.priority);
        let task = Task::fallible(move || self.run());
        let task = name.into_iter().fold(task, Task::named);
        task.priority(priority).payload(REPLAYED, Vec::new())
    }

    fn run(mut self) -> Result<(), String> {
        let (session, job) = (Arc::clone(&self.session), &self.job);
        let attempts = job.attempts.saturating_add(1);
        // A job that kills its process cannot report. So once a process has died holding a job, the
        // job's runs are counted before they start; other jobs are spared that extra commit.
        if job.orphaned {
            if job.attempts >= session.options.max_attempts {
                let error = "the process died while the job ran".into();
                return self.fail(job.attempts, Failure::Unusable(error));
            }
            let count = |db: &_| claims::presume_fatal(db, job.id, attempts);
            let counted = session.store.transact(count);
            counted.map_err(|error| error.to_string())?;
        }
        match panic::catch_unwind(AssertUnwindSafe(|| {
            session.handlers.run(&job.kind, &job.payload)
        })) {
            Ok(Ok(())) => {
                self.report = Report::Succeeded;
                Ok(())
            }
            Ok(Err(failure)) => self.fail(attempts, failure),
            Err(panic) => {
                let literal = panic.downcast_ref::<&str>().copied();
                let formatted = panic.downcast_ref::<String>().map(String::as_str);
                let message = literal.or(formatted).unwrap_or("(not a string)");
                let _ = self.fail(attempts, Failure::Handler(format!("panicked: {message}")));
                drop(self);
                panic::resume_unwind(panic)
            }
        }
    }

    /// Returns the error for the pool's hooks and log.
    fn fail(&mut self, attempts: u32, failure: Failure) -> Result<(), String> {
        let (error, retry_in) = match failure {
            Failure::Handler(error) => (error, self.session.options.retry_in(attempts)),
            Failure::Unusable(error) => (error, None),
        };
        let fate = retry_in.map_or("is set aside", |_| "will be retried");
        let message = format!("journaled job {} {fate}: {error}", self.job.id);
        self.report = Report::Failed {
            attempts,
            error,
            retry_in,
        };
        Err(message)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let report = mem::replace(&mut self.report, Report::Unrun);
        self.session.report(self.job.id, report);
    }
}
