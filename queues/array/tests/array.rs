//! The array queue's promises.

use pool_api::{CapacityError, Queue};
use pool_queue_array::ArrayQueue;
use pool_queue_conformance::{Kit, Order, conformance};

conformance!(
    array,
    Kit::new(Order::Fifo, |capacity| ArrayQueue::new(capacity).unwrap()).fixed_storage()
);

#[test]
fn an_impossible_capacity_is_an_error() {
    let error = |capacity| ArrayQueue::<u64>::new(capacity).unwrap_err();
    assert_eq!(error(0), CapacityError::Zero);
    assert_eq!(error(usize::MAX), CapacityError::TooLarge(usize::MAX));
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_capacity_that_no_machine_can_allocate_is_an_error() {
    let error = ArrayQueue::<u64>::new(1 << 58).unwrap_err();
    assert_eq!(error, CapacityError::TooLarge(1 << 58));
}

#[test]
fn the_bound_is_fixed() {
    let queue = ArrayQueue::<u64>::new(4).unwrap();
    for other in [Some(3), Some(5), None] {
        assert_eq!(queue.set_capacity(other), Err(CapacityError::Fixed));
    }
    assert_eq!(queue.capacity(), Some(4));
    assert!(!queue.abilities().overflows);
}
