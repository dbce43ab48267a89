//! Which versions of the ABI work together.

use std::time::Duration;

use pool_api::{Load, Payload, RejectReason, RejectionPolicy, TaskInfo, Verdict};
use pool_plugin_loader::{AbiVersion, Plugin};

use crate::child::{isolated, take_log};
use crate::{assert_refused, c_plugin, in_this_crate, load, saturated, variant};

/// Sends every field and reason to `echo.c`, and has it give every verdict.
fn assert_echoes(echo: &Plugin) {
    let waited = Duration::new(5, 6);
    let verdicts = [
        Verdict::Refuse,
        Verdict::Discard,
        Verdict::EvictAndRetry,
        Verdict::RunOnCaller,
        Verdict::Wait(waited),
        Verdict::RetryAfter(waited),
        Verdict::Persisted,
        Verdict::Defer,
    ];
    let reasons = [
        (RejectReason::Saturated, "saturated"),
        (RejectReason::ShutDown, "shut down"),
        (RejectReason::NoThread, "no thread"),
    ];
    for ((priority, verdict), (reason, word)) in (0..).zip(verdicts).zip(reasons.iter().cycle()) {
        let mut rejection = saturated();
        (rejection.reason, rejection.attempt, rejection.waited) = (*reason, 9, waited);
        rejection.load = Load {
            pool_size: 2,
            max_size: 3,
            active: 1,
            queued: 7,
            queue_capacity: Some(8),
        };
        rejection.task = TaskInfo {
            name: Some("résumé"),
            priority,
            payload: Some(Payload {
                kind: "email",
                bytes: b"{}",
            }),
        };
        assert_eq!(echo.decide(&rejection), verdict);
        let rest = "attempt 9, 2/3 threads, 1 active, 7/8 queued, uploads, résumé, email, {}";
        assert_eq!(
            rejection.take_explanation(),
            Some(format!("{word}, {rest}"))
        );
    }
}

#[test]
fn a_plugin_built_with_the_current_header_works() {
    isolated(|| {
        let echo = load(&c_plugin("tests/c/echo.c", &[]), "");
        assert_eq!(
            (echo.name(), echo.abi_version()),
            ("echo", AbiVersion::HOST)
        );
        assert_echoes(&echo);
    });
}

#[test]
fn a_plugin_built_with_the_frozen_1_0_header_works() {
    isolated(|| {
        let frozen = in_this_crate("tests/c/abi-1.0");
        let library = c_plugin("tests/c/echo.c", &["-I", frozen.to_str().unwrap()]);
        let echo = load(&library, "größe = 1");
        assert_eq!(echo.abi_version().to_string(), "1.0");
        assert_eq!(take_log(), ["WARN echo: größe = 1"]);
        assert_echoes(&echo);
    });
}

#[test]
fn a_plugin_for_a_newer_minor_version_works() {
    isolated(|| {
        let plugin = load(&variant(&["-DMINOR=7", "-DSIZE=sizeof descriptor"]), "");
        assert_eq!(plugin.abi_version().to_string(), "1.7");
        assert_eq!(plugin.decide(&saturated()), Verdict::Discard);
    });
}

#[test]
fn another_major_version_is_refused_whatever_its_size() {
    isolated(|| {
        let needs = "and this program needs ABI 1.x";
        let newer = variant(&["-DMAJOR=2", "-DMINOR=3", "-DSIZE=12"]);
        assert_refused(&newer, "", &format!("built for ABI 2.3, {needs}"));
        assert_refused(&variant(&["-DMAJOR=0"]), "", needs);
    });
}
