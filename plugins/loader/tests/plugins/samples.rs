//! The samples do what their comments say.

use std::time::Duration;
use std::{fs, thread};

use pool_api::{Payload, RejectReason, Rejection, RejectionPolicy, Verdict};
use pool_plugin_shed::Shed;
use pool_policy_journal::Journal;

use crate::child::isolated;
use crate::{assert_refused, c_plugin, load, rust_plugin, saturated};

#[test]
fn shed_answers_the_same_linked_or_loaded() {
    isolated(|| {
        for settings in ["", "shed_below = 1\nretries = 2\nfirst_delay = '3ms'"] {
            let linked = Shed::from_settings(settings).unwrap();
            let loaded = load(&rust_plugin("shed"), settings);
            for (priority, attempt) in (-1..2).flat_map(|p| (1..8).map(move |a| (p, a))) {
                let mut rejection = saturated();
                (rejection.task.priority, rejection.attempt) = (priority, attempt);
                let ask = |policy: &dyn RejectionPolicy| {
                    (policy.decide(&rejection), rejection.take_explanation())
                };
                assert_eq!(ask(&loaded), ask(&linked));
            }
        }
    });
}

fn with_a_job() -> Rejection<'static> {
    let mut rejection = saturated();
    let (kind, bytes) = ("email", b"{}");
    rejection.task.payload = Some(Payload { kind, bytes });
    rejection
}

#[test]
fn journal_says_what_it_needs_and_stores_a_job() {
    isolated(|| {
        let library = rust_plugin("journal");
        assert_refused(&library, "", r#"as in: path = "overflow.db""#);

        let plugin = load(&library, "path = 'jobs.db'");
        let rejection = saturated();
        assert_eq!(plugin.decide(&rejection), Verdict::Refuse);
        assert!(rejection.take_explanation().unwrap().contains("no payload"));
        assert_eq!(plugin.decide(&with_a_job()), Verdict::Persisted);
        drop(plugin);

        assert_eq!(
            Journal::open("jobs.db").unwrap().counts().unwrap().waiting,
            1
        );
    });
}

/// Each has its own copy of SQLite, whose locks do not keep them apart within one process.
#[test]
fn the_host_and_two_builds_of_the_journal_plugin_share_one_journal() {
    isolated(|| {
        let library = rust_plugin("journal");
        fs::write(
            "rebuilt.so",
            [fs::read(&library).unwrap(), vec![0]].concat(),
        )
        .unwrap();
        let journal = Journal::open("jobs.db").unwrap();
        let store_20 = |policy: &dyn RejectionPolicy| {
            (0..20).for_each(|_| assert_eq!(policy.decide(&with_a_job()), Verdict::Persisted));
        };
        thread::scope(|scope| {
            for library in [&*library, "rebuilt.so".as_ref()] {
                scope.spawn(|| store_20(&load(library, "path = 'jobs.db'")));
            }
            store_20(&journal.policy());
        });
        store_20(&journal.policy());
        drop(journal);
        let counts = Journal::open("jobs.db").unwrap().counts().unwrap();
        assert_eq!(counts.waiting, 80);
    });
}

#[test]
fn triage_decides_by_priority() {
    isolated(|| {
        let library = c_plugin("../samples/c/triage.c", &["-O2", "-fvisibility=hidden"]);
        for (settings, millis) in [("", 1000), (" \n", 1000), ("wait_ms = 25\n", 25)] {
            let triage = load(&library, settings);
            let mut rejection = saturated();
            let wait = Verdict::Wait(Duration::from_millis(millis));
            for (priority, verdict) in
                [(-1, Verdict::Discard), (0, Verdict::RunOnCaller), (1, wait)]
            {
                rejection.task.priority = priority;
                assert_eq!(triage.decide(&rejection), verdict);
            }
            rejection.reason = RejectReason::ShutDown;
            assert_eq!(triage.decide(&rejection), Verdict::Defer);
        }
        for settings in [
            "wait_ms =",
            "wait_ms = -1",
            "wait_ms = 1s",
            "wait_ms = 1234567890",
        ] {
            assert_refused(&library, settings, "the only setting is wait_ms");
        }
    });
}
