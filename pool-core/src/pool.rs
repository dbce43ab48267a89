//! The state that the pool's handles and threads share.

use std::cell::Cell;
use std::sync::{Arc, Weak};

use crossbeam_utils::CachePadded;
use pool_api::host::{Host, HostId, Registration, WorkerRole, contain};
use pool_api::interrupt::Interrupt;
use pool_api::sync::{Mutex, thread_local};
use pool_api::wait::WakeList;
use pool_api::{Abilities, Queue, RejectionPolicy, Task, ThreadFactory};

use crate::control::{Control, Locked};
use crate::observe::{HookSet, Monitor, Sampler};
use crate::settings::Settings;
use crate::signals::Signals;

/// What is settled when the pool is built.
pub(crate) struct Parts {
    pub(crate) queue: Box<dyn Queue<Task>>,
    pub(crate) hooks: HookSet,
    pub(crate) factory: Option<Box<dyn ThreadFactory>>,
    pub(crate) name: Option<String>,
    pub(crate) stack_size: Option<usize>,
    pub(crate) sequential: bool,
    pub(crate) daemon: bool,
    pub(crate) timers_outlive_shutdown: bool,
}

pub(crate) struct Pool {
    pub(crate) parts: Parts,
    pub(crate) name: String,
    pub(crate) abilities: Abilities,
    pub(crate) signals: Signals,
    pub(crate) sampler: Sampler,
    pub(crate) monitor: Monitor,
    /// Raised by `shutdown_now`, for every task that runs.
    pub(crate) stop: Interrupt,
    /// Woken when a thread start is resolved, the pool falls quiet, or its state changes.
    pub(crate) milestones: WakeList,
    /// Woken when the queue is half empty, if a submitter rests.
    pub(crate) relief: WakeList,
    control: CachePadded<Mutex<Control>>,
    registration: Registration,
    this: Weak<Self>,
}

thread_local!(static ERRAND_FOR: Cell<Option<HostId>> = const { Cell::new(None) });

impl Pool {
    pub(crate) fn new(
        name: String,
        parts: Parts,
        settings: Settings,
        policy: Option<Arc<dyn RejectionPolicy>>,
    ) -> Arc<Self> {
        parts.queue.close();
        let pool = Arc::new_cyclic(|this: &Weak<Self>| Self {
            name,
            abilities: parts.queue.abilities(),
            parts,
            signals: Signals::default(),
            sampler: Sampler::new(),
            monitor: Monitor::new(),
            stop: Interrupt::default(),
            milestones: WakeList::default(),
            relief: WakeList::default(),
            control: CachePadded::new(Mutex::new(Control::new(settings, policy))),
            registration: Registration::new(this.clone() as Weak<dyn Host>),
            this: this.clone(),
        });
        pool.publish_settings(&pool.lock());
        pool
    }

    #[inline]
    pub(crate) fn queue(&self) -> &dyn Queue<Task> {
        &*self.parts.queue
    }

    #[inline]
    pub(crate) fn hooks(&self) -> &HookSet {
        &self.parts.hooks
    }

    #[inline]
    pub(crate) fn id(&self) -> HostId {
        self.registration.id()
    }

    #[inline]
    pub(crate) fn lock(&self) -> Locked<'_> {
        self.control.lock()
    }

    pub(crate) fn to_arc(&self) -> Arc<Self> {
        self.this.upgrade().expect("a borrowed pool has an owner")
    }

    pub(crate) fn publish(&self, control: &Control) {
        let mode = control.mode(self.hooks().see_every_task());
        let watch = control.idlers.watch().filter(|_| !control.grows_eagerly());
        self.signals.publish(mode, control.is_unattended(), watch);
    }

    pub(crate) fn publish_settings(&self, control: &Control) {
        let (signals, settings) = (&self.signals, &control.settings);
        signals.set_capacity(settings.capacity);
        signals.queue_deadline.set(settings.queue_deadline);
        signals.run_limit.set(settings.run_limit);
        signals.stuck_after.set(settings.stuck_after);
        self.publish(control);
    }

    #[inline]
    pub(crate) fn is_own_worker(&self) -> bool {
        WorkerRole::current().is_some_and(|role| role.host == self.id())
    }

    /// Whether the pool is waiting for this thread, which therefore must not wait for the pool.
    pub(crate) fn depends_on_caller(&self) -> bool {
        self.is_own_worker() || ERRAND_FOR.with(Cell::get) == Some(self.id())
    }

    /// Runs user code that the pool is waiting for. `work` must not unwind.
    pub(crate) fn depending_on_caller<R>(&self, work: impl FnOnce() -> R) -> R {
        let outer = ERRAND_FOR.with(|pool| pool.replace(Some(self.id())));
        let result = work();
        ERRAND_FOR.with(|pool| pool.set(outer));
        result
    }

    /// Releases the lock to run `work`, and holds off idleness and termination meanwhile.
    pub(crate) fn errand<R>(&self, mut control: Locked<'_>, work: impl FnOnce() -> R) -> R {
        control.errands += 1;
        let result = self.depending_on_caller(|| {
            self.tend(control);
            work()
        });
        let mut control = self.lock();
        control.errands -= 1;
        self.tend(control);
        result
    }
}

impl Drop for Pool {
    /// The last owner may be a thread-local's destructor, where a panic would abort the process.
    fn drop(&mut self) {
        let policy = self.lock().policy.take();
        contain("the rejection policy's destructor", || drop(policy));
        contain("the thread factory's destructor", || {
            drop(self.parts.factory.take())
        });
    }
}
