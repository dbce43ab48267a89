//! The thread that moves jobs from the journal to the executor.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use pool_api::wait::{Stopped, block_on};
use pool_api::{Executor, Moment, RejectReason, Task, interrupt};

use super::session::Session;
use super::ticket::Ticket;

/// How long a finished job's report may wait while the feeder waits for room.
const REPORT_DELAY: Duration = Duration::from_millis(100);

/// Feeds `executor` until this task is interrupted or the executor is shut down.
pub(super) fn run(session: &Arc<Session>, executor: &dyn Executor) {
    let feeder = Feeder { session, executor };
    while !interrupt::is_interrupted() && feeder.round().is_continue() {}
}

struct Feeder<'a> {
    session: &'a Arc<Session>,
    executor: &'a dyn Executor,
}

impl Feeder<'_> {
    fn round(&self) -> ControlFlow<()> {
        let session = self.session;
        let changed = session.store.changes.next();
        // An executor that sheds these jobs would otherwise be handed them again without end.
        let shedding = session.take_dropped_unrun();
        let claimed = session.write_reports().and_then(|()| match shedding {
            true => Ok(None),
            false => session.claim().map(Some),
        });
        let Some((jobs, next_due)) = session.note(claimed).flatten() else {
            return self.pause();
        };
        // Each job gets its ticket first, so that all are released if the offers end early.
        let tickets = jobs.into_iter().map(|job| Ticket::new(session, job));
        for ticket in tickets.collect::<Vec<_>>() {
            self.offer(ticket.into_task())?;
        }
        let wait = next_due.min(session.options.poll_interval);
        let _ = block_on(changed, Moment::after(wait));
        Continue(())
    }

    /// Waits until the executor takes `task`. The async form waits for room whatever the policy.
    fn offer(&self, mut task: Task) -> ControlFlow<()> {
        while !interrupt::is_interrupted() {
            let mut admission = self.executor.execute_task_async(task);
            let answer = loop {
                match block_on(&mut admission, Moment::after(REPORT_DELAY)) {
                    Ok(answer) => break answer,
                    Err(Stopped::Interrupted) => return Break(()),
                    Err(Stopped::TimedOut) => self.session.note(self.session.write_reports()),
                };
            };
            match answer {
                Ok(()) => return Continue(()),
                Err(refusal) if refusal.reason() == RejectReason::ShutDown => break,
                Err(refusal) => task = refusal.into_task(),
            }
            self.session.note(self.session.write_reports());
            self.pause()?;
        }
        Break(())
    }

    fn pause(&self) -> ControlFlow<()> {
        interrupt::sleep(self.session.options.poll_interval).map_or(Break(()), Continue)
    }
}

impl Drop for Feeder<'_> {
    fn drop(&mut self) {
        self.session.feeder_left();
    }
}
