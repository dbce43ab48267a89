//! Lists of entries, and the one that a scope's body fills with no lock.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};

use super::entry::Entry;

/// A list of entries that sheds the spent ones whenever it has grown fourfold, so that its length
/// follows the number of unfinished tasks at a constant cost for each.
#[derive(Default)]
pub(super) struct Backlog {
    entries: Vec<Entry>,
    survivors: usize,
}

impl Backlog {
    const MIN_SWEEP: usize = 64;

    /// Returns whether it is time to [`shed`](Self::shed).
    #[inline]
    pub(super) fn push(&mut self, entry: Entry) -> bool {
        self.entries.push(entry);
        self.entries.len() >= Self::MIN_SWEEP.max(4 * self.survivors)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The spent entries, to be [reaped](super::ledger::Ledger::reap) under no lock.
    #[must_use]
    pub(super) fn shed(&mut self) -> Vec<Entry> {
        let spent = self.entries.extract_if(.., |entry| entry.is_spent());
        let spent = spent.collect();
        self.survivors = self.entries.len();
        spent
    }

    pub(super) fn take(&mut self) -> Vec<Entry> {
        mem::take(self).entries
    }
}

/// Tells a scope from every other that is alive. It is never 0.
pub(super) type ScopeId = usize;

/// The innermost scope whose body a thread is running, and the tasks that it has started there.
struct Body {
    scope: ScopeId,
    backlog: Backlog,
}

thread_local! {
    /// It is empty outside a body. Having no destructor, it serves in other thread-locals' too.
    static BODY: ManuallyDrop<RefCell<Body>> = const {
        let backlog = Backlog { entries: Vec::new(), survivors: 0 };
        ManuallyDrop::new(RefCell::new(Body { scope: 0, backlog }))
    };
}

/// Runs a scope's `body`, which must not unwind, and returns [its backlog](with_backlog_of_body).
pub(super) fn collect<R>(scope: ScopeId, body: impl FnOnce() -> R) -> (R, Vec<Entry>) {
    let backlog = Backlog::default();
    let outer = BODY.with(|current| current.replace(Body { scope, backlog }));
    let value = body();
    let own = BODY.with(|current| current.replace(outer));
    (value, own.backlog.entries)
}

/// Whether this thread is in the body of `scope`, and of no scope inside it.
#[inline]
pub(super) fn is_in_body(scope: ScopeId) -> bool {
    BODY.with(|body| body.borrow().scope == scope)
}

/// For a thread that [is in a body](is_in_body). `action` runs no user code.
#[inline(always)]
pub(super) fn with_backlog_of_body<R>(action: impl FnOnce(&mut Backlog) -> R) -> R {
    BODY.with(|body| action(&mut body.borrow_mut().backlog))
}
