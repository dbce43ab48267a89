//! What a scope keeps of each task.

use std::sync::{Arc, PoisonError, RwLock};

use pool_api::wait::{Help, block_on_helping};
use pool_api::{JoinError, TaskHandle};

use crate::waiting::{Ticket, either, sleep_once};

pub(super) enum Entry {
    /// From `execute`.
    Plain(TaskHandle<()>),
    /// From `submit`, and shared with a `ScopedHandle`.
    Shared(Arc<dyn SharedTicket>),
}

/// A handle that either the user or the scope joins, whichever comes first.
///
/// The lock is taken for writing only once the task is done, when no reader stays for long.
pub(super) struct Joinable<T>(RwLock<Option<TaskHandle<T>>>);

impl<T> Joinable<T> {
    pub(super) fn new(handle: TaskHandle<T>) -> Self {
        Self(RwLock::new(Some(handle)))
    }

    /// Calls `action`, unless the handle has been joined.
    pub(super) fn with<R>(&self, action: impl FnOnce(&TaskHandle<T>) -> R) -> Option<R> {
        let handle = self.0.read().unwrap_or_else(PoisonError::into_inner);
        handle.as_ref().map(action)
    }

    /// Joins a task that is done, unless it has been joined.
    pub(super) fn take(&self) -> Option<Result<T, JoinError>> {
        let handle = self
            .0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        handle.map(TaskHandle::join)
    }
}

/// A [`Joinable`] seen without its type.
pub(super) trait SharedTicket: Send + Sync {
    fn visit(&self, visitor: &mut dyn FnMut(&dyn Watched));

    /// Joins a task that is done, and drops its value.
    fn discard(&self) -> Result<(), JoinError>;
}

impl<T> SharedTicket for Joinable<T> {
    fn visit(&self, visitor: &mut dyn FnMut(&dyn Watched)) {
        self.with(|handle| visitor(handle));
    }

    fn discard(&self) -> Result<(), JoinError> {
        self.take().transpose().map(drop)
    }
}

/// A [`Ticket`] that can be waited for.
pub(super) trait Watched: Ticket {
    /// Succeeds only once the task is done, whatever its host says.
    fn wait_until_done(&self) -> Result<(), JoinError>;
    /// Waits as [`TaskHandle::wait`] does, but no longer than until `event`.
    fn wait_or(&self, event: Event<'_>) -> Result<(), JoinError>;
    fn sleep_once(&self, or: Event<'_>, answer: Help) -> Result<(), JoinError>;
}

pub(super) type Event<'a> = std::pin::Pin<&'a mut dyn Future<Output = ()>>;

impl<T> Watched for TaskHandle<T> {
    fn wait_until_done(&self) -> Result<(), JoinError> {
        while !self.is_done() {
            self.wait()?;
        }
        Ok(())
    }

    fn wait_or(&self, event: Event<'_>) -> Result<(), JoinError> {
        block_on_helping(either(self.settled(), event), || self.help())
    }

    fn sleep_once(&self, or: Event<'_>, answer: Help) -> Result<(), JoinError> {
        sleep_once(either(self.settled(), or), answer)
    }
}

impl Entry {
    /// Calls `action` on the handle, unless it has been joined.
    #[inline]
    pub(super) fn with<R>(&self, action: impl FnOnce(&dyn Watched) -> R) -> Option<R> {
        match self {
            Self::Plain(handle) => Some(action(handle)),
            Self::Shared(shared) => {
                let (mut action, mut result) = (Some(action), None);
                shared.visit(&mut |handle| result = action.take().map(|action| action(handle)));
                result
            }
        }
    }

    /// Whether the task is done and nobody but the scope can join it.
    #[inline]
    pub(super) fn is_spent(&self) -> bool {
        !self.is_held() && self.is_done()
    }

    /// Whether the user still has a handle to the task.
    #[inline(always)]
    pub(super) fn is_held(&self) -> bool {
        matches!(self, Self::Shared(shared) if Arc::strong_count(shared) > 1)
    }
}

impl Ticket for Entry {
    fn is_done(&self) -> bool {
        self.with(|task| task.is_done()).unwrap_or(true)
    }
    fn help(&self) -> Help {
        self.with(|task| task.help()).unwrap_or(Help::NotNeeded)
    }
    fn cancel(&self) {
        self.with(|task| task.cancel());
    }
    fn cancel_if_waiting(&self) {
        self.with(|task| task.cancel_if_waiting());
    }
}
