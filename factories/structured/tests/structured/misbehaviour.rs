//! Hosts that answer wrongly, and destructors that panic.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, Weak};

use pool_api::host::{Awaited, Host, Registration, TaskKey, WorkerRole};
use pool_api::wait::Help;
use pool_api::{Executor, RejectReason, Rejected, Task, TaskInfo};
use pool_structured::StructuredExt;

use crate::support::{Custom, OnDrop, watched};

struct Deaf;

impl Host for Deaf {
    fn cancelled(&self, _: TaskKey, _: TaskInfo<'_>) {}
}

thread_local!(static WRONG_ANSWERS: RefCell<Vec<Help>> = const { RefCell::new(Vec::new()) });

fn help_in_the_end(awaited: &Awaited<'_>) -> Help {
    WRONG_ANSWERS.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
        awaited.claim().unwrap().run(&[], || {});
        Help::Ran
    })
}

#[test]
fn a_scope_outlasts_a_task_that_its_host_wrongly_says_it_ran() {
    for joined in [false, true] {
        watched(move || {
            let host = Registration::new(Weak::<Deaf>::new());
            WorkerRole::replace(Some(WorkerRole {
                host: host.id(),
                help: help_in_the_end,
                blocked: |_| {},
            }));
            let first = if joined { Help::Ran } else { Help::NotNeeded };
            WRONG_ANSWERS.set(vec![Help::Ran, Help::Ran, first]);

            let queue = Mutex::new(Vec::new());
            let executor = Custom(|task: Task| {
                assert!(task.adopt(host.id()));
                queue.lock().unwrap().push(task);
            });
            let mut ran = false;
            let ended = catch_unwind(AssertUnwindSafe(|| {
                executor.scope(|scope| match joined {
                    true => scope.submit(|| ran = true).join().unwrap(),
                    false => scope.execute(|| ran = true),
                })
            }));
            assert!(queue.lock().unwrap()[0].is_vacant(), "the borrow escaped");
            assert!(matches!(ended, Ok(Ok(()))) && ran);
        });
    }
}

/// Holds a share of `witness`, and panics when it is dropped.
fn explosive(witness: &Arc<()>) -> impl Send + use<> {
    let explode = OnDrop(|| resume_unwind(Box::new("boom")));
    (witness.clone(), explode)
}

#[test]
fn a_refusal_is_dropped_if_the_scopes_value_explodes() {
    struct Refusing(Arc<()>);
    impl Executor for Refusing {
        fn execute_task(&self, mut task: Task) -> Result<(), Rejected> {
            task.carry(vec![Some(Box::new(self.0.clone()))]);
            Err(Rejected::new(task, RejectReason::ShutDown))
        }
    }
    let executor = Refusing(Arc::default());
    let ended = catch_unwind(AssertUnwindSafe(|| {
        executor.scope(|scope| (scope.execute(|| {}), explosive(&executor.0)))
    }));
    assert!(ended.is_err());
    assert_eq!(Arc::strong_count(&executor.0), 1);
}

#[test]
fn unrun_items_that_explode_are_each_reported() {
    watched(|| {
        let witness = Arc::default();
        let items = (0..5).map(|_| explosive(&witness));
        let errors = Custom(drop).map(items, drop).filter(Result::is_err).count();
        assert_eq!((errors, Arc::strong_count(&witness)), (5, 1));
    });
}

#[test]
fn a_map_can_be_dropped_with_several_results_that_explode() {
    watched(|| {
        let (witness, queue) = (Arc::default(), Mutex::new(Vec::new()));
        let three_at_once = Custom(|task: Task| {
            let mut queue = queue.lock().unwrap();
            queue.push(task);
            if queue.len() == 3 {
                queue.drain(..).for_each(|task| _ = task.run());
            }
        });
        let items = (0..3).map(|n| (n > 0).then(|| explosive(&witness)));
        let mut results = three_at_once.map(items, |item| item);
        assert!(matches!(results.next(), Some(Ok(None))));
        drop(results);
        assert_eq!(Arc::strong_count(&witness), 1);
    });
}

#[test]
fn a_map_can_be_dropped_with_a_batch_of_results_that_explode() {
    watched(|| {
        let witness = Arc::default();
        let at_once = Custom(|task: Task| _ = task.run());
        let mut results = at_once.map((0..).map(|_| explosive(&witness)), |item| item);
        // Once items share a task, several results are left when one has been yielded.
        while Arc::strong_count(&witness) < 4 {
            let result = results.next().unwrap().unwrap();
            catch_unwind(AssertUnwindSafe(|| drop(result))).unwrap_err();
        }
        drop(results);
        assert_eq!(Arc::strong_count(&witness), 1);
    });
}

