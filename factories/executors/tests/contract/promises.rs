//! No task is lost or stranded, and user code can do no harm.

use std::task::{Context, Wake, Waker};

use pool_executors::{RejectionPolicy, ThreadFactory};

use crate::support::*;

#[test]
fn a_refusal_carries_the_task_back_unrun_with_its_handle_pending() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).build().unwrap();
        let gate = saturate(&pool);
        let (task, handle) = Task::with_handle(|| 7);
        let task = pool.execute_task(task).unwrap_err().into_task();
        gate.open();
        assert!(pool.await_idle(HOUR) && !handle.is_done());
        pool.execute_task(task).unwrap();
        assert_eq!(handle.join().unwrap(), 7);
    });
}

#[test]
fn dropping_a_refusal_settles_the_handle() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        pool.shutdown();
        let (task, handle) = Task::with_handle(|| {});
        drop(pool.execute_task(task).unwrap_err());
        assert_ends!(handle, Cancelled);
        assert_eq!((pool.stats().rejected, pool.stats().ended()), (1, 0));
    });
}

#[test]
fn a_burst_of_tasks_that_never_end_reaches_every_idle_worker() {
    over(ALL, |queue| {
        let pool = queue.pool(6);
        pool.prestart().unwrap();
        for round in 0..30 {
            // The pause varies how many workers are asleep, and how many still searching.
            thread::sleep(Duration::from_micros(round * 10));
            occupy(&pool, 6).open();
        }
    });
}

#[test]
fn what_a_blocked_task_submitted_reaches_the_other_workers() {
    over(ALL, |queue| {
        let pool = queue.pool(4);
        pool.prestart().unwrap();
        for _ in 0..30 {
            on(&pool, || occupy(&CurrentPool, 3).open());
            assert!(pool.await_idle(HOUR));
        }
    });
}

/// Calls into a pool in ways that take its lock and its queue's, and then panics.
#[derive(Clone, Default)]
struct Meddler {
    pool: Arc<OnceLock<Spawner>>,
    visits: Arc<AtomicUsize>,
}

impl Meddler {
    fn attach(&self, builder: Builder) -> ThreadPoolExecutor {
        let pool = builder.build().unwrap();
        self.pool.set(pool.spawner()).unwrap();
        pool
    }

    fn call_back(&self) {
        thread_local!(static INSIDE: AtomicBool = const { AtomicBool::new(false) });
        let pool = self.pool.get().unwrap();
        pool.stats();
        if !INSIDE.with(|inside| inside.swap(true, SeqCst)) {
            // The task is withdrawn or refused at once, so hooks do not feed on themselves.
            let (task, handle) = Task::with_handle(|| {});
            let _refused = pool.try_execute_task(task.named("meddling"));
            handle.cancel();
            INSIDE.with(|inside| inside.store(false, SeqCst));
            self.visits.fetch_add(1, SeqCst);
        }
    }

    fn meddle(&self) {
        self.call_back();
        boom();
    }

    fn on_drop(&self) -> impl Send + use<> {
        let meddler = self.clone();
        OnDrop(move || meddler.meddle())
    }

    fn visits(&self) -> usize {
        self.visits.load(SeqCst)
    }
}

impl Wake for Meddler {
    fn wake(self: Arc<Self>) {
        self.meddle();
    }
}

/// Asserts that the pool's first worker is still its only one, and still works.
#[track_caller]
fn assert_unharmed(pool: &ThreadPoolExecutor) {
    assert!(pool.await_idle(HOUR));
    assert_eq!(on(pool, thread_name), format!("{}-thread-1", pool.name()));
}

#[test]
fn tasks_results_and_panic_payloads_may_call_back_and_panic_when_dropped() {
    over(ALL, |queue| {
        let (meddler, gate) = (Meddler::default(), Gate::default());
        let pool = meddler.attach(queue.roomy());
        let [result, detached_payload, capture, payload] = [(); 4].map(|()| meddler.on_drop());
        drop(pool.submit(gate.then(|| result)).unwrap());
        gate.open();
        assert_unharmed(&pool);
        let throw = |payload| move || std::panic::resume_unwind(Box::new(payload));
        drop(pool.submit(throw(detached_payload)).unwrap());
        pool.execute(owning(capture)).unwrap();
        pool.execute(move || throw(payload)()).unwrap();
        assert_unharmed(&pool);
        assert_eq!(meddler.visits(), 4);
    });
}

#[test]
fn the_captures_of_a_task_that_never_runs_may_call_back_and_panic_when_dropped() {
    over(BOUNDED_BUFFERS, |queue| {
        let meddler = Meddler::default();
        let by_name = |rejection: &Rejection<'_>| match rejection.task.name {
            Some("discard") => Verdict::Discard,
            Some("evict") => Verdict::EvictAndRetry,
            _ => Verdict::Refuse,
        };
        let pool = meddler.attach(queue.bounded(1).policy(by_name));
        let gate = occupy(&pool, 1);
        let work = || owning(meddler.on_drop());

        pool.submit(work()).unwrap().cancel();
        let expiring = submit_as(&pool, |task| task.queue_deadline(MILLI), work());
        assert_ends!(expiring, Expired);
        pool.execute(work()).unwrap();
        let evicting = Task::new(work()).named("evict").priority(1);
        pool.execute_task(evicting.tethered()).unwrap();
        pool.execute_task(Task::new(work()).named("discard"))
            .unwrap();
        assert!(pool.execute_async(work()).now_or_never().is_none());
        assert!(pool.shutdown_now().is_empty());

        assert_eq!(meddler.visits(), 6);
        gate.open();
        assert!(pool.await_termination(HOUR));
    });
}

