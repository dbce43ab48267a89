//! Every queue with every policy, under submitters, cancels and a shutdown that all race.

use pool_executors::RejectionPolicy;

use crate::support::*;

const SUBMITTERS: usize = 3;
const TASKS_EACH: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    /// After the submitters are done and every task has ended by itself.
    AtRest,
    Shutdown,
    ShutdownNow,
    Close,
}

fn policies() -> [(&'static str, Arc<dyn RejectionPolicy>); 8] {
    let persist = |_: &Rejection<'_>| Verdict::Persisted;
    [
        ("Abort", Arc::new(Abort)),
        ("CallerRuns", Arc::new(CallerRuns)),
        ("Discard", Arc::new(Discard)),
        ("DiscardOldest", Arc::new(DiscardOldest)),
        ("Wait::forever", Arc::new(Wait::forever())),
        ("Wait::up_to", Arc::new(Wait::up_to(MILLI / 10))),
        ("Log, Discard", Arc::new(Log::new().then(Discard))),
        ("persist", Arc::new(persist)),
    ]
}

/// One submission, as its submitter saw it.
struct Ticket {
    probe: Probe,
    /// `None` if the task had no handle.
    handle: Option<TaskHandle<()>>,
    refused: Option<Task>,
    cancelled: bool,
}

fn submit_one(pool: &Spawner, dice: &mut fastrand::Rng) -> Ticket {
    let probe = Probe::default();
    let (count, behaviour) = (probe.task(), dice.u8(..8));
    // Like the task itself, its destructor calls back into the pool.
    let own = pool.clone();
    let capture = OnDrop(move || drop(own.stats()));
    let work = move || {
        count();
        drop((count, capture));
        match behaviour {
            0 => boom(),
            1 => thread::sleep(MILLI / 20),
            _ => {}
        }
    };
    let (task, handle) = match dice.u8(..4) {
        0 => (Task::new(work), None),
        _ => {
            let (task, handle) = Task::with_handle(work);
            (task, Some(handle))
        }
    };
    let task = task.priority(dice.i32(0..3));
    let submitted = match dice.u8(..6) {
        0 => pool.try_execute_task(task),
        1 => block_on(pool.execute_task_async(task)),
        _ => pool.execute_task(task),
    };
    Ticket {
        probe,
        handle,
        refused: submitted.err().map(Rejected::into_task),
        cancelled: false,
    }
}

fn submitter(pool: &Spawner, seed: u64, halfway: &mpsc::Sender<()>) -> Vec<Ticket> {
    let mut dice = fastrand::Rng::with_seed(seed);
    let mut tickets = Vec::new();
    for round in 0..TASKS_EACH {
        tickets.push(submit_one(pool, &mut dice));
        let recent = &mut tickets[dice.usize(round.saturating_sub(2)..=round)];
        if let (Some(handle), None, 0) = (&recent.handle, &recent.refused, dice.u8(..3)) {
            recent.cancelled |= handle.cancel() == Cancellation::Cancelled;
        }
        if round == TASKS_EACH / 2 {
            halfway.send(()).unwrap();
        }
    }
    tickets
}

fn storm(pool: ThreadPoolExecutor, ending: Ending, seed: u64) {
    let (halfway, reached) = mpsc::channel();
    let spawner = pool.spawner();
    let (tickets, returned) = thread::scope(|scope| {
        let (spawner, halfway) = (&spawner, &halfway);
        let submitters: [_; SUBMITTERS] = std::array::from_fn(|n| {
            scope.spawn(move || submitter(spawner, seed * 10 + n as u64, halfway))
        });
        reached.recv().unwrap();
        let mut returned = Vec::new();
        match ending {
            Ending::AtRest => {}
            Ending::Shutdown => pool.shutdown(),
            Ending::ShutdownNow => returned = pool.shutdown_now(),
            Ending::Close => pool.close(),
        }
        (submitters.map(|s| s.join().unwrap()), returned)
    });
    if ending == Ending::AtRest {
        assert!(pool.await_idle(HOUR));
        assert_eq!(pool.stats().queued, 0);
        pool.shutdown();
    }
    assert!(pool.await_termination(HOUR));
    assert_eq!(pool.stats().returned, returned.len() as u64);
    drop(returned);
    audit(&pool, tickets.into_iter().flatten());
}

/// Checks that each task had one outcome and one drop, and that handles and counts agree.
fn audit(pool: &ThreadPoolExecutor, tickets: impl Iterator<Item = Ticket>) {
    let (mut refusals, mut total_runs) = (0, 0);
    for ticket in tickets {
        if let Some(task) = ticket.refused {
            assert_eq!(ticket.probe.runs_and_drops(), (0, 0));
            refusals += 1;
            drop(task);
        }
        let (runs, drops) = ticket.probe.runs_and_drops();
        assert!(runs <= usize::from(!ticket.cancelled) && drops == 1);
        total_runs += runs as u64;
        if let Some(handle) = ticket.handle {
            assert!(handle.is_done());
            assert!(handle.is_cancelled() || !ticket.cancelled);
            let ran = matches!(handle.join(), Ok(()) | Err(JoinError::Panicked(_)));
            assert_eq!(ran, runs == 1);
        }
    }
    let stats = pool.stats();
    assert_eq!(stats.rejected, refusals);
    assert_eq!(stats.completed + stats.panicked, total_runs);
    assert_eq!(stats.ended() + refusals, (SUBMITTERS * TASKS_EACH) as u64);
    assert_eq!((stats.queued, stats.active, stats.pool_size), (0, 0, 0));
    assert!(stats.largest_pool_size <= stats.max_size);
}

fn storm_every_pair(ending: Ending) {
    over(ALL, move |queue| {
        for (seed, (name, policy)) in (0..).zip(policies()) {
            println!("{queue:?} with {name}");
            let builder = match queue {
                Delay => queue.bounded(2).threads(3),
                _ => queue.bounded(2).threads(1..=3),
            };
            let builder = builder.keep_alive(MILLI / 10).core_timeout(seed % 2 == 0);
            storm(builder.policy(policy).build().unwrap(), ending, seed);
        }
    });
}

#[test]
fn each_task_has_one_outcome_and_none_is_stranded() {
    storm_every_pair(Ending::AtRest);
}

#[test]
fn each_task_that_races_shutdown_is_refused_or_has_one_outcome() {
    storm_every_pair(Ending::Shutdown);
}

#[test]
fn each_task_that_races_shutdown_now_is_refused_or_has_one_outcome() {
    storm_every_pair(Ending::ShutdownNow);
}

#[test]
fn each_task_that_races_close_is_refused_or_has_one_outcome() {
    storm_every_pair(Ending::Close);
}
