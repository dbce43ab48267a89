//! The linked queue's promises.

use std::iter;

use pool_api::{Abilities, CapacityError, PushError, Queue};
use pool_queue_conformance::{Kit, Order, conformance};
use pool_queue_linked::LinkedQueue;

conformance!(
    bounded,
    Kit::new(Order::Fifo, |capacity| LinkedQueue::bounded(capacity)
        .unwrap())
);
conformance!(
    unbounded,
    Kit::new(Order::Fifo, |_| LinkedQueue::unbounded())
);

#[test]
fn an_impossible_capacity_is_an_error() {
    let error = |capacity| LinkedQueue::<u64>::bounded(capacity).unwrap_err();
    assert_eq!(error(0), CapacityError::Zero);
    assert_eq!(error(usize::MAX), CapacityError::TooLarge(usize::MAX));
}

#[test]
fn the_bound_can_change_and_lowering_it_drops_nothing() {
    let queue = LinkedQueue::bounded(1).unwrap();
    queue.set_capacity(Some(3)).unwrap();
    (0..3).for_each(|item| queue.push(item).unwrap());
    queue.set_capacity(Some(2)).unwrap();
    assert_eq!(queue.pop(), Some(0));
    assert_eq!(queue.push(3), Err(PushError::Full(3)));
    queue.set_capacity(None).unwrap();
    queue.push(3).unwrap();
    assert_eq!(queue.drain(), [1, 2, 3]);
    assert_eq!(queue.abilities(), Abilities::OVERFLOWS);
}

#[test]
fn extracting_from_a_long_backlog_keeps_the_order() {
    let queue = LinkedQueue::unbounded();
    (0..10_000).for_each(|item| queue.push(item).unwrap());
    assert_eq!(queue.pop(), Some(0));
    let thirds = queue.extract(&mut |item| item % 3 == 0);
    queue.push(10_000).unwrap();
    assert!(thirds.into_iter().eq((3..10_000).step_by(3)));
    assert!(iter::from_fn(|| queue.pop()).eq((0..=10_000).filter(|item| item % 3 != 0)));
}
