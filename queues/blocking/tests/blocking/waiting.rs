//! Waiting for items and for room.

use std::iter;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use pool_api::Task;
use pool_queue_array::ArrayQueue;
use pool_queue_blocking::{BlockingQueue, PutError, TakeError};
use pool_queue_conformance::Item;
use pool_queue_delay::DelayQueue;
use pool_queue_linked::LinkedQueue;
use pool_queue_priority::PriorityQueue;
use pool_queue_synchronous::SynchronousQueue;
use pool_queue_work_stealing::WorkStealingQueue;

use crate::spy::{spy_on, start};

const BRIEF: Duration = Duration::from_millis(5);

fn take_id(queue: &BlockingQueue<Item>) -> Result<usize, TakeError> {
    queue.take().map(|item| item.id())
}

#[test]
fn every_queue_carries_each_item_once_from_many_threads_to_many() {
    const EACH: usize = 300;
    let queues = [
        BlockingQueue::new(SynchronousQueue::new()),
        BlockingQueue::new(LinkedQueue::bounded(2).unwrap()),
        BlockingQueue::new(ArrayQueue::new(1).unwrap()),
        BlockingQueue::new(PriorityQueue::bounded(2).unwrap()),
        BlockingQueue::new(DelayQueue::new()),
        BlockingQueue::new(WorkStealingQueue::bounded(2).unwrap()),
    ];
    for queue in queues.map(Arc::new) {
        let takers = [(); 3].map(|()| {
            start(&queue, |queue| {
                Vec::from_iter(iter::from_fn(|| take_id(queue).ok()))
            })
        });
        let putters = [0, 1, 2].map(|n| {
            start(&queue, move |queue| {
                (n * EACH..(n + 1) * EACH).try_for_each(|id| queue.put(Item::new(id)))
            })
        });
        putters.into_iter().for_each(|join| join().unwrap());
        queue.close();
        let mut taken = takers.map(|join| join()).concat();
        taken.sort_unstable();
        assert!(taken.into_iter().eq(0..3 * EACH), "{queue:?}");
    }
}

#[test]
fn the_forms_that_give_up_say_why_and_return_the_item() {
    let queue = BlockingQueue::new(LinkedQueue::bounded(1).unwrap());
    let began = Instant::now();
    assert_eq!(queue.try_take(), Err(TakeError::Empty));
    assert_eq!(queue.take_timeout(Duration::ZERO), Err(TakeError::TimedOut));
    assert_eq!(queue.take_timeout(BRIEF), Err(TakeError::TimedOut));
    assert_eq!(queue.put_timeout(1, Duration::ZERO), Ok(()));
    assert_eq!(queue.try_put(2), Err(PutError::Full(2)));
    assert_eq!(queue.put_timeout(3, BRIEF), Err(PutError::TimedOut(3)));
    assert!(began.elapsed() >= 2 * BRIEF);

    queue.close();
    assert_eq!(queue.put(4), Err(PutError::Closed(4)));
    assert_eq!(queue.take(), Ok(1));
    assert_eq!(queue.take(), Err(TakeError::Closed));
    assert_eq!(queue.try_take(), Err(TakeError::Closed));
}

#[test]
fn close_wakes_every_taker() {
    let (queue, counts) = spy_on(LinkedQueue::unbounded());
    let takers = [(); 4].map(|()| start(&queue, take_id));
    counts.await_takers(4);
    queue.close();
    assert_eq!(takers.map(|join| join()), [Err(TakeError::Closed); 4]);
}

#[test]
fn close_wakes_every_putter() {
    let (queue, counts) = spy_on(SynchronousQueue::new());
    let putters = [0, 1, 2, 3].map(|id| start(&queue, move |queue| queue.put(Item::new(id))));
    counts.await_putters(4);
    queue.close();
    for (id, join) in putters.into_iter().enumerate() {
        assert!(matches!(join(), Err(PutError::Closed(item)) if item.id() == id));
    }
}

#[test]
fn drain_lets_in_as_many_putters_as_it_makes_room_for() {
    let (queue, counts) = spy_on(LinkedQueue::bounded(3).unwrap());
    (0..3).for_each(|id| queue.put(Item::new(id)).unwrap());
    let putters = [3, 4, 5].map(|id| start(&queue, move |queue| queue.put(Item::new(id))));
    counts.await_putters(3);
    assert_eq!(queue.drain().len(), 3);
    putters.into_iter().for_each(|join| join().unwrap());
    assert_eq!(queue.len(), 3);
}

#[test]
fn an_item_wakes_one_taker() {
    let (queue, counts) = spy_on(LinkedQueue::unbounded());
    let takers: Vec<_> = (1..=8)
        .map(|waiting| {
            let taker = start(&queue, take_id);
            counts.await_takers(waiting);
            taker
        })
        .collect();
    for (id, join) in takers.into_iter().enumerate() {
        queue.put(Item::new(id)).unwrap();
        assert_eq!(join(), Ok(id));
    }
    assert_eq!(counts.sleeps.load(SeqCst), 8, "a taker woke for nothing");
}

#[test]
fn a_synchronous_queue_accepts_only_what_takers_wait_for() {
    let (queue, counts) = spy_on(SynchronousQueue::new());
    assert_eq!(
        queue.take_timeout(Duration::ZERO).err(),
        Some(TakeError::TimedOut)
    );
    assert!(queue.try_put(Item::new(0)).is_err());
    counts.sleeps.store(0, SeqCst);
    let takers = [(); 2].map(|()| start(&queue, take_id));
    counts.await_takers(2);
    let accepted = [1, 2, 3].map(|id| queue.try_put(Item::new(id)).is_ok());
    assert_eq!(accepted, [true, true, false]);
    assert_eq!(takers.map(|join| join().unwrap()).iter().sum::<usize>(), 3);
}

#[test]
fn a_taker_that_is_timing_out_still_receives_what_was_accepted_for_it() {
    let queue = Arc::new(BlockingQueue::new(SynchronousQueue::new()));
    let putter = start(&queue, |queue| {
        let mut accepted = 0;
        while !queue.is_closed() {
            accepted += usize::from(queue.try_put(Item::new(accepted)).is_ok());
        }
        accepted
    });
    let mut received = 0;
    for _ in 0..20_000 {
        received += usize::from(queue.take_timeout(Duration::ZERO).is_ok());
        assert!(queue.is_empty(), "an item was left with no taker");
    }
    queue.close();
    assert_eq!(putter(), received);
}

#[test]
fn waits_end_when_their_task_is_interrupted() {
    let (queue, counts) = spy_on(SynchronousQueue::new());
    let inside = Arc::clone(&queue);
    let (task, handle) = Task::with_handle(move || (take_id(&inside), inside.put(Item::new(7))));
    let runner = start(&queue, |_| task.run());
    counts.await_takers(1);
    handle.cancel();
    runner();
    let (taken, put) = handle.join().unwrap();
    assert_eq!(taken, Err(TakeError::Interrupted));
    assert!(matches!(put, Err(PutError::Interrupted(item)) if item.id() == 7));
}
