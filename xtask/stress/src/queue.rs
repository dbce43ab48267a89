//! The six queues, and a wrapper that widens the races around them.

use pool_executors::queues::{
    ArrayQueue, DelayQueue, LinkedQueue, PriorityQueue, SynchronousQueue, WorkStealingQueue,
};
use pool_executors::{
    Abilities, Builder, CapacityError, Eviction, Lane, Next, PackedTask, PushError, Queue, Task,
    ThreadPoolExecutor,
};

use crate::chance::{jitter, one_in, pick};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum QueueKind {
    Synchronous,
    Linked,
    Array,
    Priority,
    Delay,
    WorkStealing,
}

impl QueueKind {
    pub(crate) fn random() -> Self {
        use QueueKind::{Array, Delay, Linked, Priority, Synchronous, WorkStealing};
        pick([Synchronous, Linked, Array, Priority, Delay, WorkStealing])
    }

    pub(crate) fn random_capacity(self) -> Option<usize> {
        let bound = pick([1, 1, 2, 3, 8, 70]);
        match self {
            Self::Synchronous => Some(0),
            Self::Array => Some(bound),
            Self::Delay => None,
            _ => (!one_in(3)).then_some(bound),
        }
    }

    pub(crate) fn builder(
        self,
        capacity: Option<usize>,
        lags: bool,
    ) -> Result<Builder, CapacityError> {
        Ok(match (self, capacity) {
            (Self::Synchronous, _) => over(SynchronousQueue::new(), lags),
            (Self::Delay, _) => over(DelayQueue::packed::<PackedTask>(), lags),
            (Self::Array, n) => over(ArrayQueue::new(n.unwrap_or(0))?, lags),
            (Self::Linked, None) => over(LinkedQueue::unbounded(), lags),
            (Self::Linked, Some(n)) => over(LinkedQueue::bounded(n)?, lags),
            (Self::Priority, None) => over(PriorityQueue::unbounded(), lags),
            (Self::Priority, Some(n)) => over(PriorityQueue::bounded(n)?, lags),
            (Self::WorkStealing, None) => over(WorkStealingQueue::new(), lags),
            (Self::WorkStealing, Some(n)) => over(WorkStealingQueue::bounded(n)?, lags),
        })
    }
}

fn over(queue: impl Queue<Task> + 'static, lags: bool) -> Builder {
    match lags {
        true => ThreadPoolExecutor::builder(Lagging(queue)),
        false => ThreadPoolExecutor::builder(queue),
    }
}

/// Loses time before and after each call, as a preempted thread would.
///
/// A pool's races lie between a look at the queue and what it does next. Left alone they are a few
/// nanoseconds wide, and a run of minutes may never fall into one.
struct Lagging<Q>(Q);

fn lag<R>(call: impl FnOnce() -> R) -> R {
    let sometimes = || one_in(4).then(jitter);
    sometimes();
    let result = call();
    sometimes();
    result
}

impl<Q: Queue<Task>> Queue<Task> for Lagging<Q> {
    fn push_with_slack(&self, task: Task, slack: usize) -> Result<(), PushError<Task>> {
        lag(|| self.0.push_with_slack(task, slack))
    }

    fn pop(&self) -> Option<Task> {
        lag(|| self.0.pop())
    }

    fn len(&self) -> usize {
        lag(|| self.0.len())
    }

    fn is_empty(&self) -> bool {
        lag(|| self.0.is_empty())
    }

    fn next(&self) -> Next {
        lag(|| self.0.next())
    }

    fn close(&self) {
        lag(|| self.0.close());
    }

    fn reopen(&self) {
        lag(|| self.0.reopen());
    }

    fn extract(&self, select: &mut dyn FnMut(&Task) -> bool) -> Vec<Task> {
        lag(|| self.0.extract(select))
    }

    fn drain(&self) -> Vec<Task> {
        lag(|| self.0.drain())
    }

    fn evict(&self, newcomer: &Task) -> Eviction<Task> {
        lag(|| self.0.evict(newcomer))
    }

    fn capacity(&self) -> Option<usize> {
        self.0.capacity()
    }

    fn set_capacity(&self, capacity: Option<usize>) -> Result<(), CapacityError> {
        lag(|| self.0.set_capacity(capacity))
    }

    fn abilities(&self) -> Abilities {
        self.0.abilities()
    }

    fn lane(&self) -> Option<Box<dyn Lane<Task>>> {
        Some(Box::new(Lagging(self.0.lane()?)))
    }
}

impl Lane<Task> for Lagging<Box<dyn Lane<Task>>> {
    fn push(&self, task: Task) -> Result<(), PushError<Task>> {
        lag(|| self.0.push(task))
    }

    fn pop(&self) -> Option<Task> {
        lag(|| self.0.pop())
    }

    fn pop_if(&self, wanted: &dyn Fn(&Task) -> bool) -> Option<Task> {
        lag(|| self.0.pop_if(wanted))
    }
}
