//! For authors of executors: how a task and the executor that holds it keep each other informed.
//!
//! A simple executor needs none of this: it calls [`Task::run`](crate::Task::run). One that counts
//! its tasks, delays them or lets waiting workers help goes through these steps:
//!
//! 1. [`Registration::new`] gives the executor an id, by which a handle can reach it without every
//!    task holding a reference count.
//! 2. [`Task::adopt`](crate::Task::adopt) stamps a task with that id before it is queued.
//! 3. [`Task::claim`](crate::Task::claim) wins the right to run or abandon it. If its handle won
//!    first, what was queued is *vacant*: an empty shell, safe to drop anywhere.
//! 4. Dropping the [`Claimed`] task settles its handle, so do the bookkeeping first.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::{Arc, PoisonError, RwLock, Weak};

use crate::sync::thread_local;
pub use crate::task::{Awaited, Claimed, Notes, TaskKey};
pub use crate::unwind::contain;
use crate::wait::Help;
use crate::{Moment, TaskInfo};

/// An executor, as the handles of its waiting tasks see it.
pub trait Host: Send + Sync {
    /// A handle has cancelled an adopted task, leaving it vacant wherever it is stored. Called
    /// before the handle settles.
    fn cancelled(&self, key: TaskKey, task: TaskInfo<'_>);

    /// The time by the executor's clock.
    fn now(&self) -> Moment {
        Moment::now()
    }
}

/// Identifies a [`Host`] for as long as its [`Registration`] lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostId(pub(crate) NonZeroU32);

struct Registry {
    last_id: u32,
    hosts: BTreeMap<HostId, Weak<dyn Host>>,
}

static REGISTRY: RwLock<Registry> = RwLock::new(Registry {
    last_id: 0,
    hosts: BTreeMap::new(),
});

impl HostId {
    pub(crate) fn find(self) -> Option<Arc<dyn Host>> {
        // Spares threads that cancel a lock which all the hosts share.
        std::thread_local! {
            static LAST: RefCell<Option<(HostId, Weak<dyn Host>)>> = const { RefCell::new(None) };
        }
        let again = LAST.try_with(|last| match &*last.borrow() {
            Some((id, host)) if *id == self => host.upgrade(),
            _ => None,
        });
        again.ok().flatten().or_else(|| {
            let registry = REGISTRY.read().unwrap_or_else(PoisonError::into_inner);
            let host = registry.hosts.get(&self)?;
            _ = LAST.try_with(|last| last.replace(Some((self, host.clone()))));
            host.upgrade()
        })
    }
}

/// Keeps a [`Host`] reachable by its id. The host holds it, built with [`Arc::new_cyclic`]. A host
/// that outlives its registration may still be called.
#[derive(Debug)]
pub struct Registration(HostId);

impl Registration {
    /// Gives `host` an id that no other live host has.
    pub fn new(host: Weak<dyn Host>) -> Self {
        let mut registry = REGISTRY.write().unwrap_or_else(PoisonError::into_inner);
        loop {
            registry.last_id = registry.last_id.wrapping_add(1);
            let id = NonZeroU32::new(registry.last_id).map(HostId);
            if let Some(id) = id.filter(|id| !registry.hosts.contains_key(id)) {
                registry.hosts.insert(id, host);
                return Self(id);
            }
        }
    }

    /// The host's id.
    #[inline]
    pub fn id(&self) -> HostId {
        self.0
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut registry = REGISTRY.write().unwrap_or_else(PoisonError::into_inner);
        registry.hosts.remove(&self.0);
        let was_last = registry.hosts.is_empty();
        drop(registry);
        // A program that is done with its executors has no use for spare tasks' memory.
        if was_last {
            crate::task::free_spare_slabs();
        }
    }
}

/// Marks a thread as one of a host's workers.
#[derive(Clone, Copy, Debug)]
pub struct WorkerRole {
    /// Whose worker it is.
    pub host: HostId,
    /// Called when the thread is about to wait, without a timeout, for an unstarted task of this
    /// host. It should run the task if it may.
    pub help: fn(&Awaited<'_>) -> Help,
    /// Told when the thread blocks on a task of this host (true), and when it wakes (false).
    pub blocked: fn(bool),
}

thread_local!(static ROLE: Cell<Option<WorkerRole>> = const { Cell::new(None) });

impl WorkerRole {
    /// This thread's role. It is still known while the thread's locals are being destroyed.
    #[inline]
    pub fn current() -> Option<Self> {
        ROLE.with(Cell::get)
    }

    /// Sets this thread's role, and returns the one it had.
    pub fn replace(role: Option<Self>) -> Option<Self> {
        ROLE.with(|current| current.replace(role))
    }
}

/// Reports this worker as blocked for as long as it lives.
pub(crate) struct Blocked(Option<WorkerRole>);

impl Blocked {
    pub(crate) fn on_own_pool() -> Self {
        Self(WorkerRole::current().inspect(|role| (role.blocked)(true)))
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        self.0.inspect(|role| (role.blocked)(false));
    }
}
