//! The wakers of those who wait for one condition.

use std::future::poll_fn;
use std::mem;
use std::task::{Poll, Waker};

use crate::sync::Mutex;
use crate::unwind::{contain, drop_waker};

/// The wakers of those who wait for a condition. Make the condition true, then
/// [`wake_all`](Self::wake_all).
///
/// Wakers are user code: they are cloned, woken and dropped outside the list's lock, and a panic in
/// one does not keep the others asleep.
#[derive(Debug, Default)]
pub struct WakeList(Mutex<Entries>);

#[derive(Debug, Default)]
struct Entries {
    last_key: u64,
    /// Sorted by key.
    wakers: Vec<(u64, Waker)>,
}

impl WakeList {
    /// Resolves once `condition` gives a value. It is tried at first and after each wake-up.
    pub async fn until<R>(&self, mut condition: impl FnMut() -> Option<R>) -> R {
        let mut listener = None;
        poll_fn(|context| {
            let value = condition().or_else(|| {
                // The list's lock orders this second look after any `wake_all` that missed us.
                listener = Some(self.listen(context.waker()));
                condition()
            });
            value.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Wakes everyone who is waiting.
    pub fn wake_all(&self) {
        let wakers = mem::take(&mut self.0.lock().wakers);
        for (_, waker) in wakers {
            contain("a waker", || waker.wake());
        }
    }

    /// Registers `waker` for the next `wake_all`, or until the listener is dropped.
    pub(crate) fn listen(&self, waker: &Waker) -> Listener<'_> {
        let waker = waker.clone();
        let mut entries = self.0.lock();
        entries.last_key += 1;
        let key = entries.last_key;
        entries.wakers.push((key, waker));
        Listener { list: self, key }
    }
}

pub(crate) struct Listener<'a> {
    list: &'a WakeList,
    key: u64,
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        let mut entries = self.list.0.lock();
        let found = entries
            .wakers
            .binary_search_by_key(&self.key, |entry| entry.0);
        let removed = found.ok().map(|at| entries.wakers.remove(at));
        drop(entries);
        if let Some((_, waker)) = removed {
            drop_waker(waker);
        }
    }
}
