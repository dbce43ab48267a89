//! Each setting reaches the pool.

use std::sync::{Arc, Barrier, mpsc};
use std::thread;
use std::time::Duration;

use pool_api::{Executor, ExecutorExt, ExecutorService, Hooks, JoinError, Task};
use pool_api::{Rejection, ThreadSpec, Verdict, WorkerReport, interrupt};
use pool_config::{ErrorKind, Pools};

use crate::support::*;

fn pool_with(settings: &str) -> Arc<pool_core::ThreadPoolExecutor> {
    let file = File::new(format!("[pools.web]\n{settings}"));
    Pools::load(&file.path).unwrap().get("web").unwrap()
}

#[test]
fn every_queue_runs_tasks_and_has_its_capacity() {
    let queues = [
        ("", Some(1 << 20)),
        ("queue = 'linked'\nqueue_capacity = 'unbounded'", None),
        ("queue = 'array'\nqueue_capacity = 7", Some(7)),
        ("queue = 'synchronous'", Some(0)),
        ("queue = 'priority'\nqueue_capacity = 8", Some(8)),
        ("queue = 'priority'\nqueue_capacity = 'unbounded'", None),
        ("queue = 'delay'", None),
        ("queue = 'work-stealing'\nqueue_capacity = 900", Some(900)),
        (
            "queue = 'work-stealing'\nqueue_capacity = 'unbounded'",
            None,
        ),
    ];
    for (queue, capacity) in queues {
        let pool = pool_with(&format!("threads = 2\n{queue}"));
        assert_eq!(pool.stats().queue_capacity, capacity, "{queue}");
        assert_eq!(pool.submit(|| 1).unwrap().join().unwrap(), 1);
        let delayed = pool.execute_task(Task::new(|| {}).delay(Duration::from_millis(1)));
        assert_eq!(delayed.is_ok(), queue.contains("delay"), "{queue}");
    }
}

#[test]
fn a_priority_queue_orders_its_tasks() {
    let pool = pool_with("threads = 1\nqueue = 'priority'");
    pool.pause();
    for priority in [1, 3, 2] {
        pool.execute_task(Task::new(|| {}).priority(priority))
            .unwrap();
    }
    let order = Vec::from_iter(pool.shutdown_now().iter().map(|task| task.info().priority));
    assert_eq!(order, [3, 2, 1]);
}

#[test]
fn every_policy_does_what_its_name_says() {
    let policies = [
        ("", "refused"),
        ("policy = 'abort'", "refused"),
        ("policy = 'CallerRuns'", "ran on the caller"),
        ("policy = 'discard'", "discarded"),
        ("policy = 'DISCARD_OLDEST'", "evicted the oldest"),
        ("policy = { wait = '1ms' }", "refused"),
        ("policy = 'log'", "refused"),
        ("policy = ['log', { log = '1h' }, 'discard']", "discarded"),
    ];
    for (policy, expected) in policies {
        let pool = pool_with(&format!("threads = 1\nqueue_capacity = 1\n{policy}"));
        assert_eq!(overflow(&pool), expected, "{policy}");
    }
    for policy in ["'wait'", "{ wait = '1h' }"] {
        let pool = pool_with(&format!(
            "threads = 1\nqueue = 'synchronous'\npolicy = {policy}"
        ));
        for _ in 0..1000 {
            pool.execute(thread::yield_now).unwrap();
        }
    }
}

#[test]
fn growth_and_the_timeouts_reach_the_pool() {
    struct Stopping(mpsc::Sender<()>);
    impl Hooks for Stopping {
        fn thread_stopping(&self) {
            let _ = self.0.send(());
        }
    }
    let file = File::new(
        "[pools.web]
         threads = { core = 1, max = 3 }
         growth = 'threads-first'
         keep_alive = '1ms'
         core_timeout = true",
    );
    let (sender, stopped) = mpsc::channel();
    let pools = Pools::builder(&file.path)
        .customize(move |_, pool| pool.hooks(Stopping(sender.clone())))
        .load();
    let pool = pools.unwrap().get("web").unwrap();
    let together = Arc::new(Barrier::new(3));
    for together in [(); 3].map(|()| Arc::clone(&together)) {
        pool.execute(move || _ = together.wait()).unwrap();
    }
    for _ in 0..3 {
        // Less than the default keep-alive.
        stopped.recv_timeout(Duration::from_secs(50)).unwrap();
    }
}

