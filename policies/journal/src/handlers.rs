//! Typed jobs: from a value to a task, and from stored bytes back to a run.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::Arc;

use pool_api::Task;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::JobError;

/// The payload kind that marks a task made by a replay, whose job is in a journal already.
pub(crate) const REPLAYED: &str = "pool-journal:replayed";

type Handler<J> = Arc<dyn Fn(J) -> Result<(), String> + Send + Sync>;
type Decoder = Arc<dyn Fn(&[u8]) -> Result<(), Failure> + Send + Sync>;

/// Why a stored job did not succeed.
pub(crate) enum Failure {
    /// Its handler failed, and might not the next time.
    Handler(String),
    /// This program cannot run it at all.
    Unusable(String),
}

/// The kinds of job a program can run, each with its handler.
///
/// ```
/// use pool_policy_journal::Handlers;
///
/// let mut handlers = Handlers::new();
/// let removals = handlers.register("remove", |path: String| std::fs::remove_file(path))?;
///
/// let task = removals.task(&"stale.tmp".to_owned())?;
/// assert_eq!(task.info().payload.unwrap().bytes, br#""stale.tmp""#);
/// # Ok::<(), pool_policy_journal::JobError>(())
/// ```
#[derive(Clone, Default)]
pub struct Handlers(BTreeMap<&'static str, Decoder>);

impl Handlers {
    /// No kinds yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Registers `handler` for `kind`, and returns the means to make such jobs.
    ///
    /// The kind is stored with each job, so keep it the same from one release to the next.
    pub fn register<J, E>(
        &mut self,
        kind: &'static str,
        handler: impl Fn(J) -> Result<(), E> + Send + Sync + 'static,
    ) -> Result<JobKind<J>, JobError>
    where
        J: Serialize + DeserializeOwned + Send + 'static,
        E: Display,
    {
        if kind == REPLAYED || self.0.contains_key(kind) {
            return Err(JobError::KindTaken(kind.into()));
        }
        let handler: Handler<J> = Arc::new(move |job| handler(job).map_err(|e| format!("{e:#}")));
        let run = Arc::clone(&handler);
        let decoder = move |bytes: &[u8]| match serde_json::from_slice(bytes) {
            Ok(job) => run(job).map_err(Failure::Handler),
            Err(error) => Err(Failure::Unusable(format!("unreadable payload: {error}"))),
        };
        self.0.insert(kind, Arc::new(decoder));
        Ok(JobKind { kind, handler })
    }

    pub(crate) fn run(&self, kind: &str, payload: &[u8]) -> Result<(), Failure> {
        let unknown = || Failure::Unusable(format!("no handler is registered for kind {kind:?}"));
        self.0.get(kind).ok_or_else(unknown)?(payload)
    }
}

impl fmt::Debug for Handlers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// Makes tasks of one registered kind of job. It is cheap to clone.
pub struct JobKind<J> {
    kind: &'static str,
    handler: Handler<J>,
}

impl<J: Serialize + DeserializeOwned + Send + 'static> JobKind<J> {
    /// A task that runs the handler on `job`, and carries `job` as its payload for a journal to
    /// store. It is named after the kind. If the pool takes it, it is an ordinary
    /// [fallible](Task::fallible) task: it runs once and never touches the disk.
    ///
    /// The handler gets `job` as read back from JSON, so it sees the same value whether or not the
    /// task was stored, and a value that could not be replayed (a NaN, say) is an error now.
    pub fn task(&self, job: &J) -> Result<Task, JobError> {
        let unfit = |cause| JobError::Encoding {
            kind: self.kind.into(),
            cause,
        };
        let payload = serde_json::to_vec(job).map_err(unfit)?;
        let job = serde_json::from_slice(&payload).map_err(unfit)?;
        let handler = Arc::clone(&self.handler);
        let task = Task::fallible(move || handler(job));
        Ok(task.named(self.kind).payload(self.kind, payload))
    }
}

impl<J> Clone for JobKind<J> {
    fn clone(&self) -> Self {
        Self {
            kind: self.kind,
            handler: Arc::clone(&self.handler),
        }
    }
}

impl<J> fmt::Debug for JobKind<J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("JobKind").field(&self.kind).finish()
    }
}
