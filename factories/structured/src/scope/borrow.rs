//! Lends borrowing closures to an executor that takes only `'static` ones.
//!
//! A closure and its result live in the cell behind a [`TaskHandle`], which the scope keeps. The
//! executor's [`Task`] is only a ticket to claim that cell. These invariants make it sound to forget
//! the cell's lifetime:
//!
//! 1. **A handle that is done and has been joined leaves nothing in its cell.** A ticket that the
//!    executor still holds, runs late or hands back in an error is then an empty shell.
//! 2. **Every handle gets into the ledger** before `execute` or `submit` returns or unwinds. The
//!    body's own [`backlog`] counts as part of it, and [`run`] collects that when the body ends.
//!    The one exception is a refused task whose host panics as it is cancelled: that drops the
//!    closure too, and leaves no result.
//! 3. **Whoever adds to the ledger, or takes from it, is waited for.** The scope can be reached only
//!    from the body, from its tasks, and from destructors that these or [`ending::finish`] run. So
//!    once the body has returned and the ledger is empty, no task is left.
//! 4. **[`run`] neither returns nor unwinds** before every handle is done and has been joined.
//!    Nothing depends on a destructor that the user could skip. Nor on a host's answer, since safe
//!    code can be a host: only the handle says whether a task is done.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{fmt, mem, process};

use pool_api::{Executor, Task, TaskHandle};

use super::entry::{Entry, Joinable, SharedTicket};
use super::ledger::Ledger;
use super::{ScopedHandle, backlog, ending};
use crate::TaskError;

/// Starts tasks that may borrow. See [`StructuredExt::scope`](crate::StructuredExt::scope).
///
/// A task can start further tasks in the same scope:
///
/// ```
/// use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
/// use pool_structured::StructuredExt;
///
/// # let pool = pool_api::from_fn(|job| drop(std::thread::spawn(job)));
/// let visits = AtomicU32::new(0);
/// pool.scope(|scope| {
///     scope.execute(|| {
///         visits.fetch_add(1, Relaxed);
///         scope.execute(|| _ = visits.fetch_add(1, Relaxed));
///     });
/// })?;
/// assert_eq!(visits.into_inner(), 2);
/// # Ok::<(), pool_structured::TaskError>(())
/// ```
///
/// An executor that leaks a task cannot be told from one that is slow, so the scope waits until
/// that task is cancelled.
///
/// # What does not compile
///
/// A task cannot borrow from the body, which ends before the task has to:
///
/// ```compile_fail,E0373
/// # use pool_structured::StructuredExt;
/// # let pool = pool_api::from_fn(|job| job());
/// pool.scope(|scope| {
///     let local = 1;
///     scope.execute(|| println!("{local}"));
/// });
/// ```
///
/// Nor from another task:
///
/// ```compile_fail,E0373
/// # use pool_structured::StructuredExt;
/// # let pool = pool_api::from_fn(|job| job());
/// pool.scope(|scope| {
///     scope.execute(|| {
///         let local = 1;
///         scope.execute(|| println!("{local}"));
///     });
/// });
/// ```
///
/// The scope cannot get out:
///
/// ```compile_fail,E0521
/// # use pool_structured::StructuredExt;
/// # let pool = pool_api::from_fn(|job| job());
/// let mut escaped = None;
/// pool.scope(|scope| escaped = Some(scope));
/// ```
///
/// Nor can a handle:
///
/// ```compile_fail,E0521
/// # use pool_structured::StructuredExt;
/// # let pool = pool_api::from_fn(|job| job());
/// let mut escaped = None;
/// pool.scope(|scope| escaped = Some(scope.submit(|| 1)));
/// ```
///
/// What a task has borrowed stays borrowed until the scope ends, even if its handle is forgotten:
///
/// ```compile_fail,E0499
/// # use pool_structured::StructuredExt;
/// # let pool = pool_api::from_fn(|job| job());
/// let mut list = vec![1];
/// pool.scope(|scope| {
///     std::mem::forget(scope.submit(|| list.push(2)));
///     list.clear();
/// });
/// ```
pub struct Scope<'scope, 'env: 'scope> {
    executor: &'scope dyn Executor,
    ledger: Ledger,
    /// Both are invariant, so that neither can shrink to admit a shorter borrow.
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

