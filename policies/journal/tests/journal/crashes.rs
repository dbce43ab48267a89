//! Processes that die, and processes that share a journal.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{self, Child};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, thread};

use pool_api::{Executor, Rejection, RejectionPolicy, Verdict};
use pool_policies::Abort;
use pool_policy_journal::{Counts, Handlers, JobKind, Journal};

use crate::support::*;

/// Tells the parent, in one write, which is whole in the pipe even if the process dies next.
fn tell(event: &str, job: impl std::fmt::Display) {
    let line = format!("@{event} {job}\n");
    io::stdout().write_all(line.as_bytes()).unwrap();
}

/// The kind "number", whose handler takes a moment and then tells the parent.
fn telling() -> (Handlers, JobKind<u32>) {
    let mut handlers = Handlers::new();
    let kind = handlers.register("number", |n: u32| {
        thread::sleep(Duration::from_micros(500));
        tell("ran", n);
        io::Result::Ok(())
    });
    (handlers, kind.unwrap())
}

/// A child, what it has told so far, and a promise that it does not outlive the test.
struct Watched(Child, Receiver<(String, u32)>);

impl Watched {
    fn start(journal: &Path, first_job: u32) -> Self {
        let mut command = child(journal, &[]);
        command.env("FIRST_JOB", first_job.to_string());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, events) = mpsc::channel();
        thread::spawn(move || {
            for line in lines.map(Result::unwrap) {
                if let Some((event, job)) = line.strip_prefix('@').and_then(|l| l.split_once(' ')) {
                    let _ = sender.send((event.into(), job.parse().unwrap()));
                }
            }
        });
        Self(child, events)
    }

    fn next(&self) -> (String, u32) {
        self.1.recv_timeout(WATCHDOG).unwrap()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn first_job() -> u32 {
    env::var("FIRST_JOB").unwrap().parse().unwrap()
}

fn overflow_and_replay_until_killed(path: &Path) {
    tell("opening", 0);
    let journal = Journal::open(path).unwrap();
    let (handlers, kind) = telling();
    let policy = journal.policy();
    let pool = pool(2, 2, move |rejection: &Rejection<'_>| {
        let verdict = policy.decide(rejection);
        if verdict == Verdict::Persisted {
            let payload = rejection.task.payload.unwrap();
            tell("persisted", str::from_utf8(payload.bytes).unwrap());
        }
        verdict
    });
    // The same job may be running at many of the kills.
    let options = quickly().max_attempts(1000).max_in_flight(16);
    let _replay = journal.replay_with(handlers, pool.spawner(), options);
    thread::scope(|scope| {
        for submitter in 0..3 {
            let jobs = (first_job() + submitter * 10_000..).take(10_000);
            let jobs = jobs.map(|n| kind.task(&n).unwrap());
            scope.spawn(|| jobs.for_each(|job| pool.execute_task(job).unwrap()));
        }
    });
}