#[test]
fn the_queue_deadline_run_limit_and_stuck_threshold_work_from_the_start_or_after_a_reload() {
    struct Stuck(mpsc::Sender<()>);
    impl Hooks for Stuck {
        fn task_stuck(&self, _: &WorkerReport) {
            let _ = self.0.send(());
        }
    }
    let limits = "[pools]
        deadline = { threads = 1, queue_deadline = '1ms' }
        limit = { threads = 1, run_limit = '1ms' }
        stuck = { threads = 1, stuck_after = '1ms' }";
    for at_first in [limits, &limits.replace("1ms", "off")] {
        let file = File::new(at_first);
        let (sender, reports) = mpsc::channel();
        let pools = Pools::builder(&file.path)
            .customize(move |_, pool| pool.hooks(Stuck(sender.clone())))
            .load()
            .unwrap();
        file.write(limits);
        pools.reload().unwrap();
        let pool = |name| pools.get(name).unwrap();

        pool("deadline").pause();
        let expiring = pool("deadline").submit(|| {}).unwrap();
        let expired = expiring.join_timeout(WATCHDOG).unwrap();
        assert!(matches!(expired, Err(JoinError::Expired)));
        let overrunning = pool("limit").submit(|| interrupt::sleep(WATCHDOG));
        assert!(overrunning.unwrap().join().unwrap().is_err());
        let stuck = pool("stuck").submit(move || reports.recv_timeout(WATCHDOG));
        assert_eq!(stuck.unwrap().join().unwrap(), Ok(()));
    }
}

#[test]
fn a_daemon_pool_is_dropped_without_waiting() {
    let (release, released) = mpsc::channel();
    let pool = pool_with("threads = 1\ndaemon = true");
    let (starting, started) = mpsc::channel();
    let task = pool.submit(move || starting.send(()).map(|()| released.recv_timeout(WATCHDOG)));
    started.recv_timeout(WATCHDOG).unwrap();
    drop(pool);
    release.send(()).unwrap();
    assert_eq!(task.unwrap().join().unwrap(), Ok(Ok(())));
}

#[test]
fn a_program_adds_a_thread_factory_to_every_pool_and_the_file_still_wins() {
    let first = "[pools.\"größe\"]\nthreads = 1\nstack_size = '512 KiB'\n";
    let file = File::new(first);
    let (sender, specs) = mpsc::channel();
    let pools = Pools::builder(&file.path)
        .customize(move |name, pool| {
            let (name, sender) = (name.to_owned(), sender.clone());
            pool.threads(9).thread_factory(
                move |spec: ThreadSpec, body: Box<dyn FnOnce() + Send>| {
                    let _ = sender.send((name.clone(), spec.name.clone(), spec.stack_size));
                    spec.builder().spawn(body)
                },
            )
        })
        .load()
        .unwrap();
    file.write(&format!("{first}{}", web(1)));
    pools.reload().unwrap();
    for name in ["GRÖßE", "web"] {
        pools.get(name).unwrap().prestart().unwrap();
    }
    let expected = [
        ("größe".into(), "größe-1".into(), Some(512 << 10)),
        ("web".into(), "web-1".into(), None),
    ];
    assert_eq!(Vec::from_iter(specs.try_iter()), expected);
}

#[test]
fn a_file_can_name_a_policy_of_the_program() {
    let settings = "[pools.web]\nthreads = 1\nqueue_capacity = 1\npolicy = ['log', 'ShedAll']";
    let file = File::new(settings);
    let shed = |_: &Rejection<'_>| Verdict::Discard;
    let offering = |name| Pools::builder(&file.path).policy(name, shed).load();
    let pools = offering("shed_all").unwrap();
    assert_eq!(overflow(&pools.get("web").unwrap()), "discarded");

    let unknown = offering("other").unwrap_err();
    let accepted = r#""log" or "other", found "ShedAll""#;
    assert!(unknown.message().ends_with(accepted), "{unknown}");
    let taken = offering("Discard").unwrap_err();
    assert!(taken.message().contains("that name is taken"), "{taken}");
}

#[test]
fn asking_for_an_unknown_pool_lists_the_known() {
    let file = File::new("pools.web.threads = 1\npools.batch.threads = 1");
    let error = Pools::load(&file.path).unwrap().get("wbe").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MissingPool);
    let expected = r#"there is no pool "wbe"; expected "web" or "batch""#;
    assert_eq!(error.message(), expected);
}

#[test]
fn closing_or_dropping_ends_the_pools_in_the_order_of_the_file() {
    struct Ended(String, mpsc::Sender<String>);
    impl Hooks for Ended {
        fn terminated(&self) {
            self.1.send(self.0.clone()).unwrap();
        }
    }
    let names = ["q", "b", "z", "a", "m", "c"];
    let file = File::new(names.map(|n| format!("pools.{n}.threads = 1\n")).concat());
    for end in [|pools: Pools| pools.close(), drop] {
        let (sender, ended) = mpsc::channel();
        let builder = Pools::builder(&file.path)
            .customize(move |name, pool| pool.hooks(Ended(name.into(), sender.clone())));
        end(builder.load().unwrap());
        assert_eq!(Vec::from_iter(ended.try_iter()), names);
    }
}
