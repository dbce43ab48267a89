//! Ways to see what became of a task, a hook, a thread or a log record.

use std::io;
use std::sync::Mutex;

use pool_executors::{
    Carried, Hooks, RunReport, TaskInfo, ThreadFactory, ThreadSpec, Unrun, WorkerReport,
};

use super::*;

/// Runs a closure when it is dropped.
pub(crate) struct OnDrop<F: FnMut()>(pub(crate) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// A task that does nothing but own `value`.
pub(crate) fn owning(value: impl Send + 'static) -> impl FnOnce() + Send + 'static {
    move || drop(value)
}

/// Counts how often its tasks are run, and how often their captures are dropped.
#[derive(Clone, Default)]
pub(crate) struct Probe(Arc<(AtomicUsize, AtomicUsize)>);

impl Probe {
    pub(crate) fn task(&self) -> impl Fn() + Send + Sync + use<> {
        let (runs, drops) = (self.0.clone(), self.0.clone());
        let capture = OnDrop(move || _ = drops.1.fetch_add(1, SeqCst));
        move || {
            let _ = &capture;
            runs.0.fetch_add(1, SeqCst);
        }
    }

    pub(crate) fn runs(&self) -> usize {
        self.0.0.load(SeqCst)
    }

    pub(crate) fn runs_and_drops(&self) -> (usize, usize) {
        (self.runs(), self.0.1.load(SeqCst))
    }
}

/// Values in the order that any threads recorded them.
pub(crate) struct Trace<T>(Arc<Mutex<Vec<T>>>);

impl<T> Default for Trace<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Trace<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone> Trace<T> {
    pub(crate) fn push(&self, value: T) {
        self.0.lock().unwrap().push(value);
    }

    /// A closure that records `value`.
    pub(crate) fn task(&self, value: T) -> impl FnOnce() + use<T> {
        let trace = self.clone();
        move || trace.push(value)
    }

    pub(crate) fn get(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }
}

impl Trace<String> {
    /// Hooks that record each event here.
    pub(crate) fn hooks(&self) -> impl Hooks + use<> {
        let trace = self.clone();
        EachEvent(move |event| trace.push(event))
    }

    pub(crate) fn starting_with(&self, prefix: &str) -> Vec<String> {
        let mut events = self.get();
        events.retain(|event| event.starts_with(prefix));
        events
    }
}

/// Hooks that describe every event to one closure.
pub(crate) struct EachEvent<F: Fn(String)>(pub(crate) F);

fn name(task: TaskInfo<'_>) -> &str {
    task.name.unwrap_or("_")
}

impl<F: Fn(String) + Send + Sync + 'static> Hooks for EachEvent<F> {
    fn thread_started(&self) {
        self.0(format!("started {}", thread_name()));
    }
    fn thread_stopping(&self) {
        self.0(format!("stopping {}", thread_name()));
    }
    fn capture(&self, task: TaskInfo<'_>) -> Carried {
        self.0(format!("capture {}", name(task)));
        None
    }
    fn task_accepted(&self, task: TaskInfo<'_>) {
        self.0(format!("accepted {}", name(task)));
    }
    fn task_refused(&self, task: TaskInfo<'_>, reason: RejectReason) {
        self.0(format!("refused {} {reason:?}", name(task)));
    }
    fn task_unrun(&self, task: TaskInfo<'_>, why: Unrun) {
        self.0(format!("unrun {} {why:?}", name(task)));
    }
    fn before_task(&self, task: TaskInfo<'_>, _: &mut Carried) {
        self.0(format!("before {} on {}", name(task), thread_name()));
    }
    fn after_task(&self, task: TaskInfo<'_>, run: &RunReport<'_>, _: &mut Carried) {
        self.0(format!("after {} {:?}", name(task), run.outcome));
    }
    fn task_stuck(&self, worker: &WorkerReport) {
        self.0(format!("stuck {worker}"));
    }
    fn terminated(&self) {
        self.0("terminated".to_owned());
    }
}

/// A thread factory that first asks `permit`, which may block, fail or panic.
pub(crate) fn factory(
    permit: impl Fn(&ThreadSpec) -> io::Result<()> + Send + Sync + 'static,
) -> impl ThreadFactory {
    move |spec: ThreadSpec, body: Box<dyn FnOnce() + Send>| {
        permit(&spec)?;
        spec.builder().spawn(body)
    }
}

/// The process's log, from the first call on. Tests share it, so each looks for words of its own.
pub(crate) struct Logs(Trace<String>);

impl Logs {
    pub(crate) fn capture() -> &'static Self {
        static LOGS: OnceLock<&Logs> = OnceLock::new();
        LOGS.get_or_init(|| {
            let logs = Box::leak(Box::new(Logs(Trace::default())));
            log::set_logger(logs).unwrap();
            log::set_max_level(log::LevelFilter::Warn);
            logs
        })
    }

    pub(crate) fn count(&self, words: &str) -> usize {
        let lines = self.0.0.lock().unwrap();
        lines.iter().filter(|line| line.contains(words)).count()
    }
}

impl log::Log for Logs {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }
    fn log(&self, record: &log::Record<'_>) {
        self.0.push(record.args().to_string());
    }
    fn flush(&self) {}
}

/// Submits a task that has a handle and the attributes that `dress` gives it.
pub(crate) fn submit_as<T: Send + 'static>(
    pool: &impl Executor,
    dress: impl FnOnce(Task) -> Task,
    work: impl FnOnce() -> T + Send + 'static,
) -> TaskHandle<T> {
    let (task, handle) = Task::with_handle(work);
    pool.execute_task(dress(task)).unwrap();
    handle
}
