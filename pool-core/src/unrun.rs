//! Tasks that end without running, and the shells they leave in the queue.
//!
//! A handle cancels a task by claiming it, wherever it is queued. The shell stays behind and is
//! counted as *vacant*, so it takes no room. Workers drop shells as they reach them, and the queue
//! is purged when they outnumber the live tasks three to one, which makes cancelling amortised
//! constant time.

use pool_api::host::{Claimed, Host, TaskKey};
use pool_api::{Task, TaskInfo, Unrun};

use crate::control::{Control, Locked};
use crate::pool::Pool;

impl Host for Pool {
    fn cancelled(&self, key: TaskKey, task: TaskInfo<'_>) {
        let mut control = self.lock();
        control.vacant += 1;
        control.totals.count_unrun(Unrun::Cancelled);
        let submitter = control.dismiss_cancelled_waiter(key);
        if self.hooks().is_empty() && submitter.is_none() {
            // All that one more shell can bring about is room for a waiter, or a purge.
            if !control.line.is_empty() || self.is_mostly_vacant(&control) {
                self.tend(control);
            }
            return;
        }
        self.errand(control, || {
            submitter.inspect(|submitter| submitter.wake_all());
            self.hooks().unrun(task, Unrun::Cancelled);
        });
    }
}

impl Control {
    /// Claims a task that has left the queue, or accounts for its shell.
    pub(crate) fn claim(&mut self, task: Task) -> Option<Claimed> {
        let claimed = task.claim();
        self.vacant -= isize::from(claimed.is_none());
        claimed
    }
}

impl Pool {
    pub(crate) fn is_mostly_vacant(&self, control: &Control) -> bool {
        control.vacant > 0 && 4 * control.vacancies() > 3 * self.queue().len()
    }

    /// Removes the shells, and returns whether there were any.
    pub(crate) fn purge(&self, control: &mut Control) -> bool {
        let mut shells = 0;
        self.queue()
            .sweep(&mut Task::is_vacant, &mut |_| shells += 1);
        control.vacant -= shells;
        shells > 0
    }

    /// Ends adopted tasks that are not, or no longer, in the queue.
    pub(crate) fn end_unrun(
        &self,
        mut control: Locked<'_>,
        tasks: impl IntoIterator<Item = Task>,
        why: Unrun,
    ) {
        let claimed = tasks.into_iter().filter_map(|task| control.claim(task));
        let claimed = claimed.collect();
        self.abandon(control, claimed, why);
    }

    /// Counts the tasks, tells the hooks, and settles the handles, in that order.
    pub(crate) fn abandon(&self, mut control: Locked<'_>, tasks: Vec<Claimed>, why: Unrun) {
        for _ in &tasks {
            control.totals.count_unrun(why);
        }
        self.errand(control, || {
            for task in tasks {
                self.hooks().unrun(task.info(), why);
                task.abandon(why);
            }
        });
    }
}
