//! What the queues allocate, and when they give it back.

use allocation_counter::measure;
use pool_api::{Moment, Queue};
use pool_queue_array::ArrayQueue;
use pool_queue_conformance::Item;
use pool_queue_delay::DelayQueue;
use pool_queue_linked::LinkedQueue;
use pool_queue_priority::PriorityQueue;
use pool_queue_work_stealing::WorkStealingQueue;

const BACKLOG: usize = 60_000;

/// Pushes a backlog of items that are due, through a lane if the queue has them.
fn fill(queue: &dyn Queue<Item>, key: fn(usize) -> usize) {
    let lane = queue.lane();
    for id in 0..BACKLOG {
        let item = Item::new(id)
            .with_urgency(key(id) as i32)
            .due_at(Moment::from_nanos(key(id) as u64));
        match &lane {
            Some(lane) => lane.push(item).unwrap(),
            None => queue.push(item).unwrap(),
        }
    }
}

#[test]
fn memory_follows_the_length_down() {
    type Make = fn() -> Box<dyn Queue<Item>>;
    let queues: [Make; _] = [
        || Box::new(LinkedQueue::unbounded()),
        || Box::new(PriorityQueue::unbounded()),
        || Box::new(DelayQueue::new()),
        || Box::new(WorkStealingQueue::new()),
    ];
    let keys: [fn(usize) -> usize; _] = [|id| id, |id| id % 8, |id| id * 7919 % 65_521];
    let shortenings: [fn(&dyn Queue<Item>); _] = [
        |queue| (100..BACKLOG).for_each(|_| drop(queue.pop())),
        |queue| drop(queue.extract(&mut |item| item.id() % 600 != 0)),
        |queue| queue.sweep(&mut |item| item.id() % 600 != 0, &mut drop),
    ];
    std::thread::sleep(Moment::from_nanos(1 << 16).remaining());
    for (kind, make) in queues.into_iter().enumerate() {
        for (key, shorten) in keys
            .into_iter()
            .flat_map(|key| shortenings.map(|way| (key, way)))
        {
            let queue = make();
            let full = measure(|| fill(&*queue, key)).bytes_current;
            let left = full + measure(|| shorten(&*queue)).bytes_current;
            assert_eq!(queue.len(), 100);
            assert!(left < full / 4, "queue {kind} keeps {left} of {full} bytes");
        }
    }
}

#[test]
fn the_array_queue_allocates_only_when_it_is_made() {
    for capacity in [1, 100, 3_000, 20_000] {
        let queue = ArrayQueue::new(capacity).unwrap();
        let allocations = measure(|| {
            for round in 1..12 {
                while queue.push_with_slack(round, usize::MAX).is_ok() {}
                assert!(queue.extract(&mut |_| false).is_empty());
                (0..=capacity / round).for_each(|_| assert!(queue.pop().is_some()));
            }
        });
        assert_eq!(allocations.count_total, 0, "capacity {capacity}");
    }
}

#[test]
fn lanes_that_come_and_go_do_not_pile_up() {
    let queue = WorkStealingQueue::new();
    let come_and_go = || {
        let lanes = [queue.lane().unwrap(), queue.lane().unwrap()];
        lanes[0].push(1).unwrap();
        drop(lanes);
        assert_eq!(queue.pop(), Some(1));
    };
    come_and_go();
    let kept = measure(|| (0..1000).for_each(|_| come_and_go())).bytes_current;
    assert!(kept < 1000, "{kept} bytes");
}
