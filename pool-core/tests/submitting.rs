//! What must not depend on which way a task takes to the queue, or on how a worker ends.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use pool_api::host::WorkerRole;
use pool_api::{Executor, ExecutorExt, ExecutorService, Lane, PushError, Queue, Task, ThreadSpec};
use pool_core::{CurrentPool, ThreadPoolExecutor};
use pool_queue_linked::LinkedQueue;

const PATIENCE: Duration = Duration::from_secs(60);

/// A FIFO that is also its own lane, which goes over the bound.
#[derive(Clone)]
struct Laned {
    fifo: Arc<LinkedQueue<Task>>,
    pop_panics: bool,
}

impl Laned {
    fn bounded(capacity: usize) -> Self {
        Self {
            fifo: Arc::new(LinkedQueue::bounded(capacity).unwrap()),
            pop_panics: false,
        }
    }
}

impl Queue<Task> for Laned {
    fn push_with_slack(&self, task: Task, slack: usize) -> Result<(), PushError<Task>> {
        self.fifo.push_with_slack(task, slack)
    }
    fn pop(&self) -> Option<Task> {
        self.fifo.pop()
    }
    fn len(&self) -> usize {
        self.fifo.len()
    }
    fn capacity(&self) -> Option<usize> {
        self.fifo.capacity()
    }
    fn close(&self) {
        self.fifo.close();
    }
    fn reopen(&self) {
        self.fifo.reopen();
    }
    fn extract(&self, select: &mut dyn FnMut(&Task) -> bool) -> Vec<Task> {
        self.fifo.extract(select)
    }
    fn lane(&self) -> Option<Box<dyn Lane<Task>>> {
        Some(Box::new(self.clone()))
    }
}

impl Lane<Task> for Laned {
    fn push(&self, task: Task) -> Result<(), PushError<Task>> {
        self.fifo.push_with_slack(task, usize::MAX)
    }
    fn pop(&self) -> Option<Task> {
        if self.pop_panics {
            resume_unwind(Box::new("a faulty lane"));
        }
        self.fifo.pop()
    }
    fn pop_if(&self, _: &dyn Fn(&Task) -> bool) -> Option<Task> {
        None
    }
}

fn one_worker(queue: impl Queue<Task> + 'static) -> ThreadPoolExecutor {
    let builder = ThreadPoolExecutor::builder(queue);
    builder.threads(1).build().unwrap()
}

/// Submits as the task of another executor would, which runs inside a worker's task and has set the
/// worker's role aside. Returns how many were refused.
fn refusals_without_the_role() -> usize {
    let role = WorkerRole::replace(None);
    let tasks = (0..256).flat_map(|_| [Task::new(|| {}), Task::new(|| {}).named("screened")]);
    let submitted = tasks.map(|task| CurrentPool.try_execute_task(task));
    let refusals = submitted.filter(Result::is_err).count();
    WorkerRole::replace(role);
    refusals
}

#[test]
fn the_current_pool_uses_the_workers_lane_whatever_the_threads_role() {
    let pool = one_worker(Laned::bounded(1));
    let refusals = pool.submit(refusals_without_the_role).unwrap();
    assert_eq!(refusals.join().unwrap(), 0);
}

#[test]
fn the_current_pool_accepts_while_closing_whatever_the_threads_role() {
    let pool = one_worker(LinkedQueue::unbounded());
    let spawner = pool.spawner();
    let once_closing = move || {
        while !spawner.is_shutdown() {
            thread::yield_now();
        }
        refusals_without_the_role()
    };
    let refusals = pool.submit(once_closing).unwrap();
    pool.close();
    assert_eq!(refusals.join().unwrap(), 0);
}

/// How many of 1,280 tasks are sampled, once the pool has found its tasks to be short.
fn samples_of(task: fn() -> Task) -> u64 {
    const TASKS: u64 = 1280;
    let round = |_| {
        let pool = one_worker(LinkedQueue::unbounded());
        (0..64).for_each(|_| pool.execute(|| {}).unwrap());
        // The pool learns nothing while its only worker is held.
        let ((started, has_started), (release, released)) = (mpsc::channel(), mpsc::channel());
        let hold = move || started.send(()).map(|()| released.recv());
        let _held = pool.submit(hold).unwrap();
        has_started.recv().unwrap();
        let before = pool.stats().queue_wait.samples;
        (0..TASKS).for_each(|_| pool.execute_task(task()).unwrap());
        release.send(()).unwrap();
        assert!(pool.await_idle(PATIENCE));
        pool.stats().queue_wait.samples - before
    };
    // A worker that is preempted makes a task look slow, and then every one is timed.
    let samples = (0..100).map(round).find(|&samples| samples < TASKS);
    samples.expect("the pool backs off")
}

#[test]
fn one_short_task_in_128_is_sampled_whatever_its_attributes() {
    let plain = samples_of(|| Task::new(|| {}));
    let named = samples_of(|| Task::new(|| {}).named("screened"));
    // The task that holds the worker may be one more.
    assert!(
        matches!((plain, named), (10..=11, 10..=11)),
        "{plain}, {named}"
    );
}

#[test]
fn a_worker_that_unwinds_drops_its_lane_and_is_no_longer_current() {
    let queue = Laned {
        pop_panics: true,
        ..Laned::bounded(1)
    };
    let fifo = Arc::downgrade(&queue.fifo);
    let (report, reported) = mpsc::channel();
    let factory = move |spec: ThreadSpec, body: Box<dyn FnOnce() + Send>| {
        let report = report.clone();
        spec.builder().spawn(move || {
            let unwound = catch_unwind(AssertUnwindSafe(body)).is_err();
            _ = report.send((unwound, CurrentPool.spawner().is_some()));
        })
    };
    let builder = ThreadPoolExecutor::builder(queue).threads(1).daemon(true);
    let pool = builder.thread_factory(factory).build().unwrap();
    pool.execute(|| {}).unwrap();
    let (unwound, is_current) = reported.recv_timeout(PATIENCE).unwrap();
    assert!(unwound);
    assert!(!is_current);
    assert_eq!(fifo.strong_count(), 1, "only the queue is left");
}