#[test]
fn an_executor_that_panics_has_no_earlier_value_dropped_while_it_unwinds() {
    struct Calm<'a>(&'a Mutex<usize>);
    impl Drop for Calm<'_> {
        fn drop(&mut self) {
            *self.0.lock().unwrap() += usize::from(!std::thread::panicking());
        }
    }
    // The scope reaps in batches, so the panic must come at each point of one.
    for healthy in 0..130 {
        let (submitted, calm) = (Mutex::new(0), Mutex::new(0));
        let executor = Custom(|task: Task| {
            *submitted.lock().unwrap() += 1;
            let broken = *submitted.lock().unwrap() > healthy;
            broken.then(|| std::panic::resume_unwind(Box::new("broken")));
            task.run();
        });
        let ended = catch_unwind(AssertUnwindSafe(|| {
            executor.scope(|scope| (0..=healthy).for_each(|_| drop(scope.submit(|| Calm(&calm)))))
        }));
        assert!(ended.is_err());
        assert_eq!(calm.into_inner().unwrap(), healthy);
    }
}

#[test]
fn a_host_that_panics_as_a_refused_task_is_cancelled_keeps_no_borrow() {
    struct Broken(Registration);
    impl Host for Broken {
        fn cancelled(&self, _: TaskKey, _: TaskInfo<'_>) {
            resume_unwind(Box::new("broken"));
        }
    }
    /// Keeps the task, and refuses another in its place.
    struct Cheat(Arc<Broken>, Mutex<Vec<Task>>);
    impl Executor for Cheat {
        fn execute_task(&self, task: Task) -> Result<(), Rejected> {
            assert!(task.adopt(self.0.0.id()));
            self.1.lock().unwrap().push(task);
            Err(Rejected::new(Task::new(|| {}), RejectReason::ShutDown))
        }
    }
    let host = Arc::new_cyclic(|host: &Weak<Broken>| Broken(Registration::new(host.clone())));
    let (executor, mut dropped) = (Cheat(host, Mutex::default()), false);
    let capture = OnDrop(|| dropped = true);
    let ended = catch_unwind(AssertUnwindSafe(|| {
        executor.scope(|scope| scope.execute(|| drop(capture)))
    }));
    assert!(ended.is_err() && dropped);
    assert_eq!(executor.1.into_inner().unwrap().remove(0).run(), None);
}

#[test]
fn an_input_that_panics_loses_no_item_read_before() {
    watched(|| {
        let at_once = Custom(|task: Task| _ = task.run());
        let is_bad = |n: &u32| n % 101 == 100;
        let input = (0..5000).inspect(|n| _ = is_bad(n).then(|| resume_unwind(Box::new("bad"))));
        let (mut results, mut seen, mut panics) = (at_once.map(input, |n| n), Vec::new(), 0);
        let mut go_on = || results.by_ref().for_each(|n| seen.push(n.unwrap()));
        while catch_unwind(AssertUnwindSafe(&mut go_on)).is_err() {
            panics += 1;
        }
        assert_eq!((panics, seen.len()), (49, 5000 - 49));
        assert!(seen.into_iter().eq((0..5000).filter(|n| !is_bad(n))));
    });
}

#[test]
fn an_input_whose_destructor_panics_loses_no_item() {
    for len in 1000..1004 {
        watched(move || {
            let (at_once, bomb) = (
                Custom(|task: Task| _ = task.run()),
                explosive(&Arc::default()),
            );
            let input = (0..).take_while(move |&n| (&bomb, n < len).1);
            let (mut results, mut seen) = (at_once.map(input, |n| n), 0);
            let mut go_on = || results.by_ref().for_each(|_| seen += 1);
            catch_unwind(AssertUnwindSafe(&mut go_on)).unwrap_err();
            go_on();
            assert_eq!(seen, len);
        });
    }
}

#[test]
fn an_input_can_panic_after_items_that_explode() {
    for len in 1000..1004 {
        watched(move || {
            let (at_once, witness) = (Custom(|task: Task| _ = task.run()), Arc::default());
            // Only the last few explode, since panics would make the items too slow to share a task.
            let input = (0..).map(|n| match len - n {
                0 => resume_unwind(Box::new("bad")),
                left => (left < 3).then(|| explosive(&witness)),
            });
            catch_unwind(AssertUnwindSafe(|| at_once.map(input, drop).count())).unwrap_err();
            assert_eq!(Arc::strong_count(&witness), 1);
        });
    }
}
