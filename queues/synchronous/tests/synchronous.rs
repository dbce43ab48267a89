//! The synchronous queue's promises.

use pool_api::{CapacityError, Eviction, PushError, Queue};
use pool_queue_conformance::{Kit, Order, conformance};
use pool_queue_synchronous::SynchronousQueue;

conformance!(
    synchronous,
    Kit::new(Order::Fifo, |_| SynchronousQueue::new())
);

#[test]
fn it_accepts_one_item_for_each_waiting_taker() {
    let queue = SynchronousQueue::new();
    assert_eq!(queue.push('a'), Err(PushError::Full('a')));
    assert_eq!(queue.push_with_slack('b', 1), Ok(()));
    assert_eq!(queue.push_with_slack('c', 1), Err(PushError::Full('c')));
    assert_eq!(queue.evict(&'c'), Eviction::Nothing);
    assert_eq!(queue.pop(), Some('b'));
}

#[test]
fn it_cannot_be_given_a_buffer() {
    let queue = SynchronousQueue::<char>::new();
    assert_eq!(queue.set_capacity(Some(1)), Err(CapacityError::Fixed));
    assert_eq!(queue.capacity(), Some(0));
}
