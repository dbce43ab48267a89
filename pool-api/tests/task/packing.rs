//! A task that has been packed and unpacked is the same task.

use std::time::Duration;

use pool_api::{Delayed, JoinError, Moment, Outcome, Packed, PackedTask, Prioritized, Task};

use crate::support::Counter;

const HOUR: Duration = Duration::from_secs(3600);

/// Each kind of task that packing tells apart.
const KINDS: [fn(Task) -> Task; 7] = [
    |task| task,
    |task| task.named("name"),
    |task| task.priority(7),
    |task| task.tethered(),
    |task| task.delay(HOUR),
    |mut task| {
        task.stamp(Moment::now());
        task
    },
    |mut task| {
        assert!(task.claim_in_place().is_some());
        task
    },
];

fn packed(task: Task) -> PackedTask {
    Packed::<Task>::pack(task)
}

fn repacked(task: Task) -> Task {
    let key = task.key();
    let packed = packed(task);
    assert_eq!(PackedTask::peek(&packed, Task::key), key);
    PackedTask::unpack(packed)
}

#[test]
fn packing_keeps_every_attribute() {
    let describe = |task: Task| {
        let name = task.info().name.map(str::to_owned);
        let attributes = (
            name,
            task.urgency(),
            task.is_tethered(),
            task.due().is_some(),
        );
        (attributes, task.claim().unwrap().is_stamped())
    };
    for kind in KINDS {
        for make in [|| Task::new(|| {}), || Task::with_handle(|| {}).0] {
            assert_eq!(describe(repacked(kind(make()))), describe(kind(make())));
        }
    }
}

#[test]
fn an_unpacked_task_runs_and_reaches_its_handle() {
    for kind in KINDS {
        let (task, handle) = Task::with_handle(|| 42);
        assert_eq!(repacked(kind(task)).run(), Some(Outcome::Completed));
        assert_eq!(handle.join().unwrap(), 42);
    }
}

#[test]
fn dropping_a_packed_task_cancels_it() {
    for kind in KINDS {
        let drops = Counter::default();
        let token = drops.token(false);
        let (task, handle) = Task::with_handle(move || drop(token));
        let packed = packed(kind(task));
        assert!(!handle.is_done());
        drop(packed);
        assert_eq!(drops.get(), 1);
        assert!(matches!(handle.join(), Err(JoinError::Cancelled)));
    }
}

#[test]
fn a_task_cancelled_while_it_is_packed_comes_out_vacant() {
    let (task, handle) = Task::with_handle(|| {});
    let packed = packed(task);
    assert!(handle.cancel_if_waiting());
    drop(handle);
    assert!(PackedTask::peek(&packed, Task::is_vacant));
    assert!(Task::is_vacant(&PackedTask::unpack(packed)));
}
