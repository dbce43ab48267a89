//! Lets concurrent writers share one commit, with no thread of its own.
//!
//! Writers add to an open batch. Whoever finds no commit under way closes that batch and commits it
//! for all its writers; those who arrive meanwhile fill the next.

use std::mem;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};

use crate::lock;

pub(super) struct GroupCommit<T, R> {
    state: Mutex<State<T, R>>,
    commit_ended: Condvar,
}

struct State<T, R> {
    open: Vec<T>,
    /// Where the open batch's result will appear.
    result: Arc<OnceLock<R>>,
    committing: bool,
}

impl<T, R: Clone> GroupCommit<T, R> {
    pub(super) fn new() -> Self {
        Self {
            state: Mutex::new(State {
                open: Vec::new(),
                result: Arc::default(),
                committing: false,
            }),
            commit_ended: Condvar::new(),
        }
    }

    /// Returns the result of the one commit that included `items`.
    pub(super) fn submit(&self, items: Vec<T>, commit: impl FnOnce(Vec<T>) -> R) -> R {
        let mut state = lock(&self.state);
        state.open.extend(items);
        let result = Arc::clone(&state.result);
        let state = self
            .commit_ended
            .wait_while(state, |state| state.committing && result.get().is_none());
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        if !Arc::ptr_eq(&result, &state.result) {
            drop(state);
            return result.get().expect("the shared commit panicked").clone();
        }
        let batch = mem::take(&mut state.open);
        state.result = Arc::default();
        state.committing = true;
        drop(state);

        let _committing = Committing(self);
        result.get_or_init(|| commit(batch)).clone()
    }
}

/// Releases the waiting writers, even if the commit unwinds.
struct Committing<'a, T, R>(&'a GroupCommit<T, R>);

impl<T, R> Drop for Committing<'_, T, R> {
    fn drop(&mut self) {
        lock(&self.0.state).committing = false;
        self.0.commit_ended.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::{Duration, Instant};

    use super::*;

    #[test]
    fn writers_that_arrive_during_a_commit_share_the_next() {
        let group = &GroupCommit::<u32, Vec<u32>>::new();
        let sorted = |mut batch: Vec<u32>| {
            batch.sort_unstable();
            batch
        };
        thread::scope(|scope| {
            let mut writers = Vec::new();
            let first = group.submit(vec![0], |batch| {
                writers.extend((1..=7).map(|n| scope.spawn(move || group.submit(vec![n], sorted))));
                let started = Instant::now();
                while lock(&group.state).open.len() < 7 {
                    assert!(started.elapsed() < Duration::from_secs(60));
                    thread::yield_now();
                }
                batch
            });
            assert_eq!(first, [0]);
            for writer in writers {
                assert_eq!(writer.join().unwrap(), [1, 2, 3, 4, 5, 6, 7]);
            }
        });
    }
}
