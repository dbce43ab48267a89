//! What each policy answers, with no pool.

use std::sync::{Mutex, Once};
use std::thread;
use std::time::Duration;

use pool_api::{RejectReason, Rejection, RejectionPolicy, Verdict};
use pool_policies::{Abort, CallerRuns, Discard, DiscardOldest, Log, PolicyExt, Wait};

const HOUR: Duration = Duration::from_secs(3600);

fn ask(policy: &impl RejectionPolicy, pool: &str) -> Verdict {
    policy.decide(&Rejection::new(RejectReason::Saturated, pool))
}

struct Lines(Mutex<Vec<String>>);

impl log::Log for Lines {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }
    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
    }
    fn flush(&self) {}
}

/// The warnings about `pool`, from the first call on.
fn warnings(pool: &str) -> Vec<String> {
    static LINES: Lines = Lines(Mutex::new(Vec::new()));
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        log::set_logger(&LINES).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
    });
    let mut lines = LINES.0.lock().unwrap().clone();
    lines.retain(|line| line.starts_with(&format!("pool {pool:?}")));
    lines
}

#[test]
fn each_fixed_policy_gives_its_verdict() {
    assert_eq!(ask(&Abort, "p"), Verdict::Refuse);
    assert_eq!(ask(&CallerRuns, "p"), Verdict::RunOnCaller);
    assert_eq!(ask(&Discard, "p"), Verdict::Discard);
    assert_eq!(ask(&DiscardOldest, "p"), Verdict::EvictAndRetry);
    assert_eq!(ask(&Wait::up_to(HOUR), "p"), Verdict::Wait(HOUR));
    assert_eq!(ask(&Wait::forever(), "p"), Verdict::Wait(Duration::MAX));
}

#[test]
fn a_chain_stops_at_the_first_policy_that_does_not_defer() {
    let defer = |_: &Rejection<'_>| Verdict::Defer;
    let unreachable = |_: &Rejection<'_>| -> Verdict { panic!("asked after a verdict") };
    let chain = defer.then(defer).then(Discard).then(unreachable);
    assert_eq!(ask(&chain, "p"), Verdict::Discard);
    assert_eq!(ask(&defer.then(defer), "p"), Verdict::Defer);
}

#[test]
fn log_defers_and_warns_once_an_interval_however_many_threads_ask() {
    assert!(warnings("flooded").is_empty());
    for (warned, interval) in [(1, HOUR), (2, Duration::MAX)] {
        let log = Log::every(interval);
        let flood = || (0..500).for_each(|_| assert_eq!(ask(&log, "flooded"), Verdict::Defer));
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(flood)));
        assert_eq!(warnings("flooded").len(), warned);
    }
}

#[test]
fn log_accounts_for_the_rejections_that_it_did_not_report() {
    assert!(warnings("counted").is_empty());
    let interval = Duration::from_millis(5);
    let log = Log::every(interval);
    for burst in [100, 100, 1] {
        thread::sleep(interval);
        (0..burst).for_each(|_| _ = ask(&log, "counted"));
    }
    let stands_for = |line: &String| {
        let (_, tail) = line.rsplit_once("; ").unwrap();
        1 + tail.split(' ').next().unwrap().parse::<u32>().unwrap()
    };
    assert_eq!(warnings("counted").iter().map(stands_for).sum::<u32>(), 201);
}

#[test]
fn a_warning_names_the_task_and_the_reason_on_one_line() {
    assert!(warnings("named").is_empty());
    let mut rejection = Rejection::new(RejectReason::ShutDown, "named");
    rejection.task.name = Some("first\nsecond");
    Log::new().decide(&rejection);
    let warning = &warnings("named")[0];
    assert!(warning.contains(r#""first\nsecond""#), "{warning}");
    assert!(warning.contains("shut down"), "{warning}");
}
