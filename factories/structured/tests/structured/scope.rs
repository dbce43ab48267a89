use std::cell::Cell;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::channel;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use pool_api::{Executor, ExecutorExt, ExecutorService, JoinError, RejectReason, Task};
use pool_policies::{Abort, Discard};
use pool_structured::{StructuredExt, TaskError};

use crate::support::{Custom, Latch, OnDrop, fixed, holding, inside, until_interrupted, watched};

#[test]
fn many_tasks_write_to_borrowed_data() {
    let cells = watched(|| {
        let mut cells = vec![0; 10_000];
        let filled = fixed(2).scope(|scope| {
            for (n, cell) in cells.iter_mut().enumerate() {
                scope.execute(move || *cell = n);
            }
        });
        filled.map(|()| cells)
    });
    assert!(cells.unwrap().into_iter().eq(0..10_000));
}

#[test]
fn tasks_that_wait_for_each_other_each_get_a_thread() {
    let leaders = watched(|| {
        let (barrier, leaders) = (Barrier::new(8), AtomicUsize::new(0));
        let meet = || _ = leaders.fetch_add(barrier.wait().is_leader().into(), SeqCst);
        fixed(8)
            .scope(|scope| (0..8).for_each(|_| scope.execute(meet)))
            .unwrap();
        leaders.into_inner()
    });
    assert_eq!(leaders, 1);
}

#[test]
fn a_waiting_worker_runs_a_task_that_arrives_later() {
    let outcome = inside(&fixed(2), |pool| {
        let (started, helped) = (Latch::default(), Latch::default());
        pool.scope(|scope| {
            scope.execute(|| {
                started.open();
                for _ in 0..100 {
                    let ran = Latch::default();
                    let run = ran.clone();
                    scope.execute(move || run.open());
                    ran.wait();
                }
                helped.open();
            });
            started.wait();
        })
        .map(|()| helped.wait())
    });
    outcome.unwrap();
}

#[test]
fn a_worker_that_waits_for_another_pool_runs_a_task_that_arrives_in_its_own() {
    let outcome = inside(&fixed(1), |own| {
        let (other, sent) = (fixed(1), AtomicUsize::new(0));
        let first_to_other = Custom(|task| match sent.fetch_add(1, SeqCst) {
            0 => other.execute_task(task).unwrap(),
            _ => own.execute_task(task).unwrap(),
        });
        first_to_other.scope(|scope| {
            scope.execute(|| (0..1000).for_each(|_| scope.submit(|| ()).join().unwrap()));
        })
    });
    outcome.unwrap();
}

#[test]
fn an_outer_scope_keeps_the_tasks_started_from_an_inner_one() {
    // Nothing but the waiting worker can run a task, so the counts tell which scope waited for it.
    inside(&fixed(1), |pool| {
        let (of_outer, of_inner) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let count = || _ = of_outer.fetch_add(1, SeqCst);
        let ended = pool.scope(|outer| {
            let start_some = move || (0..100).for_each(|_| outer.execute(count));
            start_some();
            let ended = pool.scope(|inner| {
                start_some();
                inner.submit(start_some).join().unwrap();
                inner.execute(start_some);
                inner.execute(|| _ = of_inner.fetch_add(1, SeqCst));
                outer.submit(|| 7)
            });
            assert_eq!((of_outer.load(SeqCst), of_inner.load(SeqCst)), (0, 1));
            assert_eq!(ended.unwrap().join().unwrap(), 7);
            start_some();
        });
        ended.unwrap();
        assert_eq!(of_outer.into_inner(), 500);
    });
}

#[test]
fn a_panic_in_a_nested_body_cancels_the_tasks_of_the_scopes_that_it_leaves() {
    for caught_between in [false, true] {
        inside(&fixed(1), move |pool| {
            let (runs, witness) = (AtomicUsize::new(0), Arc::new(()));
            let task = |weight| {
                let (runs, witness) = (&runs, witness.clone());
                move || drop((runs.fetch_add(weight, SeqCst), witness))
            };
            let ended = catch_unwind(AssertUnwindSafe(|| {
                pool.scope(|outer| {
                    outer.execute(task(1));
                    let nested = catch_unwind(AssertUnwindSafe(|| {
                        pool.scope(|inner| {
                            outer.execute(task(10));
                            inner.execute(task(100));
                            resume_unwind(Box::new("inner"))
                        })
                    }));
                    outer.execute(task(1000));
                    if !caught_between {
                        resume_unwind(nested.unwrap_err());
                    }
                })
            }));
            assert_eq!(matches!(ended, Ok(Ok(()))), caught_between);
            assert_eq!(runs.load(SeqCst), if caught_between { 1011 } else { 0 });
            assert_eq!(Arc::strong_count(&witness), 1);
        });
    }
}

