//! What hooks are told, where, and in which order.

use pool_executors::{Carried, Hooks, RunReport, TaskInfo};

use crate::support::*;

#[test]
fn hooks_see_a_worker_from_start_to_termination() {
    over(ALL, |queue| {
        let events = Trace::default();
        let builder = queue.roomy().name("w").hooks(events.hooks());
        let pool = builder.build().unwrap();
        pool.prestart().unwrap();
        let good = submit_as(&pool, |task| task.named("good"), || {});
        good.join().unwrap();
        assert_ends!(submit_as(&pool, |task| task.named("bad"), boom), Panicked);
        pool.close();

        let submitter = |event: &String| event.starts_with("capture") || event.contains("accepted");
        let (on_submitter, on_worker): (Vec<_>, _) = events.get().into_iter().partition(submitter);
        assert_eq!(
            on_submitter,
            [
                "capture good",
                "accepted good",
                "capture bad",
                "accepted bad"
            ]
        );
        assert_eq!(
            on_worker,
            [
                "started w-1",
                "before good on w-1",
                "after good Completed",
                "before bad on w-1",
                "after bad Panicked(\"boom\")",
                "stopping w-1",
                "terminated"
            ]
        );
    });
}

#[test]
fn hooks_see_refusals_and_every_way_to_end_unrun() {
    over(BOUNDED_BUFFERS, |queue| {
        let events = Trace::default();
        let by_name = |rejection: &Rejection<'_>| match rejection.task.name {
            Some("discard") => Verdict::Discard,
            Some("persist") => Verdict::Persisted,
            _ => Verdict::Refuse,
        };
        let builder = queue.bounded(1).policy(by_name).hooks(events.hooks());
        let pool = builder.build().unwrap();
        let _gate = occupy(&pool, 1);
        let named = |name| Task::new(|| {}).named(name);

        submit_as(&pool, |task| task.named("cancel"), || {}).cancel();
        let hurried = |task: Task| task.named("expire").queue_deadline(MILLI);
        assert_ends!(submit_as(&pool, hurried, || {}), Expired);
        for name in ["return", "discard", "persist"] {
            pool.execute_task(named(name)).unwrap();
        }
        pool.execute_task(named("early")).unwrap_err();
        pool.shutdown_now();
        pool.execute_task(named("late")).unwrap_err();

        assert_eq!(
            events.starting_with("unrun"),
            [
                "unrun cancel Cancelled",
                "unrun expire Expired",
                "unrun discard Discarded",
                "unrun persist Persisted",
                "unrun return Returned"
            ]
        );
        let refused = ["refused early Saturated", "refused late ShutDown"];
        assert_eq!(events.starting_with("refused"), refused);
    });
}

#[test]
fn the_terminated_hook_runs_once_before_the_pool_says_it_has_terminated() {
    over(ALL, |queue| {
        let (gate, calls) = (Gate::default(), Probe::default());
        let (hold, count) = (gate.task(), calls.task());
        let hooks = EachEvent(move |event| _ = (event == "terminated").then(|| (count(), hold())));
        let pool = queue.roomy().threads(2).hooks(hooks).build().unwrap();
        pool.prestart().unwrap();
        thread::scope(|scope| {
            scope.spawn(|| pool.shutdown());
            gate.await_arrivals(1);
            let meanwhile = (pool.stats().state, pool.await_termination(MILLI));
            pool.shutdown_now();
            gate.open();
            assert_eq!(meanwhile, (PoolState::Tidying, false));
        });
        pool.close();
        drop(pool);
        assert_eq!(calls.runs(), 1);
    });
}

