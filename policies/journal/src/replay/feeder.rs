//! The thread that moves jobs from the journal to the executor.

use std::future::poll_fn;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use pool_api::wait::block_on;
use pool_api::{Executor, Moment, RejectReason, Rejected, Task, interrupt};

use super::session::Session;
use super::ticket::Ticket;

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

    /// Waits until the executor takes `task`.
    fn offer(&self, mut task: Task) -> ControlFlow<()> {
        loop {
            match self.admit(task)? {
                Ok(()) => return Continue(()),
                Err(refusal) if refusal.reason() == RejectReason::ShutDown => return Break(()),
                Err(refusal) => task = refusal.into_task(),
            }
            self.pause()?;
        }
    }

    /// Waits for room, as the async form does whatever the policy, and writes reports meanwhile.
    fn admit(&self, task: Task) -> ControlFlow<(), Result<(), Rejected>> {
        let mut admission = self.executor.execute_task_async(task);
        while !interrupt::is_interrupted() {
            let mut changed = pin!(self.session.store.changes.next());
            let reports_due = self.session.write_reports_if_due();
            let either = poll_fn(|context| match admission.as_mut().poll(context) {
                Poll::Ready(answer) => Poll::Ready(Some(answer)),
                Poll::Pending => changed.as_mut().poll(context).map(|()| None),
            });
            if let Ok(Some(answer)) = block_on(either, reports_due) {
                return Continue(answer);
            }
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
