//! The promises that take a race to check.
//!
//! No thread here waits for another to make progress, so the checks stay quick on a busy machine.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{iter, panic, thread};

use pool_api::{Eviction, Lane, Next, PushError, Queue};

use crate::item::{ids, sorted, swept};
use crate::kit::store;
use crate::{Item, Kit, Order};

const THREADS: usize = 4;
const STEPS: usize = 5_000;
const ROUNDS: usize = 50;

/// While threads push, pop, evict, extract and sweep, what comes out is what went in.
pub fn each_item_leaves_exactly_once(kit: &Kit) {
    for capacity in [1, 200] {
        let queue = kit.queue(capacity);
        let outcomes = race(THREADS, |thread| {
            let mut door = Door::new(&*queue, thread);
            let mut out = Vec::new();
            for id in thread * STEPS..(thread + 1) * STEPS {
                let item = Item::new(id).with_urgency((id * 7 % 11) as i32);
                out.extend(door.push(item, 2).err().map(PushError::into_inner));
                match id % 101 {
                    0 => out.extend(queue.extract(&mut |item| item.id % 2 == 0)),
                    1 => door = Door::new(&*queue, thread),
                    2..10 => {
                        if let Eviction::Evicted(item) = queue.evict(&Item::new(0).with_urgency(5))
                        {
                            out.push(item);
                        }
                    }
                    10..39 => {}
                    39 => out.extend(swept(&*queue, |id| id % 3 == 0)),
                    _ => out.extend(door.pop()),
                }
            }
            out
        });
        let left = queue.len();
        let rest = queue.drain();
        assert_eq!(left, rest.len(), "the length has drifted");
        let out = sorted(ids(outcomes.into_iter().flatten().chain(rest)));
        assert!(out.into_iter().eq(0..THREADS * STEPS), "lost or doubled");
    }
}

/// Unless the order is [`Order::Other`], each taker gets one thread's equal items as they were pushed.
pub fn one_threads_items_stay_in_order(kit: &Kit) {
    if kit.order == Order::Other {
        return;
    }
    let queue = kit.queue(200);
    race(THREADS, |thread| {
        let mut latest = [None; THREADS];
        for step in 0..STEPS {
            let _full = queue.push_with_slack(Item::new(step * THREADS + thread), 2);
            let burst = if step % 8 == 7 { 7 } else { 0 };
            for Item { id, .. } in iter::from_fn(|| queue.pop()).take(burst) {
                let before = latest[id % THREADS].replace(id);
                assert!(before < Some(id), "{id} left after {before:?}");
            }
        }
    });
}

/// A drain straight after `close` finds every item that was accepted, or ever will be.
pub fn closing_is_atomic_with_pushing(kit: &Kit) {
    const MOST: usize = 300;
    for round in 0..ROUNDS {
        let queue = kit.queue(THREADS * MOST);
        let drained = AtomicUsize::new(0);
        let accepted = race(THREADS, |thread| {
            let door = Door::new(&*queue, thread);
            let mut accepted = 0;
            for step in 0..MOST {
                if thread == 0 && step == round * MOST / ROUNDS {
                    queue.close();
                    drained.store(queue.drain().len(), Ordering::Relaxed);
                }
                accepted += usize::from(door.push(Item::new(thread * MOST + step), MOST).is_ok());
            }
            accepted
        });
        assert_eq!(drained.into_inner(), accepted.iter().sum::<usize>());
        assert_eq!(queue.len(), 0, "an item arrived after the drain");
    }
}

/// An item never goes out of sight while another thread looks it over and leaves it.
pub fn a_finished_push_is_visible(kit: &Kit) {
    let queue = kit.queue(4);
    let done = AtomicBool::new(false);
    race(2, |thread| {
        let lane = queue.lane();
        if thread == 0 {
            while !done.load(Ordering::Relaxed) {
                assert!(queue.extract(&mut |_| false).is_empty());
                assert!(swept(&*queue, |_| false).is_empty());
            }
            return;
        }
        let _done = SetOnDrop(&done);
        for id in 0..STEPS {
            match &lane {
                Some(lane) if id % 4 > 0 => lane.push(Item::new(id)).expect("the queue is open"),
                _ => store(&*queue, Item::new(id)),
            }
            assert_ne!(queue.next(), Next::Empty, "`next` misses item {id}");
            assert!(!queue.is_empty(), "`is_empty` misses item {id}");
            assert_eq!(queue.len(), 1, "`len` with item {id} alone");
            let out = if id % 3 == 0 {
                ids(queue.drain())
            } else {
                ids(queue.pop())
            };
            assert_eq!(out, [id]);
        }
    });
}

/// Threads that race for the last places fill them all, and an exact bound lets in no more.
pub fn racing_pushes_keep_to_the_bound(kit: &Kit) {
    for asked in (1..=ROUNDS).map(|round| round * round / 8 + 1) {
        let queue = kit.queue(asked);
        let accepted = race(THREADS, |thread| {
            let own = thread * asked..(thread + 1) * asked;
            own.filter(|&id| queue.push(Item::new(id)).is_ok()).count()
        });
        let accepted: usize = accepted.iter().sum();
        let room = queue.capacity().unwrap_or(usize::MAX).min(THREADS * asked);
        assert!(accepted >= room, "only {accepted} of {room} got in");
        if kit.exact_bound(&*queue).is_some() {
            assert_eq!(accepted, room);
        }
        assert_eq!(queue.len(), accepted);
    }
}

/// Starts `threads` threads together, and gives what each returns.
fn race<R: Send>(threads: usize, body: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let start = Barrier::new(threads);
    let run = |thread| {
        start.wait();
        body(thread)
    };
    thread::scope(|scope| {
        let racers: Vec<_> = (0..threads)
            .map(|thread| scope.spawn(move || run(thread)))
            .collect();
        let outcomes = racers.into_iter().map(|racer| racer.join());
        outcomes
            .map(|outcome| outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)))
            .collect()
    })
}

/// A thread's way into the queue: odd threads use a lane if there are lanes.
struct Door<'a> {
    queue: &'a dyn Queue<Item>,
    lane: Option<Box<dyn Lane<Item>>>,
}

impl<'a> Door<'a> {
    fn new(queue: &'a dyn Queue<Item>, thread: usize) -> Self {
        let lane = (thread % 2 == 1).then(|| queue.lane()).flatten();
        Self { queue, lane }
    }

    fn push(&self, item: Item, slack: usize) -> Result<(), PushError<Item>> {
        match &self.lane {
            Some(lane) => lane.push(item),
            None => self.queue.push_with_slack(item, slack),
        }
    }

    fn pop(&self) -> Option<Item> {
        match &self.lane {
            Some(lane) => lane.pop_if(&|item| item.id % 2 == 0).or_else(|| lane.pop()),
            None => self.queue.pop(),
        }
    }
}

/// Lets the other thread stop even if this one fails.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
