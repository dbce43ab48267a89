//! The two factories.

use std::io;
use std::sync::{Arc, mpsc};

use pool_api::sync::thread::JoinHandle;
use pool_api::{ThreadFactory, ThreadSpec};

use crate::Priority;
use crate::pinning::{Cpus, Place};

type Body = Box<dyn FnOnce() + Send>;

/// Plain threads with the name and stack size that the pool asks for, as a pool with no factory
/// starts. A factory of your own can build on it.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "defaultThreadFactory")]
pub struct PlainThreads;

impl ThreadFactory for PlainThreads {
    fn spawn(&self, spec: ThreadSpec, body: Body) -> io::Result<JoinHandle<()>> {
        spec.builder().spawn(body)
    }
}

/// Named threads with an OS priority, a CPU each, or both.
///
/// ```no_run
/// use pool_threads::{Priority, TunedThreads, allowed_cpus};
///
/// // Leave the first CPU to the rest of the program.
/// let factory = TunedThreads::new()
///     .priority(Priority::Low)
///     .pin_to(allowed_cpus()?.into_iter().skip(1))?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TunedThreads {
    priority: Option<Priority>,
    cpus: Option<Arc<Cpus>>,
}

impl TunedThreads {
    /// A factory with no settings yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs each thread at `priority`.
    #[doc(alias = "setPriority")]
    pub fn priority(mut self, priority: Priority) -> Self {
        self.priority = Some(priority);
        self
    }

    /// Pins each thread to one of `cpus`: the first of those that have the fewest live threads from
    /// this factory and its clones.
    ///
    /// They need not be among [`allowed_cpus`](crate::allowed_cpus), which leaves out those that
    /// Linux has isolated.
    /// macOS takes a pin as a hint at most.
    ///
    /// # Errors
    /// If `cpus` is empty, repeats a CPU, or has one that is not below [`MAX_CPUS`](crate::MAX_CPUS).
    /// A CPU that this machine lacks is an error when a thread is started on it.
    pub fn pin_to(mut self, cpus: impl IntoIterator<Item = usize>) -> io::Result<Self> {
        self.cpus = Some(Arc::new(Cpus::new(cpus)?));
        Ok(self)
    }
}

impl ThreadFactory for TunedThreads {
    /// Waits for the new thread to apply its settings, since both libraries act on the caller.
    fn spawn(&self, spec: ThreadSpec, body: Body) -> io::Result<JoinHandle<()>> {
        let priority = self.priority;
        let place = self.cpus.as_ref().map(Cpus::take_place);
        let (report, tuned) = mpsc::channel();
        let thread = spec.builder().spawn(move || {
            let result = tune(place.as_ref(), priority);
            let may_run = result.is_ok();
            if report.send(result).is_ok() && may_run {
                body();
            }
        })?;
        match tuned.recv().map_err(io::Error::other).flatten() {
            Ok(()) => Ok(thread),
            Err(error) => {
                // Leave nothing behind: the thread still holds `body` and its place.
                drop(thread.join());
                Err(error)
            }
        }
    }
}

fn tune(place: Option<&Place>, priority: Option<Priority>) -> io::Result<()> {
    place.map_or(Ok(()), Place::pin_this_thread)?;
    priority.map_or(Ok(()), Priority::give_to_this_thread)
}
