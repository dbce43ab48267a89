//! The promises that one thread can check.

use std::sync::Arc;
use std::time::Duration;
use std::{iter, thread};

use pool_api::{Moment, Next, PushError};

use crate::item::{ids, sorted, swept};
use crate::kit::store;
use crate::{Item, Kit};

/// A queue takes as many items as its capacity, refuses the next, and has room again after a pop.
pub fn a_full_queue_hands_the_item_back(kit: &Kit) {
    for asked in [1, 4, 100] {
        let queue = kit.queue(asked);
        let room = queue.capacity().unwrap_or(asked);
        for id in 0..room {
            queue.push(Item::new(id)).expect("there is room");
        }
        assert_eq!(queue.len(), room);
        if kit.exact_bound(&*queue).is_some() {
            let refused = queue.push(Item::new(room));
            assert!(
                matches!(&refused, Err(PushError::Full(item)) if item.id == room),
                "a push past capacity {room} gave {refused:?}"
            );
        }
        if queue.pop().is_some() {
            queue.push(Item::new(room)).expect("a pop makes room");
        }
        assert_eq!(queue.len(), room);
    }
}

/// Slack raises the bound for one push, by that much and no more.
pub fn slack_makes_room(kit: &Kit) {
    const SLACK: usize = 3;
    let queue = kit.queue(4);
    let room = queue.capacity().unwrap_or(4);
    let accepted = (0..room + 2 * SLACK)
        .filter(|&id| queue.push_with_slack(Item::new(id), SLACK).is_ok())
        .count();
    let least = if kit.fixed_storage {
        room.max(1)
    } else {
        room + SLACK
    };
    assert!(accepted >= least, "only {accepted} of {least} got in");
    if kit.exact_bound(&*queue).is_some() {
        assert!(accepted <= room + SLACK, "{accepted} got in");
        assert!(queue.push(Item::new(99)).is_err(), "the slack has lasted");
    }
    assert_eq!(queue.len(), accepted);
}

/// A closed queue says so even when it is full, gives up what it holds, and can be opened again.
pub fn a_closed_queue_refuses_and_can_be_drained(kit: &Kit) {
    let queue = kit.queue(1);
    let refuses =
        || matches!(queue.push(Item::new(1)), Err(PushError::Closed(item)) if item.id == 1);
    store(&*queue, Item::new(0));
    queue.close();
    queue.close();
    assert!(refuses(), "a closed queue that holds an item");
    assert_eq!(ids(queue.drain()), [0]);
    assert!(refuses(), "a closed queue that is empty");
    assert_eq!((queue.len(), queue.next()), (0, Next::Empty));

    queue.reopen();
    store(&*queue, Item::new(2));
    assert_eq!(ids(queue.pop()), [2]);
}

/// No operation drops an item, and dropping the queue drops all that are left.
pub fn only_dropping_the_queue_drops_an_item(kit: &Kit) {
    let token = Arc::new(());
    let alive = || Arc::strong_count(&token) - 1;
    let queue = kit.queue(100);
    let lane = queue.lane();
    let mut kept = Vec::new();
    for id in 0..100 {
        let item = Item::new(id).holding(&token);
        let pushed = match &lane {
            Some(lane) if id % 3 == 0 => lane.push(item),
            _ => queue.push_with_slack(item, 100),
        };
        kept.extend(pushed.err().map(PushError::into_inner));
    }
    drop(lane);
    kept.extend(queue.pop());
    kept.extend(queue.extract(&mut |item| item.id % 7 == 0));
    kept.extend(swept(&*queue, |id| id % 5 == 0));
    let eviction = queue.evict(&Item::new(100).with_urgency(1));
    let _lowered_or_fixed = queue.set_capacity(Some(1));
    queue.close();
    assert_eq!(alive(), 100);

    drop((kept, eviction));
    assert_eq!(alive(), queue.len());
    drop(queue);
    assert_eq!(alive(), 0, "the queue leaks its items");
}

/// A sweep reaches every item, due or not and in a closed queue too, and removes only those picked.
pub fn a_sweep_passes_on_what_it_picks_and_keeps_the_rest(kit: &Kit) {
    let queue = kit.queue(6);
    let lane = queue.lane();
    for id in 0..6 {
        let item = Item::new(id).due_at([Moment::ORIGIN, Moment::NEVER][id % 2]);
        match &lane {
            Some(lane) if id < 3 => lane.push(item).expect("the queue is open"),
            _ => store(&*queue, item),
        }
    }
    queue.close();
    assert_eq!(ids(swept(&*queue, |_| false)), []);
    assert_eq!(sorted(ids(swept(&*queue, |id| id % 3 == 0))), [0, 3]);
    assert_eq!(queue.len(), 4);
    assert_eq!(sorted(ids(swept(&*queue, |_| true))), [1, 2, 4, 5]);
    assert_eq!((queue.len(), queue.next()), (0, Next::Empty));
}

/// Every queue accepts the capacity that it has, and none changes it to 0 or to one past all memory.
pub fn a_refused_capacity_changes_nothing(kit: &Kit) {
    let queue = kit.queue(4);
    let capacity = queue.capacity();
    assert_eq!(queue.set_capacity(capacity), Ok(()));
    for bad in [Some(0), Some(usize::MAX)] {
        assert_eq!(queue.set_capacity(bad).is_ok(), bad == capacity, "{bad:?}");
        assert_eq!(queue.capacity(), capacity);
    }
}

/// An item comes due by the clock alone, and no sooner, exactly if the queue's abilities say so.
pub fn an_item_is_held_back_only_by_a_queue_that_delays(kit: &Kit) {
    let queue = kit.queue(4);
    store(&*queue, Item::new(0).due_at(Moment::NEVER));
    if !queue.abilities().delays {
        assert_eq!(ids(queue.pop()), [0], "it delays, and does not say so");
        return;
    }
    assert_eq!(queue.next(), Next::At(Moment::NEVER));
    let due = Moment::after(Duration::from_millis(5));
    store(&*queue, Item::new(1).due_at(due));
    let left = iter::repeat_with(|| queue.pop()).flatten().next();
    assert!(Moment::now() >= due, "the item left early");
    assert_eq!(ids(left), [1]);
    assert_eq!((queue.len(), queue.next()), (1, Next::At(Moment::NEVER)));
}

/// If the queue has lanes: they pass the bound, anyone can take their items, and dropping one loses
/// nothing, even in a closed queue.
pub fn a_lane_shares_its_items_with_the_queue(kit: &Kit) {
    let queue = kit.queue(1);
    let Some(lane) = queue.lane() else { return };
    for id in 0..6 {
        lane.push(Item::new(id)).expect("a lane has no bound");
    }
    assert_eq!(queue.len(), 6);
    assert!(lane.pop_if(&|item| item.id != 5).is_none());
    assert_eq!(ids(lane.pop_if(&|item| item.id == 5)), [5]);

    let mut left = ids(queue.pop());
    let steal = || queue.lane().and_then(|thief| thief.pop());
    left.extend(ids(thread::scope(|scope| {
        scope.spawn(steal).join().unwrap()
    })));
    assert_eq!(left.len(), 2, "others cannot take the lane's items");

    queue.close();
    assert!(matches!(lane.push(Item::new(6)), Err(PushError::Closed(item)) if item.id == 6));
    drop(lane);
    assert_eq!(queue.len(), 3);
    left.extend(ids(iter::from_fn(|| queue.pop())));
    assert_eq!(sorted(left), [0, 1, 2, 3, 4]);
}
