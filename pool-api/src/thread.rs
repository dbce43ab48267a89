//! Where workers come from.

use std::io;

use crate::sync::thread::{Builder, JoinHandle};

/// Starts a pool's threads.
///
/// The pool calls it under no lock, and then waits until `body` has begun or been dropped. An
/// error, a panic or a dropped `body` all mean "no thread", which loses no task. A closure can be a
/// factory:
///
/// ```
/// use pool_api::{ThreadFactory, ThreadSpec};
///
/// fn announcing() -> impl ThreadFactory {
///     |spec: ThreadSpec, body: Box<dyn FnOnce() + Send>| {
///         println!("starting {}", spec.name);
///         spec.builder().spawn(body)
///     }
/// }
/// ```
pub trait ThreadFactory: Send + Sync + 'static {
    /// Runs `body` on a new thread, which should exit when `body` returns. That thread must not
    /// submit to the pool before it calls `body`, because the pool may be waiting for it.
    #[doc(alias = "newThread")]
    fn spawn(&self, spec: ThreadSpec, body: Box<dyn FnOnce() + Send>)
    -> io::Result<JoinHandle<()>>;
}

impl<F> ThreadFactory for F
where
    F: Fn(ThreadSpec, Box<dyn FnOnce() + Send>) -> io::Result<JoinHandle<()>>,
    F: Send + Sync + 'static,
{
    fn spawn(
        &self,
        spec: ThreadSpec,
        body: Box<dyn FnOnce() + Send>,
    ) -> io::Result<JoinHandle<()>> {
        self(spec, body)
    }
}

/// The thread a pool wants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadSpec {
    /// `pool-N-thread-M`, or `NAME-M` in a named pool.
    pub name: String,
    /// `M`: 1 for the pool's first thread, then 2, and so on.
    pub number: usize,
    /// In bytes, if the pool sets one.
    pub stack_size: Option<usize>,
}

impl ThreadSpec {
    /// Describes a thread.
    pub fn new(name: String, number: usize, stack_size: Option<usize>) -> Self {
        Self {
            name,
            number,
            stack_size,
        }
    }

    /// A builder with this name and stack size.
    pub fn builder(&self) -> Builder {
        let named = Builder::new().name(self.name.clone());
        self.stack_size.into_iter().fold(named, Builder::stack_size)
    }
}
