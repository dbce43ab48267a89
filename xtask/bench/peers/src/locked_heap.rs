//! The priority pool that one would write by hand.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::sync::{Condvar, Mutex};
use std::thread;

use pool_bench_workloads::leak;

use crate::pools::Job;
use crate::reply::Execute;

const UNPOISONED: &str = "jobs run outside the lock";

#[derive(Default)]
pub(crate) struct LockedHeap {
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    heap: BinaryHeap<Entry>,
    pushed: u64,
    /// Known so that a submitter makes no system call while every worker is busy.
    sleepers: usize,
}

/// Higher priority first and ties in order of arrival, as in our priority queue.
struct Entry {
    rank: (i32, Reverse<u64>),
    job: Job,
}

impl LockedHeap {
    pub(crate) fn new(threads: usize) -> &'static Self {
        let pool = leak(Self::default());
        for _ in 0..threads {
            thread::spawn(|| {
                loop {
                    pool.take()();
                }
            });
        }
        pool
    }

    fn take(&self) -> Job {
        let mut state = self.state.lock().expect(UNPOISONED);
        loop {
            if let Some(entry) = state.heap.pop() {
                return entry.job;
            }
            state.sleepers += 1;
            state = self.arrived.wait(state).expect(UNPOISONED);
            state.sleepers -= 1;
        }
    }
}

impl Execute for &'static LockedHeap {
    #[inline]
    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.execute_at(0, task);
    }

    #[inline]
    fn execute_at(&self, priority: i32, task: impl FnOnce() + Send + 'static) {
        let job = Box::new(task);
        let mut state = self.state.lock().expect(UNPOISONED);
        state.pushed += 1;
        let rank = (priority, Reverse(state.pushed));
        state.heap.push(Entry { rank, job });
        let wake = state.sleepers > 0;
        drop(state);
        if wake {
            self.arrived.notify_one();
        }
    }
}

impl Ord for Entry {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank.cmp(&other.rank)
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

impl Eq for Entry {}