#[test]
fn every_persisted_job_runs_though_the_process_is_killed_a_hundred_times() {
    if let Some(path) = child_journal() {
        return overflow_and_replay_until_killed(&path);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("jobs.db");
    let mut random = fastrand::Rng::with_seed(9);
    let (mut persisted, mut ran) = (BTreeSet::new(), BTreeSet::new());
    // Returns whether the event shows a replay.
    let mut record = |(event, job): (String, u32)| {
        let jobs = if event == "ran" {
            &mut ran
        } else {
            &mut persisted
        };
        jobs.insert(job);
        event == "ran" && persisted.contains(&job)
    };
    for round in 0..100 {
        let mut child = Watched::start(&path, round * 30_000);
        assert_eq!(child.next().0, "opening");
        // The first rounds die while the file is created, and some later ones while it is recovered.
        let early = round < 5 || round % 10 == 0;
        let mut replays_to_see = if early { 0 } else { random.u32(1..30) };
        while replays_to_see > 0 {
            replays_to_see -= u32::from(record(child.next()));
        }
        thread::sleep(Duration::from_micros(random.u64(..8_000)));
        assert_eq!(child.0.try_wait().unwrap(), None, "the child gave up");
        child.0.kill().unwrap();
        for event in &child.1 {
            record(event);
        }
    }
    let replayed = persisted.intersection(&ran).count();
    println!(
        "{} persisted, {replayed} replayed between kills",
        persisted.len()
    );

    let journal = Journal::open(&path).unwrap();
    let (handlers, _, ran_at_last) = numbers();
    let options = quickly().max_attempts(1000);
    let _replay = journal.replay_with(handlers, Inline, options).unwrap();
    assert!(journal.await_empty(WATCHDOG).unwrap());
    ran.extend(ran_at_last.try_iter());
    assert_eq!(Vec::from_iter(persisted.difference(&ran)), [&0; 0]);
    assert_eq!(journal.counts().unwrap(), Counts::default());
}

#[test]
fn processes_that_share_a_journal_run_each_job_once() {
    if let Some(path) = child_journal() {
        let journal = Journal::open(path).unwrap();
        let (handlers, kind) = telling();
        let pool = pool(2, 2, Abort);
        let options = quickly().max_in_flight(8);
        let _replay = journal.replay_with(handlers, pool.spawner(), options);
        for batch in 0..30 {
            save(&journal, &kind, (first_job() + batch * 5..).take(5));
        }
        tell("saved", 0);
        return thread::sleep(WATCHDOG);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("jobs.db");
    let mut children = [0, 150, 300].map(|first_job| Watched::start(&path, first_job));
    let mut ran = Vec::new();
    for child in &children {
        while let (event, job) = child.next()
            && event == "ran"
        {
            ran.push(job);
        }
    }
    assert!(Journal::open(&path).unwrap().await_empty(WATCHDOG).unwrap());
    for child in &mut children {
        child.0.kill().unwrap();
        ran.extend(child.1.iter().map(|(_, job)| job));
    }
    ran.sort_unstable();
    assert_eq!(ran, Vec::from_iter(0..450));
}

#[test]
fn a_job_is_taken_over_when_its_process_dies_and_no_sooner() {
    if let Some(path) = child_journal() {
        let mut handlers = Handlers::new();
        let hang = |n: u32| {
            tell("started", n);
            thread::sleep(WATCHDOG);
            Err("still alive")
        };
        handlers.register("number", hang).unwrap();
        return drain(&Journal::open(path).unwrap(), handlers);
    }
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    save(&journal, &kind, [1]);
    let child = Watched::start(journal.path(), 0);
    assert_eq!(child.next(), ("started".into(), 1));

    let _replay = journal.replay_with(handlers, Inline, quickly());
    save(&journal, &kind, [2]);
    assert_eq!(ran.recv_timeout(WATCHDOG), Ok(2));
    drop(child);
    assert_eq!(ran.recv_timeout(WATCHDOG), Ok(1));
}

#[test]
fn a_job_that_keeps_killing_its_process_is_set_aside() {
    let mut handlers = Handlers::new();
    let kind = handlers.register("number", |n: u32| match n {
        0 => process::exit(9),
        _ => io::Result::Ok(()),
    });
    if let Some(path) = child_journal() {
        return drain(&Journal::open(path).unwrap(), handlers);
    }
    let (_folder, journal) = journal();
    save(&journal, &kind.unwrap(), 0..4);
    let exits = [(); 7].map(|()| child(journal.path(), &[]).output().unwrap().status.code());
    assert_eq!(exits, [9, 9, 9, 9, 9, 9, 0].map(Some));
    let aside = journal.set_aside(9).unwrap();
    let [job] = &aside[..] else {
        panic!("the jobs queued behind it were blamed too: {aside:?}");
    };
    assert_eq!(job.payload, b"0");
    assert_eq!(job.error, "the process died while the job ran");
}
