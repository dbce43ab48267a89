//! A worker that waits for a task of its own executor.

use std::cell::RefCell;
use std::sync::Weak;

use pool_api::host::{Awaited, Host, Registration, TaskKey, WorkerRole};
use pool_api::wait::Help;
use pool_api::{Task, TaskInfo};

struct Nobody;

impl Host for Nobody {
    fn cancelled(&self, _: TaskKey, _: TaskInfo<'_>) {}
}

#[test]
fn a_task_that_is_handed_back_while_a_worker_offers_help_is_not_run_by_it() {
    thread_local!(static QUEUED: RefCell<Option<Task>> = const { RefCell::new(None) });

    fn hand_back_then_claim(awaited: &Awaited<'_>) -> Help {
        QUEUED.with_borrow_mut(|task| assert!(task.as_mut().unwrap().release()));
        awaited
            .claim()
            .map_or(Help::RunningElsewhere, |_| Help::Ran)
    }

    let registration = Registration::new(Weak::<Nobody>::new());
    let (task, handle) = Task::with_handle(|| "elsewhere");
    assert!(task.adopt(registration.id()));
    QUEUED.set(Some(task));
    WorkerRole::replace(Some(WorkerRole {
        host: registration.id(),
        help: hand_back_then_claim,
        blocked: |_| {},
    }));

    assert_eq!(handle.help(), Help::RunningElsewhere);
    WorkerRole::replace(None);
    assert!(QUEUED.take().unwrap().run().is_some());
    assert_eq!(handle.join().unwrap(), "elsewhere");
}
