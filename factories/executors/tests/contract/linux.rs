//! What only the operating system can tell: wake-ups, threads, CPU time, and a real lack of threads.

use std::collections::BTreeMap;
use std::process::Command;
use std::{env, fs};

use cpu_time::ThreadTime;
use pool_executors::sizing;
use rustix::process::{Resource, Rlimit, Uid, geteuid, getrlimit, setrlimit};

use crate::support::*;

/// The state and the counts of context switches of each thread whose name has this prefix.
fn threads_named(prefix: &str) -> BTreeMap<String, Vec<String>> {
    let describe = |thread: fs::DirEntry| {
        // A thread of another test may have exited since the folder was listed.
        let status = fs::read_to_string(thread.path().join("status")).ok()?;
        let name = status.lines().next()?.strip_prefix("Name:\t")?;
        let telling = |line: &&str| line.starts_with("State:") || line.contains("ctxt_switches");
        let lines = status.lines().filter(telling).map(str::to_owned);
        name.starts_with(prefix)
            .then(|| (name.to_owned(), lines.collect()))
    };
    let threads = fs::read_dir("/proc/self/task").unwrap();
    threads.flatten().filter_map(describe).collect()
}

#[test]
fn an_idle_pool_makes_no_wake_ups_even_with_a_distant_timer_or_the_watchdog_on() {
    /// Longer than the tick of any plausible polling loop.
    const WINDOW: Duration = Duration::from_millis(1200);
    watched(|| {
        let mut pools = Vec::new();
        for &queue in ALL {
            for limit in [None, Some(HOUR)] {
                let builder = queue.roomy().name(format!("idle{}", pools.len()));
                let builder = builder.queue_deadline(limit).run_limit(limit);
                let pool = builder.stuck_after(limit).threads(2).build().unwrap();
                if queue == Delay {
                    pool.execute_task(Task::new(|| {}).delay(HOUR)).unwrap();
                }
                occupy(&pool, 2).open();
                assert!(pool.await_idle(HOUR));
                pools.push(pool);
            }
        }
        let asleep = |lines: &Vec<String>| lines.len() == 3 && lines[0].contains("sleeping");
        // Two workers each, and a monitor for every other pool.
        eventually(|| threads_named("idle").values().filter(|t| asleep(t)).count() == 30);
        // A thread that sleeps on a lock has not come to rest, so the first windows may see it move.
        let still = (0..5).any(|_| {
            let before = threads_named("idle");
            thread::sleep(WINDOW);
            before.values().all(asleep) && threads_named("idle") == before
        });
        assert!(still, "{:#?}", threads_named("idle"));
    });
}

#[test]
fn one_monitor_thread_starts_when_first_needed_and_ends_with_the_pool() {
    watched(|| {
        let names = || threads_named("lazy").into_keys().collect::<Vec<_>>();
        let pool = Linked.roomy().name("lazy").build().unwrap();
        on(&pool, || {});
        thread::sleep(MOMENT);
        assert_eq!(names(), ["lazy-1"]);
        let limited = |task: Task| task.queue_deadline(HOUR).run_limit(MILLI);
        let sleeper = submit_as(&pool, limited, || interrupt::sleep(HOUR));
        sleeper.join().unwrap().unwrap_err();
        assert_eq!(names(), ["lazy-1", "lazy-monitor"]);
        assert_eq!(pool.stats().largest_pool_size, 1);
        pool.close();
        eventually(|| names().is_empty());
    });
}

/// Runs the calling test again in a child process, and calls `test` only there.
fn in_its_own_process(test: impl FnOnce() + Send + 'static) {
    const IN_CHILD: &str = "POOL_TEST_IN_CHILD";
    if env::var_os(IN_CHILD).is_some() {
        return watched(test);
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", &thread_name()]).env(IN_CHILD, "1");
    let output = child.output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && said.contains("1 passed"),
        "{said}"
    );
}

/// The advice, in threads for each CPU, for a pool that is kept busy with one kind of task.
///
/// It needs a process of its own: other tests hold the allocator's and the address space's locks,
/// and time spent blocked on those is real waiting.
fn advice_for(threads: usize, compute: Duration, sleep: Duration) -> f64 {
    let pool = Delay.roomy().threads(threads).build_scheduled().unwrap();
    let work = move || {
        let began = ThreadTime::now();
        while began.elapsed() < compute {}
        thread::sleep(sleep);
    };
    for _ in 0..threads {
        pool.schedule_with_fixed_delay(Duration::ZERO, Duration::from_nanos(1), work)
            .unwrap();
    }
    // The busier the machine, the longer it takes to see enough runs.
    let windows = (0..).map(|doublings| Duration::from_millis(250 << doublings));
    let mut advice = windows.flat_map(|window| sizing::advise(&pool, window));
    let advice = advice.find(|advice| advice.profile.runs >= 100).unwrap();
    advice.threads as f64 / sizing::cpus() as f64
}

#[test]
fn tasks_that_sleep_four_times_as_long_as_they_compute_are_advised_five_threads_a_cpu() {
    in_its_own_process(|| {
        let advice = advice_for(4, MILLI, 4 * MILLI);
        assert!((3.75..=6.25).contains(&advice), "{advice} threads a CPU");
    });
}

#[test]
fn waiting_for_a_cpu_does_not_raise_the_advice() {
    in_its_own_process(|| {
        let advice = advice_for(32, MILLI, Duration::ZERO);
        assert!((1.0..=1.5).contains(&advice), "{advice} threads a CPU");
    });
}

#[test]
fn with_the_process_out_of_threads_tasks_are_run_or_refused_and_the_pool_recovers() {
    in_its_own_process(|| over(ALL, run_out_of_threads));
}

fn run_out_of_threads(queue: Kind) {
    if geteuid().is_root() {
        // The limit does not bind root. This changes only this thread, and those it starts.
        let nobody = Uid::from_raw(65534);
        rustix::thread::set_thread_uid(nobody).expect("root can become nobody");
    }
    let usual = getrlimit(Resource::Nproc);
    let limit_threads = |current| setrlimit(Resource::Nproc, Rlimit { current, ..usual }).unwrap();
    let builder = queue.bounded(2).threads(3).stuck_after(MILLI);
    let (pool, probe) = (builder.build().unwrap(), Probe::default());

    limit_threads(Some(0));
    assert!(thread::Builder::new().spawn(|| {}).is_err());
    assert_eq!(refusal(pool.execute(probe.task())), RejectReason::NoThread);

    limit_threads(usual.current);
    let gate = occupy(&pool, 1);
    limit_threads(Some(0));
    let submissions = (0..5).map(|_| pool.submit(probe.task()).map_err(|error| error.reason()));
    let (queued, refused): (Vec<_>, Vec<_>) = submissions.partition(Result::is_ok);
    assert_eq!(
        queued.len(),
        if queue == Delay { 5 } else { queue.holds(2) }
    );
    assert!(
        refused
            .iter()
            .all(|r| matches!(r, Err(RejectReason::NoThread)))
    );
    gate.open();
    assert!(pool.await_idle(HOUR));
    assert_eq!(probe.runs_and_drops(), (queued.len(), 6));

    limit_threads(usual.current);
    let _gate = occupy(&pool, 3);
    eventually(|| pool.stats().stuck_now == 3);
}