/// Carries its own label and the submitter's thread name to the worker.
struct Courier(&'static str, Trace<String>);

impl Courier {
    fn deliver(&self, when: &str, carried: &Carried) {
        let parcel: &String = carried.as_ref().unwrap().downcast_ref().unwrap();
        self.1.push(format!("{when} {}: {parcel}", self.0));
    }
}

impl Hooks for Courier {
    fn capture(&self, _: TaskInfo<'_>) -> Carried {
        Some(Box::new(format!("{} from {}", self.0, thread_name())))
    }
    fn before_task(&self, _: TaskInfo<'_>, carried: &mut Carried) {
        self.deliver("before", carried);
    }
    fn after_task(&self, _: TaskInfo<'_>, _: &RunReport<'_>, carried: &mut Carried) {
        self.deliver("after", carried);
    }
}

#[test]
fn hooks_nest_and_each_carries_its_own_value_to_the_worker() {
    over(ALL, |queue| {
        let (trace, here) = (Trace::default(), thread_name());
        let pool = (queue.roomy())
            .hooks(Courier("a", trace.clone()))
            .hooks(Courier("b", trace.clone()))
            .build()
            .unwrap();
        pool.execute(trace.task("run".to_owned())).unwrap();
        pool.close();
        assert_eq!(
            trace.get(),
            [
                format!("before a: a from {here}"),
                format!("before b: b from {here}"),
                "run".to_owned(),
                format!("after b: b from {here}"),
                format!("after a: a from {here}"),
            ]
        );
    });
}

#[test]
fn a_before_hook_may_block_and_holds_up_only_its_own_task() {
    over(ALL, |queue| {
        let gate = Gate::default();
        let hold = gate.task();
        let hooks = EachEvent(move |event| _ = event.starts_with("before held").then(&hold));
        let pool = queue.roomy().threads(2).hooks(hooks).build().unwrap();
        let held = submit_as(&pool, |task| task.named("held"), || 7);
        gate.await_arrivals(1);
        assert_eq!(on(&pool, || 8), 8);
        assert!(!held.is_done());
        gate.open();
        assert_eq!(held.join().unwrap(), 7);
    });
}

#[test]
fn hooks_see_a_task_that_its_submitter_runs() {
    over(BOUNDED, |queue| {
        let events = Trace::default();
        let builder = queue.bounded(1).policy(CallerRuns).hooks(events.hooks());
        let pool = builder.build().unwrap();
        let _gate = saturate(&pool);
        pool.execute_task(Task::new(boom).named("own")).unwrap();
        let before = format!("before own on {}", thread_name());
        assert_eq!(events.starting_with("before own"), [before]);
        assert_eq!(
            events.starting_with("after"),
            [r#"after own Panicked("boom")"#]
        );
    });
}

#[test]
fn the_hook_of_a_workers_start_can_reach_its_pool() {
    watched(|| {
        let reached = Trace::default();
        let trace = reached.clone();
        let hooks = EachEvent(move |event: String| {
            if event.starts_with("started") {
                trace.push(CurrentPool.spawner().is_some());
            }
        });
        on(&Linked.roomy().hooks(hooks).build().unwrap(), || {});
        assert_eq!(reached.get(), [true]);
    });
}

#[test]
fn hooks_for_which_samples_suffice_see_every_sample() {
    struct CountSamples(AtomicUsize);
    impl Hooks for CountSamples {
        fn samples_suffice(&self) -> bool {
            true
        }
        fn after_task(&self, _: TaskInfo<'_>, run: &RunReport<'_>, _: &mut Carried) {
            self.0
                .fetch_add(run.timing.run_time.is_some().into(), SeqCst);
        }
    }
    watched(|| {
        let seen = Arc::new(CountSamples(AtomicUsize::new(0)));
        let pool = ThreadPoolExecutor::builder(LinkedQueue::unbounded()).hooks(seen.clone());
        let pool = pool.build().unwrap();
        (0..10_000).for_each(|_| pool.execute(|| {}).unwrap());
        pool.close();
        let samples = pool.stats().run_time.samples;
        assert!(samples >= 10_000 / 128, "{samples}");
        assert_eq!(seen.0.load(SeqCst) as u64, samples);
    });
}
