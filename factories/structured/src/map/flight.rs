//! A batch as the consumer sees it: the tasks that work on it, and how far it has been read.

use std::sync::Arc;

use pool_api::{Executor, Rejected, TaskHandle, Unrun};

use super::batch::{Batch, Finished, Leftovers, Outcome, SharedJob};
use crate::waiting::{either, unrun};

pub(super) struct Flight<I, T> {
    batch: Arc<Batch<I, T>>,
    /// The unjoined tasks.
    tasks: Vec<TaskHandle<()>>,
    /// The outcome of every item left, once the batch's last task has ended without running.
    fate: Option<Unrun>,
    /// How many items' outcomes the consumer has.
    taken: usize,
}

impl<I, T> Flight<I, T> {
    pub(super) fn new(batch: Batch<I, T>) -> Self {
        Self {
            batch: Arc::new(batch),
            tasks: Vec::new(),
            fate: None,
            taken: 0,
        }
    }

    pub(super) fn tasks(&self) -> &[TaskHandle<()>] {
        &self.tasks
    }

    pub(super) fn into_tasks(self) -> Vec<TaskHandle<()>> {
        self.tasks
    }

    /// The outcomes of the next items, as far as they have one.
    pub(super) fn take(&mut self) -> Finished<T> {
        let mut finished = self.batch.take_from(self.taken);
        if let Some(why) = self.fate.filter(|_| finished.is_empty()) {
            finished.push(Some(Outcome::Unrun(why)));
        }
        self.taken += finished.len();
        Leftovers(finished.into_iter())
    }

    /// Whether [`take`](Self::take) would find something.
    pub(super) fn is_ready(&self) -> bool {
        self.fate.is_some() || self.batch.is_finished(self.taken)
    }

    /// Whether the batch is new or was refused, or its task was interrupted with items left.
    pub(super) fn is_unsent(&self) -> bool {
        self.tasks.is_empty() && self.fate.is_none() && self.batch.unclaimed() > 0
    }

    pub(super) fn is_spent(&self) -> bool {
        self.taken == self.batch.len()
    }

    /// Whether another task could work on the batch beside its present ones.
    pub(super) fn has_spare_items(&self) -> bool {
        self.batch.len() > 1 && self.batch.unclaimed() > 0
    }

    pub(super) fn has_started(&self) -> bool {
        self.batch.unclaimed() < self.batch.len()
    }

    /// Joins the tasks that are done.
    pub(super) fn reap(&mut self) {
        let done = self.tasks.extract_if(.., |task| task.is_done());
        let lost = done.filter_map(|task| unrun(&task.join().err()?)).last();
        if lost.is_some() && self.tasks.is_empty() {
            self.fate = lost;
        }
    }

    /// Resolves when the next item is finished or the oldest task is done.
    pub(super) async fn progress(&self) {
        if let Some(oldest) = self.tasks.first() {
            either(self.batch.finished(self.taken), oldest.settled()).await;
        }
    }
}

impl<I: Send + 'static, T: Send + 'static> Flight<I, T> {
    /// Gives the batch a task, subject to the executor's policy.
    pub(super) fn send(
        &mut self,
        executor: &(impl Executor + ?Sized),
        job: &SharedJob<I, T>,
    ) -> Result<(), Rejected> {
        let (task, handle) = self.batch.task(job);
        let sent = executor.execute_task(task);
        match sent {
            Ok(()) => self.tasks.push(handle),
            Err(_) => _ = handle.cancel(),
        }
        sent
    }

    /// Gives the batch one more task, if the executor has room for it.
    pub(super) fn reinforce(&mut self, executor: &(impl Executor + ?Sized), job: &SharedJob<I, T>) {
        let (task, handle) = self.batch.task(job);
        if executor.try_execute_task(task).is_ok() {
            self.tasks.push(handle);
        }
    }
}
