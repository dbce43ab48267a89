//! A loaded policy from `create` to `destroy`.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use log::LevelFilter;
use pool_api::{Load, Payload, RejectReason, Rejection, RejectionPolicy, TaskInfo, Verdict};
use pool_plugin_loader::Plugin;

use crate::child::{BREAKS_THE_LOGGER, isolated, take_log};
use crate::probe::Probe;
use crate::{load, rust_plugin, saturated, variant};

fn about(task: &'static str) -> Rejection<'static> {
    let mut rejection = saturated();
    rejection.task.name = Some(task);
    rejection
}

fn random_rejection(random: &mut fastrand::Rng) -> Rejection<'static> {
    use RejectReason::{NoThread, Saturated, ShutDown};
    let reason = random.choice([Saturated, ShutDown, NoThread]).unwrap();
    let mut text = || random.choice(["", "a\0b", "größe 池"]).unwrap();
    let (pool, name, kind) = (text(), text(), text());
    let bytes = random.choice([&[][..], &[0xFF, 0, 1]]).unwrap();
    let time = Duration::from_nanos(random.u64(..u64::MAX));

    let mut rejection = Rejection::new(reason, pool);
    rejection.attempt = random.u32(..);
    rejection.waited = random
        .choice([Duration::ZERO, time, Duration::MAX])
        .unwrap();
    rejection.load = Load {
        pool_size: random.usize(..),
        max_size: random.usize(..),
        active: random.usize(..),
        queued: random.usize(..),
        queue_capacity: random.choice([None, Some(0), Some(1 << 31)]).unwrap(),
    };
    rejection.task = TaskInfo {
        name: random.bool().then_some(name),
        priority: random.i32(..),
        payload: random.bool().then_some(Payload { kind, bytes }),
    };
    rejection
}

#[test]
fn a_policy_sees_and_answers_the_same_linked_or_loaded() {
    isolated(|| {
        let linked = Probe::from_settings("").unwrap();
        let loaded = load(&rust_plugin("probe"), "");
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let rejection = random_rejection(&mut random);
            let expected = (linked.decide(&rejection), rejection.take_explanation());
            assert_eq!(
                (loaded.decide(&rejection), rejection.take_explanation()),
                expected
            );
        }
    });
}

#[test]
fn many_threads_decide_at_once_and_destroy_runs_once_after_them() {
    isolated(|| {
        let plugin = Arc::new(load(&rust_plugin("probe"), "größe\0\n"));
        assert_eq!(take_log(), [r#"INFO probe: created from "größe\0\n""#]);
        let threads = [plugin.clone(), plugin.clone(), plugin.clone(), plugin]
            .map(|plugin| thread::spawn(move || plugin.decide(&about("meet three others"))));
        for thread in threads {
            assert_eq!(thread.join().unwrap(), Verdict::Discard);
        }
        assert_eq!(take_log(), ["INFO probe: destroyed after 4 decisions"]);
    });
}

#[test]
fn each_load_makes_a_policy_of_its_own() {
    isolated(|| {
        let [used, unused] = [(); 2].map(|()| load(&rust_plugin("probe"), ""));
        used.decide(&saturated());
        take_log();
        drop((used, unused));
        let expected = [1, 0].map(|n| format!("INFO probe: destroyed after {n} decisions"));
        assert_eq!(take_log(), expected);
    });
}

#[track_caller]
fn assert_fails(plugin: &Plugin, rejection: &Rejection<'_>, cause: &str) {
    take_log();
    assert_eq!(plugin.decide(rejection), Verdict::Refuse);
    let expected = format!("the plugin {:?} failed: {cause}", plugin.name());
    let logged = take_log().pop().unwrap();
    assert!(
        logged.starts_with("ERROR") && logged.ends_with(&expected),
        "{logged}"
    );
    assert_eq!(rejection.take_explanation(), Some(expected));
}

#[test]
fn a_panic_is_a_logged_refusal_and_the_plugin_carries_on() {
    isolated(|| {
        let plugin = load(&rust_plugin("probe"), "");
        assert_fails(
            &plugin,
            &about("panic"),
            "it panicked: decide went wrong on attempt 1",
        );
        assert_fails(
            &plugin,
            &about("panic with a bomb"),
            "it panicked: (not a string)",
        );
        assert_eq!(plugin.decide(&saturated()), Verdict::Discard);
    });
}

#[test]
fn an_unknown_verdict_or_a_failure_is_a_logged_refusal() {
    isolated(|| {
        let unknown = load(&variant(&["-DVERDICT=8"]), "");
        assert_fails(&unknown, &saturated(), "it gave the unknown verdict 8");
        let failed = load(&variant(&["-DVERDICT=POOL_FAILED"]), "");
        let rejection = saturated();
        rejection.explain("an earlier policy's cause");
        assert_fails(&failed, &rejection, "it gave no reason");
    });
}

#[test]
fn a_panic_in_the_destructor_is_logged() {
    isolated(|| {
        drop(load(&rust_plugin("probe"), "panic in drop"));
        let logged = take_log().pop().unwrap();
        assert!(logged.ends_with("panicked: drop went wrong"), "{logged}");
    });
}

#[test]
fn an_explanation_that_is_not_text_does_no_harm() {
    isolated(|| {
        for (slice, text) in [
            (r#"pool_text("a\xFF")"#, "a\u{FFFD}"),
            ("(PoolSlice){0, 9}", ""),
        ] {
            let rejection = saturated();
            load(&variant(&[&format!("-DEXPLAIN={slice}")]), "").decide(&rejection);
            assert_eq!(rejection.take_explanation().unwrap(), text);
        }
    });
}

#[test]
fn a_silent_plugin_keeps_an_earlier_policys_explanation() {
    isolated(|| {
        let rejection = saturated();
        rejection.explain("earlier");
        load(&variant(&[]), "").decide(&rejection);
        assert_eq!(rejection.take_explanation().unwrap(), "earlier");
    });
}

#[test]
fn a_plugins_log_follows_the_hosts_level() {
    isolated(|| {
        log::set_max_level(LevelFilter::Warn);
        let plugin = load(&rust_plugin("probe"), "");
        log::set_max_level(LevelFilter::Info);
        drop(plugin);
        assert_eq!(take_log(), ["INFO probe: destroyed after 0 decisions"]);
    });
}

#[test]
fn a_panic_in_the_hosts_logger_does_not_unwind_into_the_plugin() {
    isolated(|| {
        let plugin = load(&rust_plugin("probe"), BREAKS_THE_LOGGER);
        assert_eq!(plugin.decide(&saturated()), Verdict::Discard);
    });
}
