//! The delay queue alone: its timers and its ready items must act as one queue.

use std::sync::Arc;

use pool_api::{Delayed, Moment, Next, Queue};
use pool_queue_delay::DelayQueue;

use crate::kit::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Item {
    Ready(u8),
    Timer(Moment),
}

use Item::{Ready, Timer};

impl Delayed for Item {
    fn due(&self) -> Option<Moment> {
        match *self {
            Ready(_) => None,
            Timer(due) => Some(due),
        }
    }
}

/// Starts with `items` in a queue, and runs `there` on another thread while `here` runs on this one.
fn race(
    items: &[Item],
    there: impl FnOnce(&DelayQueue<Item>) + Send + 'static,
    here: impl FnOnce(&DelayQueue<Item>),
) -> Arc<DelayQueue<Item>> {
    let queue = Arc::new(DelayQueue::new());
    for &item in items {
        queue.push(item).unwrap();
    }
    let shared = queue.clone();
    let other = spawn(move || there(&shared));
    here(&queue);
    other.join().unwrap();
    queue
}

#[test]
fn items_stay_in_sight_and_in_order_while_they_become_timers() {
    let looks: [fn(&DelayQueue<Item>); 3] = [
        |queue| assert_eq!(queue.len(), 2),
        |queue| assert_eq!(queue.next(), Next::At(Moment::ORIGIN)),
        |queue| assert_eq!([queue.pop(), queue.pop()], [0, 1].map(Ready).map(Some)),
    ];
    for look in looks {
        explore(3, move || {
            let convert = |queue: &DelayQueue<Item>| assert_eq!(queue.extract(&mut |_| false), []);
            race(&[Ready(0), Ready(1)], convert, look);
        });
    }
}

#[test]
fn once_one_kind_of_item_is_refused_so_is_the_other() {
    let (timer, ready) = (Timer(Moment::NEVER), Ready(0));
    for items in [[timer, ready], [ready, timer]] {
        explore(3, move || {
            race(&[], DelayQueue::close, |queue| {
                assert_ne!(items.map(|item| queue.push(item).is_ok()), [false, true]);
            });
        });
    }
}

#[test]
fn closing_against_reopening_leaves_the_queue_wholly_open_or_closed() {
    explore(3, || {
        let queue = race(&[], DelayQueue::close, DelayQueue::reopen);
        let takes = |item| queue.push(item).is_ok();
        assert_eq!(takes(Ready(0)), takes(Timer(Moment::NEVER)));
    });
}

#[test]
fn extracting_keeps_an_overtaken_push_in_its_place() {
    explore(3, || {
        let overtake = |queue: &DelayQueue<Item>| {
            advance_clock(SECOND);
            queue.push(Ready(1)).unwrap();
        };
        let queue = race(&[], overtake, |queue| queue.push(Ready(0)).unwrap());
        let first = queue.next();
        assert_eq!(queue.extract(&mut |_| false), []);
        assert_eq!(queue.next(), first);
    });
}

/// The model's clock orders nothing, so loom would let `pop` see the new time and miss the push.
#[cfg(pool_shuttle)]
#[test]
fn a_timer_does_not_pass_an_item_that_came_before_it_was_due() {
    explore(3, || {
        let timer = Timer(Moment::after(SECOND));
        let push_in_time = |queue: &DelayQueue<Item>| {
            queue.push(Ready(0)).unwrap();
            advance_clock(SECOND);
        };
        race(&[timer], push_in_time, |queue| {
            assert_ne!(queue.pop(), Some(timer));
        });
    });
}
