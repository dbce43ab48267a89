//! Waiting for items to come due.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use pool_api::{Delayed, Moment};
use pool_queue_blocking::{BlockingQueue, TakeError};
use pool_queue_conformance::Item;
use pool_queue_delay::DelayQueue;

use crate::spy::{spy_on, start};

fn due_in(id: usize, millis: u64) -> Item {
    Item::new(id).due_at(Moment::after(Duration::from_millis(millis)))
}

fn take_when_due(queue: &BlockingQueue<Item>) -> Result<usize, TakeError> {
    let item = queue.take()?;
    assert!(item.due() <= Some(Moment::now()), "{item:?} left early");
    Ok(item.id())
}

#[test]
fn an_earlier_item_wakes_a_taker_that_waits_for_a_later_one() {
    let (queue, counts) = spy_on(DelayQueue::new());
    queue.put(due_in(0, 3_600_000)).unwrap();
    let taker = start(&queue, take_when_due);
    counts.await_takers(1);
    queue.put(due_in(1, 5)).unwrap();
    assert_eq!(taker(), Ok(1));
}

#[test]
fn a_taker_that_gives_up_hands_on_the_watch() {
    let (queue, counts) = spy_on(DelayQueue::new());
    queue.put(due_in(0, 200)).unwrap();
    let impatient = start(&queue, |queue| {
        queue.take_timeout(Duration::from_millis(50)).is_ok()
    });
    let patient = start(&queue, move |queue| {
        // On a stalled machine the item is due before the first taker waits.
        while counts.sleeps.load(SeqCst) == 0 && !queue.is_empty() {
            std::thread::yield_now();
        }
        take_when_due(queue).is_ok()
    });
    let first_took_it = impatient();
    if first_took_it {
        queue.close();
    }
    assert_eq!(patient(), !first_took_it);
}

#[test]
fn one_taker_at_a_time_watches_the_clock() {
    const TAKERS: usize = 24;
    let (queue, counts) = spy_on(DelayQueue::new());
    (0..TAKERS).for_each(|id| queue.put(due_in(id, 50 + 3 * id as u64)).unwrap());
    let takers = [(); TAKERS].map(|()| start(&queue, take_when_due));
    let mut taken = takers.map(|join| join().unwrap());
    taken.sort_unstable();
    assert!(taken.into_iter().eq(0..TAKERS));
    // If all woke for each item, there would be about 300.
    assert!(counts.sleeps.load(SeqCst) <= 4 * TAKERS);
}

#[test]
fn a_closed_queue_still_gives_its_items_when_due_and_then_ends_every_wait() {
    let (queue, _) = spy_on(DelayQueue::new());
    queue.put(due_in(0, 20)).unwrap();
    queue.close();
    let ends = [(); 3]
        .map(|()| start(&queue, take_when_due))
        .map(|join| join());
    let count = |end| ends.iter().filter(|&&other| other == end).count();
    assert_eq!((count(Ok(0)), count(Err(TakeError::Closed))), (1, 2));
}

#[test]
fn draining_a_closed_queue_ends_the_wait_for_its_items() {
    let (queue, counts) = spy_on(DelayQueue::new());
    queue.put(Item::new(0).due_at(Moment::NEVER)).unwrap();
    queue.close();
    let takers = [(); 2].map(|()| start(&queue, take_when_due));
    counts.await_takers(2);
    assert_eq!(queue.try_take().err(), Some(TakeError::Empty));
    assert_eq!(queue.drain().len(), 1);
    assert_eq!(takers.map(|join| join()), [Err(TakeError::Closed); 2]);
}
