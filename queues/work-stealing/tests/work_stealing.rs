//! The work-stealing queue's promises.

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, thread};

use pool_api::{Abilities, CapacityError, Eviction, Lane, Next, PushError, Queue};
use pool_queue_conformance::{Kit, Order, conformance};
use pool_queue_work_stealing::WorkStealingQueue;

conformance!(
    bounded,
    Kit::new(Order::Other, |capacity| WorkStealingQueue::bounded(
        capacity
    )
    .unwrap())
    .exact_up_to(16)
);
conformance!(
    unbounded,
    Kit::new(Order::Other, |_| WorkStealingQueue::new())
);

/// Stands for a task that submits its successor, for ever.
const ENDLESS: usize = usize::MAX;

/// Pops `pops` times, replacing each endless item, and gives the others.
fn work(lane: &dyn Lane<usize>, pops: usize) -> Vec<usize> {
    let mut found = Vec::new();
    for _ in 0..pops {
        match lane.pop().unwrap() {
            ENDLESS => lane.push(ENDLESS).unwrap(),
            item => found.push(item),
        }
    }
    found.sort_unstable();
    found
}

#[test]
fn an_impossible_capacity_is_an_error() {
    let error = |capacity| WorkStealingQueue::<u64>::bounded(capacity).unwrap_err();
    assert_eq!(error(0), CapacityError::Zero);
    assert_eq!(error(usize::MAX), CapacityError::TooLarge(usize::MAX));
}

#[test]
fn one_threads_outside_pushes_leave_and_are_evicted_in_order() {
    let queue = WorkStealingQueue::new();
    (0..500).for_each(|item| queue.push(item).unwrap());
    assert_eq!(queue.evict(&500), Eviction::Evicted(0));
    let lane = queue.lane().unwrap();
    assert!(iter::from_fn(|| lane.pop()).eq(1..500));
}

#[test]
fn a_worker_that_feeds_itself_starves_no_submitter() {
    let queue = WorkStealingQueue::new();
    // Whichever inlet this fills never runs dry.
    (0..1000).for_each(|_| queue.push(1000).unwrap());
    let lane = queue.lane().unwrap();
    lane.push(ENDLESS).unwrap();
    for item in 0..3 {
        thread::scope(|scope| drop(scope.spawn(|| queue.push(item).unwrap())));
    }
    // Other tests' threads may have put one of ours in the crowded inlet, behind the 1,000.
    let found = work(&*lane, 40 * 1010);
    assert_eq!(found[..4], [0, 1, 2, 1000]);
    assert_eq!(found.len(), 1003);
}

#[test]
fn a_worker_that_feeds_itself_starves_no_lane() {
    let queue = WorkStealingQueue::new();
    let [busy, blocked, gone] = [0, 1, 2].map(|item| {
        let lane = queue.lane().unwrap();
        lane.push(item).unwrap();
        lane
    });
    drop(gone);
    busy.push(ENDLESS).unwrap();
    assert_eq!(work(&*busy, 3 * 1024), [0, 1, 2]);
    drop(blocked);
}

#[test]
fn a_lane_takes_any_number_of_items() {
    let queue = WorkStealingQueue::bounded(1).unwrap();
    let lane = queue.lane().unwrap();
    (0..10_000).for_each(|item| lane.push(item).unwrap());
    assert_eq!(queue.len(), 10_000);
    assert!(work(&*lane, 10_000).into_iter().eq(0..10_000));
    assert_eq!(queue.abilities(), Abilities::OVERFLOWS);
}

#[test]
fn a_lowered_bound_applies_at_once() {
    let queue = WorkStealingQueue::new();
    queue.push(0).unwrap();
    queue.set_capacity(Some(1)).unwrap();
    assert_eq!(queue.push(1), Err(PushError::Full(1)));
}

#[test]
fn racing_submitters_overshoot_a_large_bound_by_little() {
    for (capacity, excess) in [(100, 25), (20_000, 1024)] {
        let queue = WorkStealingQueue::bounded(capacity).unwrap();
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| while queue.push(0).is_ok() {});
            }
        });
        assert!(
            (capacity..capacity + excess).contains(&queue.len()),
            "{queue:?}"
        );
    }
}

#[test]
fn an_item_stays_visible_while_its_owner_looks_at_it() {
    let queue = WorkStealingQueue::new();
    let lane = queue.lane().unwrap();
    lane.push(7).unwrap();
    let (looking, seen) = (Barrier::new(2), AtomicUsize::new(0));
    thread::scope(|scope| {
        let other = scope.spawn(|| {
            looking.wait();
            let next = queue.next();
            seen.store(queue.len(), Ordering::Relaxed);
            looking.wait();
            (next, queue.drain())
        });
        let unwanted = |_: &i32| {
            looking.wait();
            looking.wait();
            false
        };
        assert_eq!(lane.pop_if(&unwanted), None);
        assert_eq!(other.join().unwrap(), (Next::Ready, vec![7]));
    });
    assert_eq!(seen.into_inner(), 1);
}
