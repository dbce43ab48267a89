//! A wake-up that cannot be missed.

use std::sync::atomic::{AtomicU64, Ordering};

use pool_api::wait::WakeList;

#[derive(Default)]
pub(crate) struct Signal {
    raised: AtomicU64,
    waiters: WakeList,
}

impl Signal {
    pub(crate) fn raise(&self) {
        self.raised.fetch_add(1, Ordering::SeqCst);
        self.waiters.wake_all();
    }

    /// Resolves once the signal is raised after this call. Call it, look at the state, then wait.
    pub(crate) fn next(&self) -> impl Future<Output = ()> + '_ {
        let seen = self.raised.load(Ordering::SeqCst);
        let raised = move || (self.raised.load(Ordering::SeqCst) != seen).then_some(());
        self.waiters.until(raised)
    }
}
