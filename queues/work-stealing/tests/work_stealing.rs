//! The work-stealing queue's promises.

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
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
fn a_lowered_bound_voids_the_credit_of_a_tight_one() {
    let queue = WorkStealingQueue::bounded(1000).unwrap();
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

/// A queue, a lane that has taken a share of it, and the items that are left. Taking one goes by the
/// clock, so this tries until the oldest item is no longer the next that another taker is given.
fn with_a_share() -> (WorkStealingQueue<usize>, Box<dyn Lane<usize>>, Vec<usize>) {
    let started = Instant::now();
    loop {
        assert!(started.elapsed().as_secs() < 60, "no share was taken");
        let queue = WorkStealingQueue::new();
        (0..20_000).for_each(|item| queue.push(item).unwrap());
        let lane = queue.lane().unwrap();
        let mut gone = work(&*lane, 300);
        gone.extend(queue.pop());
        if gone[300] != 300 {
            gone.sort_unstable();
            let left = (0..20_000)
                .filter(|item| gone.binary_search(item).is_err())
                .collect();
            return (queue, lane, left);
        }
    }
}

#[test]
fn a_share_is_counted_evicted_and_drained_in_its_place() {
    let (queue, _lane, left) = with_a_share();
    assert_eq!(queue.len(), left.len());
    assert_eq!(queue.evict(&0), Eviction::Evicted(left[0]));
    assert_eq!(queue.extract(&mut |&item| item == left[1]), [left[1]]);
    assert_eq!(queue.drain(), left[2..]);
}

#[test]
fn the_share_of_a_worker_that_is_blocked_or_gone_is_stolen() {
    for gone in [false, true] {
        let (queue, lane, left) = with_a_share();
        let _blocked = (!gone).then_some(lane);
        let thief = queue.lane().unwrap();
        assert_eq!(thief.pop(), Some(left[0]));
        assert_eq!(work(&*thief, left.len() - 1), left[1..]);
        assert!(queue.is_empty());
    }
}

#[test]
fn a_worker_that_feeds_itself_starves_neither_its_share_nor_the_inlet() {
    let (_queue, lane, left) = with_a_share();
    lane.push(ENDLESS).unwrap();
    let found = work(&*lane, 4 * 32);
    assert_eq!(found[..2], left[..2]);
    assert!(found[2] > 512, "{found:?}");
}

#[test]
fn a_worker_that_takes_share_after_share_starves_no_submitter() {
    const LATE: usize = usize::MAX - 1;
    let (queue, lane, _) = with_a_share();
    // Enough threads that one of them has another inlet than this one's, whatever other tests do.
    for _ in 0..64 {
        thread::scope(|scope| drop(scope.spawn(|| queue.push(LATE).unwrap())));
    }
    assert!(work(&*lane, 5000).contains(&LATE));
}

#[test]
fn no_item_is_missed_or_counted_twice_while_workers_take_shares() {
    const ITEMS: usize = 200_000;
    let queue = WorkStealingQueue::new();
    (0..ITEMS).for_each(|item| queue.push(item).unwrap());
    let started_pops = AtomicUsize::new(0);
    let pop_half = || {
        let lane = queue.lane().unwrap();
        let pop = |_| {
            started_pops.fetch_add(1, Ordering::SeqCst);
            lane.pop().unwrap()
        };
        (0..ITEMS / 2).map(pop).collect::<Vec<_>>()
    };
    let mut popped = thread::scope(|scope| {
        let workers = [scope.spawn(pop_half), scope.spawn(pop_half)];
        while !workers.iter().all(|worker| worker.is_finished()) {
            let before = started_pops.load(Ordering::SeqCst);
            let len = queue.len();
            let after = started_pops.load(Ordering::SeqCst);
            // Each worker may have started a pop that has not removed its item.
            assert!((ITEMS - after..=ITEMS - before + 2).contains(&len));
        }
        workers.map(|worker| worker.join().unwrap()).concat()
    });
    popped.sort_unstable();
    assert!(popped.into_iter().eq(0..ITEMS));
}

#[test]
fn no_rhythm_of_a_workers_own_items_starves_a_submitter() {
    const LATE: usize = usize::MAX - 1;
    for phase in 0..128 {
        let (queue, lane, _) = with_a_share();
        for _ in 0..16 {
            thread::scope(|scope| drop(scope.spawn(|| queue.push(LATE).unwrap())));
        }
        let found = (0..5000).any(|pop| {
            (pop % 128 == phase).then(|| lane.push(0).unwrap());
            lane.pop() == Some(LATE)
        });
        assert!(found, "in phase {phase}");
    }
}
