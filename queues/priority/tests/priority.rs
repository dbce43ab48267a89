//! The priority queue's promises.

use std::cmp::Reverse;
use std::iter;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pool_api::{CapacityError, Eviction, Prioritized, Queue};
use pool_queue_conformance::{Item, Kit, Order, conformance};
use pool_queue_priority::PriorityQueue;

conformance!(
    bounded,
    Kit::new(Order::Priority, |capacity| PriorityQueue::bounded(capacity)
        .unwrap())
);
conformance!(
    unbounded,
    Kit::new(Order::Priority, |_| PriorityQueue::unbounded())
);

fn holding(urgencies: impl IntoIterator<Item = i32>) -> PriorityQueue<Item> {
    let queue = PriorityQueue::unbounded();
    for (id, urgency) in urgencies.into_iter().enumerate() {
        queue.push(Item::new(id).with_urgency(urgency)).unwrap();
    }
    queue
}

#[test]
fn an_impossible_capacity_is_an_error() {
    let error = |capacity| PriorityQueue::<Item>::bounded(capacity).unwrap_err();
    assert_eq!(error(0), CapacityError::Zero);
    assert_eq!(error(usize::MAX), CapacityError::TooLarge(usize::MAX));
}

#[test]
fn the_bound_can_change_and_lowering_it_drops_nothing() {
    let queue = holding([1, 2, 3]);
    queue.set_capacity(Some(2)).unwrap();
    assert!(queue.push(Item::new(3)).is_err());
    queue.set_capacity(Some(4)).unwrap();
    queue.push(Item::new(3)).unwrap();
    assert_eq!(queue.len(), 4);
}

#[test]
fn eviction_takes_the_oldest_of_the_least_urgent_and_never_an_equal() {
    let queue = holding([5, 1, 9, 1]);
    let evict = |urgency| queue.evict(&Item::new(4).with_urgency(urgency));
    assert!(matches!(evict(1), Eviction::Newcomer));
    assert!(matches!(evict(2), Eviction::Evicted(item) if item.id() == 1));
    assert!(matches!(evict(2), Eviction::Evicted(item) if item.id() == 3));
    assert!(matches!(evict(2), Eviction::Newcomer));
}

#[test]
fn a_long_backlog_leaves_as_a_stable_sort_would_order_it() {
    let patterns: [fn(i32) -> i32; 5] = [
        |n| n.wrapping_mul(0x61c8_8647),
        |n| n % 8,
        |n| n / 3,
        |n| if n % 2 == 0 { -n } else { 1_000_000 - n },
        |n| 1 << (n % 32),
    ];
    for pattern in patterns {
        let queue = holding((0..20_000).map(pattern));
        let left: Vec<_> = iter::from_fn(|| queue.pop()).collect();
        assert_eq!(left.len(), 20_000);
        assert!(left.is_sorted_by_key(|item| (Reverse(item.urgency()), item.id())));
    }
}

#[test]
fn a_panic_while_selecting_loses_nothing() {
    let queue = holding(0..100);
    let mut select = |item: &Item| item.id() != 50 || panic!("on purpose");
    assert!(catch_unwind(AssertUnwindSafe(|| queue.extract(&mut select))).is_err());
    assert_eq!((queue.len(), queue.drain().len()), (100, 100));
}

#[test]
fn a_backlog_that_came_in_order_is_still_overtaken_and_evicted_from() {
    let queue = holding([5, 5, 3, 3, 1]);
    let pop = || queue.pop().map(|item| item.id());
    assert_eq!(pop(), Some(0));
    queue.push(Item::new(5).with_urgency(5)).unwrap();
    assert_eq!([pop(), pop()], [Some(1), Some(5)]);

    let queue = holding([5, 3, 1]);
    assert!(queue.pop().is_some());
    let evicted = queue.evict(&Item::new(3).with_urgency(2));
    assert!(matches!(evicted, Eviction::Evicted(item) if item.id() == 2));
}
