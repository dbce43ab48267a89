//! Random pools under random use from several threads: more than loom could enumerate.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Duration;

use pool_api::{Executor, ExecutorExt, ExecutorService, JoinError, Task, TaskHandle, Verdict};
use pool_core::{Builder, CurrentPool, Growth, ThreadPoolExecutor};
use shuttle::rand::{Rng, thread_rng};

use crate::kit::*;

const USERS: usize = 3;
const STEPS: usize = 3;

/// A choice that is part of the schedule.
fn pick<T: Copy>(options: &[T]) -> T {
    options[thread_rng().gen_range(0..options.len())]
}

/// Up to three threads, some of which cannot be had.
fn any_pool(builder: Builder) -> ThreadPoolExecutor {
    let verdict = pick(&[
        Verdict::Refuse,
        Verdict::Discard,
        Verdict::EvictAndRetry,
        Verdict::RunOnCaller,
        Verdict::Wait(FOR_EVER),
    ]);
    let failing = pick(&[[0, 0], [0, 0], [1, 3], [2, 3]]);
    let core = pick(&[0, 1, 2]);
    let builder = builder
        .threads(core..=core.max(pick(&[1, 2, 3])))
        .growth(Growth::ThreadsFirst)
        .keep_alive(pick(&[Duration::ZERO, SECOND]))
        .core_timeout(pick(&[false, true]))
        .policy(always(verdict))
        .thread_factory(granting(move |number| !failing.contains(&number)));
    let pool = builder.build().unwrap();
    // With no bound on the queue, not every size allows this.
    let growth = pick(&[Growth::QueueFirst, Growth::ThreadsFirst]);
    let _ = pool.reconfigure().growth(growth).apply();
    pool
}

/// A task that was accepted, and whether it has run.
struct Accepted(TaskHandle<Probe>, Count);

impl Accepted {
    fn check(self) {
        let runs = match self.0.join() {
            Ok(_) | Err(JoinError::Panicked(_)) => 1,
            Err(JoinError::Cancelled | JoinError::Discarded) => 0,
            // The joining task was stopped, and knows nothing of this one.
            Err(JoinError::Interrupted) => return,
            Err(other) => panic!("{other}"),
        };
        assert_eq!(self.1.get(), runs);
    }
}

fn submit(
    pool: &impl Executor,
    submissions: &Count,
    work: impl FnOnce() + Send + 'static,
) -> Option<Accepted> {
    submissions.add();
    let runs = Count::default();
    let counted = runs.clone();
    let handle = pool.submit(job_that(move || {
        counted.add();
        work();
    }));
    Some(Accepted(handle.ok()?, runs))
}

/// What a run has besides the rest. It cannot have both: a worker that joins in a paused pool asks
/// again on a timer, and the clock may never move.
#[derive(Clone, Copy, PartialEq)]
enum Extra {
    NestedJoins,
    Pauses,
}

/// Does one thing at random, and gives the task that it leaves to be joined.
fn step(pool: &ThreadPoolExecutor, submissions: &Count, extra: Extra) -> Option<Accepted> {
    match thread_rng().gen_range(0..24) {
        0..7 => return submit(pool, submissions, || {}),
        7..10 => submit(pool, submissions, || {})?.check(),
        10 => return submit(pool, submissions, || resume_unwind(Box::new(Probe::new()))),
        11..16 if extra == Extra::Pauses => {
            pool.pause();
            pool.resume();
        }
        11..16 => {
            let counted = submissions.clone();
            return submit(pool, submissions, move || {
                // A task that the policy runs on its caller has no current pool.
                let child = CurrentPool
                    .spawner()
                    .and_then(|own| submit(&own, &counted, || {}));
                child.into_iter().for_each(Accepted::check);
            });
        }
        16..19 => {
            let task = submit(pool, submissions, || {})?;
            task.0.cancel();
            return Some(task);
        }
        19 | 20 => advance_clock(SECOND),
        21 | 22 => {
            let resized = pool.reconfigure().threads(pick(&[1, 2, 3]));
            resized.apply().unwrap();
        }
        _ => match pick(&[0, 1, 2]) {
            0 => pool.shutdown(),
            1 => pool.close(),
            _ => pool.shutdown_now().into_iter().for_each(drop::<Task>),
        },
    }
    None
}

fn every_task_has_one_outcome(queue: fn() -> Builder) {
    explore(4, move || {
        let (pool, submissions) = (Arc::new(any_pool(queue())), Count::default());
        let extra = pick(&[Extra::NestedJoins, Extra::Pauses]);
        let users = [(); USERS].map(|()| {
            let (pool, submissions) = (pool.clone(), submissions.clone());
            spawn(move || {
                let tasks: Vec<_> = (0..STEPS)
                    .filter_map(|_| step(&pool, &submissions, extra))
                    .collect();
                tasks.into_iter().for_each(Accepted::check);
            })
        });
        for user in users {
            user.join().unwrap();
        }
        pool.close();
        audit(&pool, submissions.get() as u64);
    });
}

#[test]
fn every_task_has_one_outcome_over_an_unbounded_queue() {
    every_task_has_one_outcome(|| unbounded(1));
}

#[test]
fn every_task_has_one_outcome_over_a_bounded_queue() {
    every_task_has_one_outcome(|| bounded(1, pick(&[1, 2])));
}

#[test]
fn every_task_has_one_outcome_over_a_hand_off() {
    every_task_has_one_outcome(|| hand_off(1));
}

#[test]
fn every_task_has_one_outcome_over_a_delay_queue() {
    every_task_has_one_outcome(|| delaying(1));
}
