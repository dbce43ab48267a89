//! Making a pool.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use pool_api::{Hooks, Queue, RejectionPolicy, Task, ThreadFactory};

use super::{ScheduledThreadPoolExecutor, ThreadPoolExecutor};
use crate::observe::HookSet;
use crate::pool::{Parts, Pool};
use crate::settings::Settings;
use crate::{Growth, SettingsError, Threads};

/// The settings of a pool to be. No setter panics and their order does not matter:
/// [`build`](Self::build) checks them together.
#[must_use]
pub struct Builder {
    parts: Parts,
    settings: Settings,
    threads: Option<Threads>,
    policy: Option<Arc<dyn RejectionPolicy>>,
}

impl Builder {
    pub(super) fn new(queue: Box<dyn Queue<Task>>) -> Self {
        Self {
            settings: Settings::new(queue.capacity()),
            threads: None,
            policy: None,
            parts: Parts {
                queue,
                hooks: HookSet::default(),
                factory: None,
                name: None,
                stack_size: None,
                sequential: false,
                daemon: false,
                timers_outlive_shutdown: true,
            },
        }
    }

    /// Names the pool, and its threads `NAME-1`, `NAME-2` and so on. By default the pool is
    /// `pool-N` and its threads are `pool-N-thread-M`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.parts.name = Some(name.into());
        self
    }

    /// A fixed size (`4`), or a core and a maximum size (`2..=8`). The default is one thread for
    /// each CPU. Threads start as tasks arrive.
    #[doc(alias = "corePoolSize", alias = "maximumPoolSize")]
    pub fn threads(mut self, threads: impl Into<Threads>) -> Self {
        self.threads = Some(threads.into());
        self
    }

    /// When the pool grows past its core size. The default is [`Growth::QueueFirst`].
    pub fn growth(mut self, growth: Growth) -> Self {
        self.settings.growth = growth;
        self
    }

    /// How long a worker above the core size may be idle. The default is a minute.
    #[doc(alias = "keepAliveTime")]
    pub fn keep_alive(mut self, keep_alive: Duration) -> Self {
        self.settings.keep_alive = keep_alive;
        self
    }

    /// Lets core workers time out too, so that an idle pool shrinks to nothing.
    #[doc(alias = "allowCoreThreadTimeOut")]
    pub fn core_timeout(mut self, on: bool) -> Self {
        self.settings.core_timeout = on;
        self
    }

    /// Decides about tasks that the pool cannot take. By default they are refused.
    #[doc(alias = "setRejectedExecutionHandler")]
    pub fn policy(mut self, policy: impl RejectionPolicy) -> Self {
        self.policy = Some(Arc::new(policy));
        self
    }

    /// Adds hooks, after those already added.
    pub fn hooks(mut self, hooks: impl Hooks) -> Self {
        self.parts.hooks.add(hooks);
        self
    }

    /// Starts every worker. By default they are plain named threads.
    #[doc(alias = "setThreadFactory")]
    pub fn thread_factory(mut self, factory: impl ThreadFactory) -> Self {
        self.parts.factory = Some(Box::new(factory));
        self
    }

    /// Each worker's stack, in bytes. The default is that of [`std::thread`].
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.parts.stack_size = Some(bytes);
        self
    }

    /// Makes dropping the pool return at once, so that it does not keep the process alive.
    #[doc(alias = "setDaemon")]
    pub fn daemon(mut self, on: bool) -> Self {
        self.parts.daemon = on;
        self
    }

    /// Promises one task at a time, in queue order. The pool has one thread and cannot be
    /// reconfigured, and a task that waits for a later one fails with `WouldDeadlock`.
    pub fn sequential(mut self, on: bool) -> Self {
        self.parts.sequential = on;
        self
    }

    /// Whether one-shot timers still run after `shutdown` and `close`, as they do by default.
    #[doc(alias = "setExecuteExistingDelayedTasksAfterShutdownPolicy")]
    pub fn run_timers_after_shutdown(mut self, on: bool) -> Self {
        self.parts.timers_outlive_shutdown = on;
        self
    }

    /// Lets a task expire, unrun, once it has waited this long. Off by default.
    pub fn queue_deadline(mut self, deadline: impl Into<Option<Duration>>) -> Self {
        self.settings.queue_deadline = deadline.into();
        self
    }

    /// Interrupts a run that lasts longer than this. Off by default.
    pub fn run_limit(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.settings.run_limit = limit.into();
        self
    }

    /// Reports a run that lasts longer than this, once, to the log and the hooks. Off by default.
    pub fn stuck_after(mut self, threshold: impl Into<Option<Duration>>) -> Self {
        self.settings.stuck_after = threshold.into();
        self
    }

    /// Checks the settings and makes the pool, which has no threads yet.
    pub fn build(mut self) -> Result<ThreadPoolExecutor, SettingsError> {
        static POOLS: AtomicUsize = AtomicUsize::new(0);

        let parts = self.parts;
        self.settings.threads = self.threads.unwrap_or_else(|| match parts.sequential {
            true => 1.into(),
            false => std::thread::available_parallelism()
                .map_or(1, usize::from)
                .into(),
        });
        self.settings.validate()?;
        let max = self.settings.threads.max;
        if parts.sequential && max > 1 {
            return Err(SettingsError::SequentialNeedsOneThread(max));
        }
        if !parts.queue.is_empty() {
            return Err(SettingsError::QueueNotEmpty);
        }
        let name = match parts.name.clone() {
            Some(name) if name.contains('\0') => return Err(SettingsError::NulInName(name)),
            Some(name) => name,
            None => format!("pool-{}", POOLS.fetch_add(1, Ordering::Relaxed) + 1),
        };
        let pool = Pool::new(name, parts, self.settings, self.policy);
        Ok(ThreadPoolExecutor::new(pool))
    }

    /// Like [`build`](Self::build), for a queue that delays: the pool can also schedule.
    pub fn build_scheduled(self) -> Result<ScheduledThreadPoolExecutor, SettingsError> {
        if !self.parts.queue.abilities().delays {
            return Err(SettingsError::QueueCannotDelay);
        }
        self.build().map(ScheduledThreadPoolExecutor)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("name", &self.parts.name)
            .field("threads", &self.threads)
            .finish_non_exhaustive()
    }
}
