use std::panic::resume_unwind;
use std::sync::mpsc::channel;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use pool_api::{Executor, ExecutorService, Rejected, Task, interrupt};
use pool_core::ThreadPoolExecutor;
use pool_queue_linked::LinkedQueue;

pub(crate) const WATCHDOG: Duration = Duration::from_secs(60);

pub(crate) type Pool = Arc<ThreadPoolExecutor>;

pub(crate) fn fixed(threads: usize) -> Pool {
    let builder = ThreadPoolExecutor::builder(LinkedQueue::unbounded());
    Arc::new(builder.threads(threads).build().unwrap())
}

/// A paused pool that takes `capacity` tasks, and gives the rest to `policy`.
pub(crate) fn holding(capacity: usize, policy: impl pool_api::RejectionPolicy) -> Pool {
    let builder = ThreadPoolExecutor::builder(LinkedQueue::bounded(capacity).unwrap());
    let pool = builder.threads(1).policy(policy).build().unwrap();
    pool.pause();
    Arc::new(pool)
}

/// Starts `test` on a thread. The result waits for its value, and fails if it is stuck.
pub(crate) fn background<T: Send + 'static>(
    test: impl FnOnce() -> T + Send + 'static,
) -> impl FnOnce() -> T {
    let (alive, ended) = channel::<()>();
    let thread = thread::spawn(move || {
        let _alive = alive;
        test()
    });
    move || {
        let ended = ended.recv_timeout(WATCHDOG).unwrap_err();
        assert_eq!(
            ended,
            std::sync::mpsc::RecvTimeoutError::Disconnected,
            "stuck"
        );
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}

pub(crate) fn watched<T: Send + 'static>(test: impl FnOnce() -> T + Send + 'static) -> T {
    background(test)()
}

/// Runs `test` as a task of `pool`.
pub(crate) fn inside<T: Send + 'static>(
    pool: &Pool,
    test: impl FnOnce(&ThreadPoolExecutor) -> T + Send + 'static,
) -> T {
    let own = pool.clone();
    let (task, handle) = Task::with_handle(move || test(&own));
    pool.execute_task(task).unwrap();
    handle.join_timeout(WATCHDOG).expect("stuck").unwrap()
}

pub(crate) fn await_queued(pool: &Pool, tasks: usize) {
    let started = Instant::now();
    while pool.stats().queued < tasks {
        assert!(started.elapsed() < WATCHDOG, "the tasks never came");
        thread::yield_now();
    }
}

pub(crate) fn until_interrupted() {
    interrupt::sleep(WATCHDOG).expect_err("no interrupt came");
}

#[derive(Clone, Default)]
pub(crate) struct Latch(Arc<(Mutex<bool>, Condvar)>);

impl Latch {
    pub(crate) fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }

    pub(crate) fn wait(&self) {
        let (open, changed) = &*self.0;
        let waited = changed.wait_timeout_while(open.lock().unwrap(), WATCHDOG, |open| !*open);
        assert!(*waited.unwrap().0, "the latch never opened");
    }
}

pub(crate) struct OnDrop<F: FnMut()>(pub(crate) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// An executor that does whatever a test says with each task.
pub(crate) struct Custom<F>(pub(crate) F);

impl<F: Fn(Task) + Send + Sync> Executor for Custom<F> {
    fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        self.0(task);
        Ok(())
    }
}
