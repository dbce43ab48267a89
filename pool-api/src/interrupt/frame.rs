//! Which interrupts apply to the code now running on this thread.
//!
//! **Invariant:** `CURRENT` is null, or points at a frame whose [`Frame::enter`] call is still on
//! this thread's stack. `enter` restores the outer pointer on every way out, unwinding included.

use std::cell::Cell;
use std::ptr;
use std::task::Waker;

use super::Interrupt;
use crate::sync::thread_local;
use crate::task::Header;
use crate::wait::Listener;

thread_local!(static CURRENT: Cell<*const ()> = const { Cell::new(ptr::null()) });

/// The sources of interruption of one running task.
pub(crate) struct Frame<'a> {
    /// Interrupted through its handle.
    pub(crate) task: Option<&'a Header>,
    /// Interrupted by its executor.
    pub(crate) interrupts: &'a [&'a Interrupt],
}

impl Frame<'_> {
    pub(super) const NONE: Frame<'static> = Frame {
        task: None,
        interrupts: &[],
    };

    /// Runs `body` with this frame in place of the current one.
    #[inline(always)]
    pub(crate) fn enter<R>(&self, body: impl FnOnce() -> R) -> R {
        struct Restore(*const ());
        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                CURRENT.with(|current| current.set(self.0));
            }
        }
        let _outer = Restore(CURRENT.with(|current| current.replace(ptr::from_ref(self).cast())));
        body()
    }

    #[inline]
    pub(super) fn current<R>(read: impl FnOnce(&Frame<'_>) -> R) -> R {
        let frame = CURRENT.with(Cell::get).cast::<Frame<'_>>();
        // SAFETY: by the module's invariant the frame, and all it borrows, outlives this call,
        // which is further down the same stack. `read` cannot keep the reference.
        read(unsafe { frame.as_ref() }.unwrap_or(&Self::NONE))
    }

    #[inline]
    pub(super) fn is_interrupted(frame: &Frame<'_>) -> bool {
        frame.task.is_some_and(Header::is_interrupted)
            || frame.interrupts.iter().any(|source| source.is_raised())
    }

    pub(super) fn listen(&self, waker: &Waker) -> Vec<Listener<'_>> {
        let of_executor = self.interrupts.iter().map(|source| &source.waiters);
        let lists = of_executor.chain(self.task.map(Header::waiters));
        lists.map(|list| list.listen(waker)).collect()
    }
}