#[test]
fn a_scope_works_in_a_thread_locals_destructor() {
    thread_local!(static LAST: Cell<Option<Box<dyn Send>>> = const { Cell::new(None) });
    let count = || {
        let runs = AtomicUsize::new(0);
        let run = || _ = runs.fetch_add(1, SeqCst);
        let threads = Custom(|task: Task| drop(thread::spawn(|| task.run())));
        let ended = threads.scope(|scope| (0..100).for_each(|_| scope.execute(run)));
        ended.ok().map(|()| runs.into_inner())
    };
    let (report, counts) = channel();
    watched(move || {
        // Set first, so that it outlasts whatever thread-locals a scope uses.
        LAST.set(Some(Box::new(OnDrop(move || _ = report.send(count())))));
        assert_eq!(count(), Some(100));
    });
    assert_eq!(counts.try_recv(), Ok(Some(100)));
}

#[test]
fn results_nobody_wants_do_not_pile_up() {
    watched(|| {
        let dropped = AtomicUsize::new(0);
        let result = || OnDrop(|| _ = dropped.fetch_add(1, SeqCst));
        let ended = Custom(|task: Task| _ = task.run()).scope(|scope| {
            for submitted in 1..=5000 {
                drop(scope.submit(result));
                assert!(submitted - dropped.load(SeqCst) <= 64);
            }
        });
        ended.unwrap();
        assert_eq!(dropped.into_inner(), 5000);
    });
}

#[test]
fn a_finished_result_is_kept_for_the_task_that_holds_its_handle() {
    let seen = inside(&fixed(1), |pool| {
        let mut seen = None;
        let slot = &mut seen;
        let ended = pool.scope(|scope| {
            let first = scope.submit(|| 7);
            scope.execute(move || {
                (0..200).for_each(|_| scope.execute(|| {}));
                scope.execute(move || *slot = first.join().ok());
            });
        });
        ended.map(|()| seen)
    });
    assert_eq!(seen.unwrap(), Some(7));
}

#[test]
fn a_task_started_by_a_forgotten_results_destructor_is_waited_for() {
    let runs = watched(|| {
        let runs = AtomicUsize::new(0);
        let ended = fixed(2).scope(|scope| {
            let spawn = || scope.execute(|| _ = runs.fetch_add(1, SeqCst));
            mem::forget(scope.submit(move || OnDrop(spawn)));
        });
        ended.map(|()| runs.into_inner())
    });
    assert_eq!(runs.unwrap(), 1);
}

#[test]
fn a_refused_or_discarded_task_is_an_error_and_stops_no_other() {
    watched(|| {
        let outcomes = [holding(1, Abort), holding(1, Discard)].map(|pool| {
            let mut ran = [false; 2];
            let outcome = pool.scope(|scope| {
                ran.iter_mut().for_each(|ran| scope.execute(|| *ran = true));
                pool.resume();
            });
            assert_eq!(ran, [true, false]);
            outcome.unwrap_err()
        });
        let [
            TaskError::Rejected(refusal),
            TaskError::Join(JoinError::Discarded),
        ] = outcomes
        else {
            panic!("{outcomes:?}");
        };
        assert_eq!(refusal.reason(), RejectReason::Saturated);
        assert_eq!(refusal.into_task().run(), None);
    });
}

#[test]
fn an_interrupted_scope_cancels_its_tasks_and_still_waits_for_them() {
    let (callers, started) = (fixed(1), Latch::default());
    let start = started.clone();
    let caller = callers.submit(move || {
        let (mut stopped, mut second_ran) = (false, false);
        let outcome = fixed(1).scope(|scope| {
            scope.execute(|| {
                start.open();
                until_interrupted();
                stopped = true;
            });
            scope.execute(|| second_ran = true);
        });
        (outcome, stopped, second_ran)
    });
    let caller = caller.unwrap();
    started.wait();
    caller.cancel();
    let ended = watched(|| caller.join().unwrap());
    assert!(matches!(
        ended,
        (Err(TaskError::Join(JoinError::Interrupted)), true, false)
    ));
}

#[test]
fn a_ticket_that_is_dropped_leaked_or_run_late_reaches_no_borrow() {
    watched(|| {
        let late = Mutex::new(Vec::new());
        let keep = |task| late.lock().unwrap().push(task);
        let explode = |task| {
            keep(task);
            panic!("the executor is broken");
        };
        let fates: [&(dyn Fn(Task) + Sync); 4] = [&drop, &mem::forget, &keep, &explode];
        for fate in fates {
            let (mut ran, mut dropped) = (false, false);
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                let capture = OnDrop(|| dropped = true);
                Custom(fate).scope(|scope| scope.submit(|| (capture, ran = true)).cancel())
            }));
            assert!(!matches!(outcome, Ok(Ok(_))));
            assert_eq!((ran, dropped), (false, true));
        }
        let late = late.into_inner().unwrap().into_iter();
        assert_eq!(Vec::from_iter(late.map(|task| task.run())), [None, None]);
    });
}

#[test]
fn each_task_is_a_task_to_the_pool() {
    watched(|| {
        let pool = fixed(2);
        pool.scope(|scope| (0..500).for_each(|_| scope.execute(|| {})))
            .unwrap();
        assert_eq!(pool.stats().completed, 500);
    });
}
