//! What a policy is told, and what the pool does with its verdict. Waiting has its own module.

use pool_executors::{Load, RejectionPolicy};

use crate::support::*;

/// A saturated pool of one thread and a capacity of 1.
fn saturated(queue: Kind, policy: impl RejectionPolicy) -> (ThreadPoolExecutor, Gate) {
    let pool = queue.bounded(1).name("full").policy(policy).build();
    let pool = pool.unwrap();
    let gate = saturate(&pool);
    (pool, gate)
}

#[test]
fn the_policy_runs_on_the_submitter_and_is_told_about_pool_and_task() {
    over(BOUNDED, |queue| {
        let told = Trace::default();
        let (trace, submitter) = (told.clone(), thread::current().id());
        let (pool, _gate) = saturated(queue, move |rejection: &Rejection<'_>| {
            let Rejection { pool, task, .. } = *rejection;
            let payload = task.payload.unwrap();
            let about = format!("{pool} {task} {} {payload:?}", task.priority);
            let here = thread::current().id() == submitter;
            trace.push((rejection.reason, rejection.load, about, here));
            Verdict::Refuse
        });
        let task = Task::new(|| {})
            .named("a")
            .priority(3)
            .payload("k", vec![9]);
        let task = pool.execute_task(task).unwrap_err().into_task();
        pool.shutdown();
        pool.execute_task(task).unwrap_err();

        let load = Load {
            pool_size: 1,
            max_size: 1,
            active: 1,
            queued: queue.holds(1),
            queue_capacity: Some(queue.holds(1)),
        };
        let about = r#"full task "a" 3 Payload { kind: "k", bytes: [9] }"#;
        let reasons = [RejectReason::Saturated, RejectReason::ShutDown];
        assert_eq!(told.get(), reasons.map(|r| (r, load, about.into(), true)));
    });
}

#[test]
fn abort_is_the_default_and_its_error_names_the_pool_the_reason_and_the_sizes() {
    over(BOUNDED_BUFFERS, |queue| {
        for builder in [queue.bounded(3), queue.bounded(3).policy(Abort)] {
            let pool = builder.name("mail").threads(2).build().unwrap();
            let _gate = saturate(&pool);
            let message = pool.execute(|| {}).unwrap_err().to_string();
            for part in ["mail", "saturated", "2 of 2 threads", "3 of 3 queued"] {
                assert!(message.contains(part), "{message}");
            }
        }
    });
}

#[test]
fn caller_runs_runs_the_task_on_the_submitter_before_it_returns() {
    over(BOUNDED, |queue| {
        let (pool, _gate) = saturated(queue, CallerRuns);
        let handle = pool.submit(thread_name).unwrap();
        assert!(handle.is_done());
        assert_eq!(handle.join().unwrap(), thread_name());
        assert_ends!(pool.submit(boom).unwrap(), Panicked);
        let stats = pool.stats();
        assert_eq!((stats.ran_on_caller, stats.ended()), (2, 2));
    });
}

#[test]
fn discard_drops_the_new_task_and_counts_it() {
    over(BOUNDED, |queue| {
        let ((pool, _gate), probe) = (saturated(queue, Discard), Probe::default());
        pool.execute(probe.task()).unwrap();
        assert_ends!(pool.submit(probe.task()).unwrap(), Discarded);
        assert_eq!(probe.runs_and_drops(), (0, 2));
        assert_eq!((pool.stats().discarded, pool.stats().rejected), (2, 0));
    });
}

#[test]
fn discard_oldest_drops_the_oldest_waiting_task() {
    over(&[Array, Linked, WorkStealing], |queue| {
        let pool = queue.bounded(2).policy(DiscardOldest).build().unwrap();
        let gate = occupy(&pool, 1);
        let cancelled = pool.submit(|| 0).unwrap();
        let oldest = pool.submit(|| 1).unwrap();
        cancelled.cancel();
        let kept = [2, 3].map(|n| pool.submit(move || n).unwrap());
        assert_ends!(oldest, Discarded);
        assert_eq!((pool.stats().discarded, pool.stats().queued), (1, 2));
        gate.open();
        assert_eq!(kept.map(|handle| handle.join().unwrap()), [2, 3]);
    });
}

#[test]
fn discard_oldest_drops_the_least_urgent_of_a_priority_queue_or_else_the_new_task() {
    watched(|| {
        let pool = Priority.bounded(2).policy(DiscardOldest).build().unwrap();
        let (gate, order) = (occupy(&pool, 1), Trace::default());
        let [_, least, _, no_more_urgent] =
            [5, 1, 9, 5].map(|n| submit_as(&pool, |task| task.priority(n), order.task(n)));
        assert_ends!(least, Discarded);
        assert_ends!(no_more_urgent, Discarded);
        gate.open();
        pool.close();
        assert_eq!(order.get(), [9, 5]);
    });
}

#[test]
fn discard_oldest_refuses_at_once_when_there_is_nothing_to_evict() {
    watched(|| {
        let asked = Probe::default();
        let count = asked.task();
        let (pool, _gate) = saturated(Synchronous, move |rejection: &Rejection<'_>| {
            count();
            DiscardOldest.decide(rejection)
        });
        assert_eq!(refusal(pool.execute(|| {})), RejectReason::Saturated);
        assert_eq!(asked.runs(), 1);
    });
}

