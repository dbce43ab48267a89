//! What the tests share.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use pool_api::{Executor, ExecutorExt, Rejected, RejectionPolicy, Task};
use pool_core::ThreadPoolExecutor;
use pool_policy_journal::{Handlers, JobKind, Journal, ReplayOptions};
use pool_queue_linked::LinkedQueue;
use tempfile::TempDir;

pub(crate) const WATCHDOG: Duration = Duration::from_secs(120);

/// A journal in a folder of its own.
pub(crate) fn journal() -> (TempDir, Journal) {
    let folder = tempfile::tempdir().unwrap();
    let journal = Journal::open(folder.path().join("jobs.db")).unwrap();
    (folder, journal)
}

pub(crate) fn pool(
    threads: usize,
    capacity: usize,
    policy: impl RejectionPolicy,
) -> ThreadPoolExecutor {
    let builder = ThreadPoolExecutor::builder(LinkedQueue::bounded(capacity).unwrap());
    builder.threads(threads).policy(policy).build().unwrap()
}

/// A pool that sends every task to its journal until it is resumed.
pub(crate) fn full_pool(journal: &Journal) -> ThreadPoolExecutor {
    let pool = pool(1, 1, journal.policy());
    pool.pause();
    pool.execute(|| {}).unwrap();
    pool
}

/// Runs each task on the replay's own thread.
pub(crate) struct Inline;

impl Executor for Inline {
    fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        task.run();
        Ok(())
    }
}

/// The kind "number", whose handler sends its number to the receiver.
pub(crate) fn numbers() -> (Handlers, JobKind<u32>, Receiver<u32>) {
    let (sender, ran) = mpsc::channel();
    let mut handlers = Handlers::new();
    let kind = handlers.register("number", move |n| sender.send(n));
    (handlers, kind.unwrap(), ran)
}

pub(crate) fn save(journal: &Journal, kind: &JobKind<u32>, jobs: impl IntoIterator<Item = u32>) {
    let tasks = jobs.into_iter().map(|n| kind.task(&n).unwrap());
    assert!(journal.save(tasks).unwrap().is_empty());
}

pub(crate) fn quickly() -> ReplayOptions {
    let options = ReplayOptions::default().retry_delay(Duration::ZERO);
    options.poll_interval(Duration::from_millis(5))
}

/// Replays until nothing is left but what is set aside.
pub(crate) fn drain(journal: &Journal, handlers: Handlers) {
    let replay = journal.replay_with(handlers, Inline, quickly()).unwrap();
    assert!(journal.await_empty(WATCHDOG).unwrap());
    replay.stop().unwrap();
}

/// Waits for a state that announces itself in no other way.
#[track_caller]
pub(crate) fn eventually(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < WATCHDOG, "the condition never held");
        thread::park_timeout(Duration::from_millis(1));
    }
}

const CHILD_JOURNAL: &str = "POOL_JOURNAL_TEST_FILE";

/// Runs the calling test again in a child process, where [`child_journal`] gives `journal`.
/// `launcher` is a command that the test program's own command line is appended to.
pub(crate) fn child(journal: &Path, launcher: &[&str]) -> Command {
    let program = env::current_exe().unwrap();
    let mut words = launcher.iter().map(Path::new).chain([program.as_path()]);
    let mut command = Command::new(words.next().unwrap());
    let test = thread::current().name().unwrap().to_owned();
    command.args(words);
    command.args(["--exact", &test, "--nocapture", "--quiet"]);
    command.env(CHILD_JOURNAL, journal).stdout(Stdio::piped());
    command
}

pub(crate) fn child_journal() -> Option<PathBuf> {
    env::var_os(CHILD_JOURNAL).map(Into::into)
}