pub(crate) fn run<'env, R>(
    executor: &dyn Executor,
    body: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> R,
) -> Result<R, TaskError> {
    let scope = Scope {
        executor,
        ledger: Ledger::default(),
        lifetimes: PhantomData,
    };
    let body = || catch_unwind(AssertUnwindSafe(|| body(&scope)));
    let (value, started) = backlog::collect(scope.ledger.id(), body);
    if value.is_err() {
        scope.ledger.stop();
    }
    // Invariant 4. Users' panics are caught further in; only a broken host's can get this far.
    catch_unwind(AssertUnwindSafe(|| ending::finish(&scope.ledger, started)))
        .unwrap_or_else(|_| process::abort());
    scope.ledger.verdict(value)
}

impl<'scope> Scope<'scope, '_> {
    /// Starts `work` and keeps no handle. If it is refused, the scope ends with that error.
    #[inline]
    pub fn execute(&'scope self, work: impl FnOnce() + Send + 'scope) {
        // SAFETY: invariants 1 to 4; `start` upholds the second.
        let (task, handle) = unsafe { task_that_borrows(work) };
        self.ledger.start(self.executor, task, Entry::Plain(handle));
    }

    /// Starts `work` and returns a handle to its value, which may borrow too. If it is refused, the
    /// handle says `Cancelled` and the scope ends with the refusal.
    pub fn submit<T: Send + 'scope>(
        &'scope self,
        work: impl FnOnce() -> T + Send + 'scope,
    ) -> ScopedHandle<'scope, T> {
        // SAFETY: invariants 1 to 4; `start` upholds the second.
        let (task, handle) = unsafe { task_that_borrows(work) };
        let joinable = Arc::new(Joinable::new(handle));
        let shared: Arc<dyn SharedTicket + 'scope> = joinable.clone();
        // SAFETY: only the lifetime changes, and by invariant 4 the entry is gone before it ends.
        let shared: Arc<dyn SharedTicket> = unsafe { mem::transmute(shared) };
        self.ledger
            .start(self.executor, task, Entry::Shared(shared));
        ScopedHandle::new(joinable, &self.ledger)
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

/// [`Task::with_handle`] without its `'static` bounds, and tethered. Going through a trait object's
/// method, rather than boxing `work`, keeps it to one allocation.
///
/// # Safety
/// The handle must be done, and be joined, before anything that `work` or `T` borrows ends.
#[inline(always)]
unsafe fn task_that_borrows<T: Send>(work: impl FnOnce() -> T + Send) -> (Task, TaskHandle<T>) {
    struct Order<F, T>(Option<F>, Option<TaskHandle<T>>);

    trait Fill {
        fn fill(&mut self) -> Task
        where
            Self: 'static;
    }

    impl<F: FnOnce() -> T + Send, T: Send> Fill for Order<F, T> {
        #[inline(always)]
        fn fill(&mut self) -> Task
        where
            Self: 'static,
        {
            let (task, handle) = Task::with_handle(self.0.take().expect("filled once"));
            self.1 = Some(handle);
            task.tethered()
        }
    }

    let mut order = Order(Some(work), None);
    let borrowing: &mut (dyn Fill + '_) = &mut order;
    // SAFETY: only the lifetime changes. `fill` moves the closure into a cell, and by the caller's
    // promise and invariant 1 that cell is empty before the real lifetime ends.
    let unbounded: &mut (dyn Fill + 'static) = unsafe { mem::transmute(borrowing) };
    (unbounded.fill(), order.1.expect("just filled"))
}