#[test]
fn discard_oldest_succeeds_after_the_capacity_was_lowered() {
    over(RESIZABLE, |queue| {
        let pool = queue.bounded(2000).policy(DiscardOldest).build().unwrap();
        let gate = saturate(&pool);
        pool.reconfigure().queue_capacity(10).apply().unwrap();
        let newest = submit_as(&pool, |task| task.priority(1), || 7);
        gate.open();
        assert_eq!(newest.join().unwrap(), 7);
    });
}

#[test]
fn after_shutdown_a_task_is_only_refused_or_persisted() {
    over(ALL, |queue| {
        use Verdict::*;
        let (wait, retry) = (Wait(HOUR), RetryAfter(HOUR));
        let refusing = [Refuse, Discard, EvictAndRetry, RunOnCaller, Defer];
        for verdict in refusing.into_iter().chain([wait, retry, Persisted]) {
            let policy = move |_: &Rejection<'_>| verdict;
            let pool = queue.bounded(1).policy(policy).build().unwrap();
            let (_gate, probe) = (occupy(&pool, 1), Probe::default());
            (0..queue.holds(1)).for_each(|_| pool.execute(|| {}).unwrap());
            pool.shutdown();
            match pool.submit(probe.task()) {
                Ok(handle) if verdict == Persisted => assert_ends!(handle, Persisted),
                other => assert_eq!(refusal(other), RejectReason::ShutDown),
            }
            assert_eq!(pool.stats().persisted, u64::from(verdict == Persisted));
            assert_eq!(probe.runs_and_drops(), (0, 1));
            assert_eq!(pool.stats().queued, queue.holds(1));
        }
    });
}

#[test]
fn log_reports_at_a_limited_rate_and_leaves_the_verdict_to_the_next_policy() {
    watched(|| {
        let logs = Logs::capture();
        let (pool, _gate) = saturated(Linked, Log::every(HOUR).then(Discard));
        for _ in 0..10 {
            let handle = submit_as(&pool, |task| task.named("one too many"), || {});
            assert_ends!(handle, Discarded);
        }
        assert_eq!(logs.count("one too many"), 1);
    });
}

#[test]
fn a_policy_that_panics_counts_as_abort() {
    over(BOUNDED, |queue| {
        let (pool, _gate) = saturated(queue, |_: &Rejection<'_>| (boom(), Verdict::Discard).1);
        let error = pool.execute(|| {}).unwrap_err();
        assert_eq!(error.reason(), RejectReason::Saturated);
        assert!(error.to_string().contains("policy panicked"), "{error}");
    });
}

#[test]
fn a_policy_that_retries_past_the_limit_counts_as_abort() {
    over(BOUNDED, |queue| {
        let attempts = Trace::default();
        let trace = attempts.clone();
        let (pool, _gate) = saturated(queue, move |rejection: &Rejection<'_>| {
            trace.push(rejection.attempt);
            Verdict::RetryAfter(Duration::ZERO)
        });
        assert_eq!(refusal(pool.execute(|| {})), RejectReason::Saturated);
        assert!(attempts.get().into_iter().eq(1..=Verdict::MAX_RETRIES + 1));
    });
}

#[test]
fn a_retry_comes_after_its_delay_and_the_policy_is_told_the_time_waited() {
    over(BOUNDED, |queue| {
        let (pool, _gate) = saturated(queue, |rejection: &Rejection<'_>| match rejection.attempt {
            1 => Verdict::RetryAfter(MOMENT),
            2 if rejection.waited >= MOMENT => Verdict::Discard,
            _ => Verdict::Refuse,
        });
        assert_ends!(pool.submit(|| {}).unwrap(), Discarded);
    });
}

#[test]
fn a_policy_can_explain_its_refusal() {
    watched(|| {
        let (pool, _gate) = saturated(Linked, |rejection: &Rejection<'_>| {
            rejection.explain("the disk is full");
            Verdict::Refuse
        });
        let message = pool.execute(|| {}).unwrap_err().to_string();
        assert!(message.ends_with("the disk is full"), "{message}");
    });
}

#[test]
fn a_task_cancelled_while_the_policy_may_be_storing_it_has_one_outcome() {
    over(BOUNDED, |queue| {
        for verdict in [Verdict::Persisted, Verdict::Refuse] {
            let (task, handle) = Task::with_handle(|| {});
            let handle = Arc::new(handle);
            let canceller = Arc::downgrade(&handle);
            let (pool, _gate) = saturated(queue, move |_: &Rejection<'_>| {
                canceller.upgrade().unwrap().cancel();
                verdict
            });
            pool.execute_task(task.payload("job", vec![1])).unwrap();

            let (outcome, stats) = (Arc::into_inner(handle).unwrap().join(), pool.stats());
            let stored = verdict == Verdict::Persisted;
            assert_eq!(matches!(outcome, Err(JoinError::Persisted)), stored);
            assert_eq!(matches!(outcome, Err(JoinError::Cancelled)), !stored);
            assert_eq!(
                (stats.persisted, stats.cancelled),
                (stored.into(), (!stored).into())
            );
            assert_eq!(stats.queued, queue.holds(1));
        }
    });
}
