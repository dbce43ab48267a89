//! Destructors that panic or use tasks harm nothing else.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pool_api::{Executor, InvokeError, InvokeExt, RejectReason, Rejected, Task};

use crate::support::Counter;

struct Closed;

impl Executor for Closed {
    fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        Err(Rejected::new(task, RejectReason::ShutDown))
    }
}

/// Two closures, of which the second panics when it is dropped.
fn closures(drops: &Counter) -> [impl FnOnce() -> Result<(), ()> + use<>; 2] {
    [false, true].map(|explodes| {
        let token = drops.token(explodes);
        move || {
            token.defuse();
            Ok(())
        }
    })
}

#[test]
fn invoke_all_drops_a_refused_task_though_a_later_closure_explodes() {
    let drops = Counter::default();
    let outcome = catch_unwind(AssertUnwindSafe(|| Closed.invoke_all(closures(&drops))));
    assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"boom"));
    assert_eq!(drops.get(), 2);
}

#[test]
fn invoke_any_drops_a_refused_task_though_a_later_closure_explodes() {
    let drops = Counter::default();
    let outcome = Closed.invoke_any(closures(&drops));
    assert!(matches!(outcome, Err(InvokeError::Rejected(_))));
    assert_eq!(drops.get(), 2);
}

#[test]
fn carried_values_that_explode_on_a_cancelled_task_do_not_reach_the_submitter() {
    let drops = Counter::default();
    let (mut task, handle) = Task::with_handle(|| {});
    assert!(handle.cancel_if_waiting());
    let carried = [(); 2].map(|()| Some(Box::new(drops.token(true)) as _));
    task.carry(carried.into());
    drop(task);
    assert_eq!(drops.get(), 2);
}

#[test]
fn tasks_can_be_made_and_ended_while_a_threads_locals_are_destroyed() {
    struct LastWords(Counter);
    impl Drop for LastWords {
        fn drop(&mut self) {
            let (task, handle) = Task::with_handle(|| 42);
            task.run();
            assert_eq!(handle.join().unwrap(), 42);
            self.0.add();
        }
    }
    thread_local!(static FIRST_USED: OnceCell<LastWords> = const { OnceCell::new() });

    let spoken = Counter::default();
    let words = LastWords(spoken.clone());
    let thread = std::thread::spawn(|| {
        FIRST_USED.with(|slot| drop(slot.set(words)));
        drop(Task::with_handle(|| 42));
    });
    thread.join().unwrap();
    assert_eq!(spoken.get(), 1);
}
