//! The delay queue's promises.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use pool_api::{Abilities, Delayed, Moment, Next, Packed, Queue};
use pool_queue_conformance::{Item, Kit, Order, conformance};
use pool_queue_delay::DelayQueue;

conformance!(delay, Kit::new(Order::Due, |_| DelayQueue::new()));

conformance!(
    packed,
    Kit::new(Order::Due, |_| DelayQueue::packed::<Boxed>())
);

struct Boxed(Box<Item>);

impl Packed<Item> for Boxed {
    fn pack(item: Item) -> Self {
        Self(Box::new(item))
    }

    fn unpack(packed: Self) -> Item {
        *packed.0
    }

    fn peek<R>(packed: &Self, look: impl FnOnce(&Item) -> R) -> R {
        look(&packed.0)
    }
}

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn an_item_with_no_due_time_is_due_on_arrival() {
    let queue = DelayQueue::new();
    queue
        .push(Item::new(0).due_at(Moment::after(HOUR)))
        .unwrap();
    queue.push(Item::new(1).due_at(Moment::now())).unwrap();
    queue.push(Item::new(2)).unwrap();
    let pop = || queue.pop().map(|item| item.id());
    assert_eq!([pop(), pop(), pop()], [Some(1), Some(2), None]);
    assert_eq!(queue.abilities(), Abilities::DELAYS);
}

#[test]
fn removing_the_earliest_item_moves_the_next_due_time() {
    let (sooner, later) = (Moment::after(HOUR), Moment::after(2 * HOUR));
    let queue = DelayQueue::new();
    queue.push(Item::new(0).due_at(later)).unwrap();
    queue.push(Item::new(1).due_at(sooner)).unwrap();
    assert_eq!(queue.next(), Next::At(sooner));
    assert_eq!(queue.extract(&mut |item| item.id() == 1).len(), 1);
    assert_eq!(queue.next(), Next::At(later));
}

#[test]
fn many_timers_are_extracted_in_due_order_with_ties_as_they_came() {
    let start = Moment::after(HOUR);
    let queue = DelayQueue::new();
    for id in 0..20_000 {
        let due = start + Duration::from_millis(id as u64 * 7919 % 3000);
        queue.push(Item::new(id).due_at(due)).unwrap();
    }
    for half in [queue.extract(&mut |item| item.id() % 2 == 0), queue.drain()] {
        assert_eq!(half.len(), 10_000);
        assert!(half.is_sorted_by_key(|item| (item.due(), item.id())));
    }
}

#[test]
fn ties_with_an_item_that_was_due_on_arrival_leave_as_they_came() {
    let pop_all = |queue: &DelayQueue<Item>| std::iter::from_fn(|| queue.pop()).collect();
    for remove_all in [pop_all, DelayQueue::drain] {
        let queue = DelayQueue::new();
        while Moment::now() == Moment::ORIGIN {}
        queue.push(Item::new(1)).unwrap();
        let Next::At(arrival) = queue.next() else {
            panic!("the queue tells due times");
        };
        while Moment::now() <= arrival {}
        queue.push(Item::new(4)).unwrap();
        queue.push(Item::new(2).due_at(arrival)).unwrap();
        queue.push(Item::new(3).due_at(arrival)).unwrap();
        queue.push(Item::new(0).due_at(Moment::ORIGIN)).unwrap();
        let ids: Vec<_> = remove_all(&queue).iter().map(Item::id).collect();
        assert_eq!(ids, [0, 1, 2, 3, 4]);
    }
}

#[test]
fn a_panic_in_packing_strands_no_other_item() {
    struct Fussy(Item);

    impl Packed<Item> for Fussy {
        fn pack(item: Item) -> Self {
            assert_ne!(item.id(), 1, "this one cannot be packed");
            Self(item)
        }

        fn unpack(packed: Self) -> Item {
            packed.0
        }

        fn peek<R>(packed: &Self, look: impl FnOnce(&Item) -> R) -> R {
            look(&packed.0)
        }
    }

    let queue = DelayQueue::packed::<Fussy>();
    for id in 0..3 {
        queue.push(Item::new(id)).unwrap();
    }
    assert!(catch_unwind(AssertUnwindSafe(|| queue.drain())).is_err());
    let len = queue.len();
    let pop = || queue.pop().map(|item| item.id());
    assert_eq!((len, [pop(), pop(), pop()]), (2, [Some(0), Some(2), None]));
}