#[test]
fn every_hook_may_call_back_and_panic() {
    over(ALL, |queue| {
        let (meddler, events) = (Meddler::default(), Trace::default());
        let inner = meddler.clone();
        let meddling = EachEvent(move |event| match event {
            _ if event.contains("meddling") => {}
            // A task from here would start a worker that stops, and so on without end.
            _ if event.starts_with("stopping") => (inner.pool.get().unwrap().stats(), boom()).1,
            _ => inner.meddle(),
        });
        let builder = queue.roomy().hooks(meddling).hooks(events.hooks());
        let pool = meddler.attach(builder.stuck_after(MILLI));
        let sleeper = start(&pool, || interrupt::sleep(HOUR));
        eventually(|| !events.starting_with("stuck").is_empty());
        sleeper.cancel();
        let hopeless = submit_as(&pool, |task| task.queue_deadline(Duration::ZERO), || {});
        assert_ends!(hopeless, Expired);
        assert_unharmed(&pool);
        pool.close();
        assert_eq!(refusal(pool.execute(|| {})), RejectReason::ShutDown);
        for event in ["started", "unrun _", "refused _", "stopping", "terminated"] {
            assert_eq!(events.starting_with(event).len(), 1, "{event}");
        }
    });
}

#[test]
fn a_policy_may_call_back_and_panic() {
    over(BOUNDED, |queue| {
        let meddler = Meddler::default();
        let inner = meddler.clone();
        let policy = move |_: &Rejection<'_>| (inner.meddle(), Verdict::Discard).1;
        let pool = meddler.attach(queue.bounded(1).policy(policy));
        let gate = saturate(&pool);
        assert_eq!(refusal(pool.execute(|| {})), RejectReason::Saturated);
        gate.open();
        assert_unharmed(&pool);
        assert_eq!(meddler.visits(), 1);
    });
}

#[test]
fn a_thread_factory_may_call_back() {
    over(ALL, |queue| {
        let meddler = Meddler::default();
        let inner = meddler.clone();
        let calling_back = factory(move |_| {
            inner.call_back();
            Ok(())
        });
        let pool = meddler.attach(queue.roomy().threads(3).thread_factory(calling_back));
        let _gate = occupy(&pool, 3);
        assert!(meddler.visits() > 0);
    });
}

#[test]
fn wakers_and_interrupt_callbacks_may_call_back_and_panic() {
    over(ALL, |queue| {
        let (meddler, gate) = (Meddler::default(), Gate::default());
        let pool = meddler.attach(queue.roomy());
        let waker = Waker::from(Arc::new(meddler.clone()));
        let context = &mut Context::from_waker(&waker);

        let (inner, hold) = (meddler.clone(), gate.task());
        let work = || interrupt::on_interrupt(move || inner.meddle(), hold);
        let mut handle = pool.submit(work).unwrap();
        gate.await_arrivals(1);
        handle.cancel();
        assert_eq!(meddler.visits(), 1);

        let mut terminated = pool.await_termination_async();
        assert!(handle.poll_unpin(context).is_pending());
        assert!(terminated.poll_unpin(context).is_pending());
        gate.open();
        assert_unharmed(&pool);
        pool.close();
        assert!(meddler.visits() >= 3);
    });
}

#[test]
fn a_panic_in_the_destructor_of_a_policy_hook_or_factory_is_contained() {
    fn policy(capture: impl Send + Sync + 'static) -> impl RejectionPolicy {
        move |_: &Rejection<'_>| (&capture, Verdict::Refuse).1
    }
    fn threads(capture: impl Send + Sync + 'static) -> impl ThreadFactory {
        factory(move |_| (&capture, Ok(())).1)
    }
    watched(|| {
        let drops = Probe::default();
        let bomb = || {
            let count = drops.task();
            OnDrop(move || (count(), boom()).1)
        };
        let use_and_drop = |builder: Builder| on(&builder.build().unwrap(), || {});
        use_and_drop(Linked.roomy().policy(policy(bomb())));
        use_and_drop(Linked.roomy().thread_factory(threads(bomb())));
        let in_hook = bomb();
        use_and_drop(Linked.roomy().hooks(EachEvent(move |_| _ = &in_hook)));
        // Here the worker is the last to let go of the pool.
        let daemon = Linked.roomy().daemon(true).policy(policy(bomb()));
        let gate = occupy(&daemon.build().unwrap(), 1);
        gate.open();
        eventually(|| drops.runs() == 4);
    });
}
