//! Policies from real dynamic libraries.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs, thread};

use pool_api::{ExecutorExt, ExecutorService};
use pool_config::{Applied, ErrorKind, Pools, PoolsBuilder};

use crate::support::*;

/// Builds, at `library`, a plugin that always gives `verdict`.
fn build(file: &File, library: &str, verdict: &str) {
    fs::write(file.beside("pool_plugin.h"), pool_plugin_sdk::C_HEADER).unwrap();
    fs::write(file.beside("verdict.c"), include_str!("verdict.c")).unwrap();
    fs::create_dir_all(file.beside(library).parent().unwrap()).unwrap();
    let status = Command::new(env::var_os("CC").unwrap_or("cc".into()))
        .args(["-shared", "-fPIC", "verdict.c", "-o", library])
        .arg(format!("-DVERDICT=POOL_VERDICT_{verdict}"))
        .current_dir(file.folder.path())
        .status();
    assert!(status.unwrap().success());
}

fn settings(threads: usize, library: &str) -> String {
    let policy = format!("['log', {{ plugin = '{library}', settings = 'ok' }}]");
    format!("{}queue_capacity = 1\npolicy = {policy}", web(threads))
}

fn allowing(file: &File) -> PoolsBuilder {
    // SAFETY: the only plugins in the test's own folder are built from `verdict.c`.
    unsafe { Pools::builder(&file.path).allow_plugins() }
}

#[test]
fn a_plugin_beside_the_file_loads_only_if_the_program_allows_it() {
    let file = File::new(settings(1, "lib/policy.so"));
    build(&file, "lib/policy.so", "DISCARD");
    let error = Pools::load(&file.path).unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::Plugin, Some(4)));
    let pools = allowing(&file).load().unwrap();
    assert_eq!(overflow(&pools.get("web").unwrap()), "discarded");
}

#[test]
fn a_reload_picks_up_a_rebuilt_plugin_of_the_same_size_and_date() {
    let file = File::new(settings(1, "policy.so"));
    build(&file, "policy.so", "DISCARD");
    let pools = allowing(&file).load().unwrap();
    assert_eq!(pools.reload(), Ok(Applied::default()));

    let old = fs::metadata(file.beside("policy.so")).unwrap();
    build(&file, "policy.so", "RUN_ON_CALLER");
    let new = fs::File::open(file.beside("policy.so")).unwrap();
    new.set_modified(old.modified().unwrap()).unwrap();
    assert_eq!(new.metadata().unwrap().len(), old.len());
    assert_eq!(pools.reload().unwrap().changed, ["web"]);
    assert_eq!(overflow(&pools.get("web").unwrap()), "ran on the caller");
}

#[test]
fn a_bad_plugin_keeps_the_old_one_and_the_old_settings() {
    let file = File::new(settings(1, "policy.so"));
    build(&file, "policy.so", "DISCARD");
    let pools = allowing(&file).load().unwrap();
    let assert_kept = |text: &str, cause| {
        file.write(text);
        let error = pools.reload().unwrap_err();
        assert_eq!((error.kind(), error.line()), (ErrorKind::Plugin, Some(4)));
        assert!(error.message().contains(cause), "{error}");
        assert_eq!(max_threads(&pools, "web"), 1);
        assert_eq!(overflow(&pools.get("web").unwrap()), "discarded");
    };
    assert_kept(&settings(2, "absent.so"), "absent.so");
    assert_kept(&settings(2, "policy.so").replace("ok", "no"), "will not do");
    let whole = fs::read(file.beside("policy.so")).unwrap();
    fs::write(file.beside("policy.so"), &whole[..whole.len() / 2]).unwrap();
    assert_kept(&settings(2, "policy.so"), "truncated");
}

#[test]
fn the_watch_notices_a_plugin_that_is_rebuilt_or_arrives_late() {
    let file = File::new(settings(1, "lib/policy.so"));
    build(&file, "lib/policy.so", "DISCARD");
    let watched = Watched::new(allowing(&file));
    let pool = watched.pools.get("web").unwrap();
    build(&file, "lib/policy.so", "RUN_ON_CALLER");
    watched.expect_threads(1);
    assert_eq!(overflow(&pool), "ran on the caller");

    file.write(&settings(2, "later/policy.so"));
    assert_eq!(watched.next().unwrap_err().kind(), ErrorKind::Plugin);
    build(&file, "later/policy.so", "REFUSE");
    watched.expect_threads(2);
    assert_eq!(overflow(&pool), "refused");
}

#[test]
fn swapping_a_plugin_a_hundred_times_under_load_accounts_for_every_task() {
    let file = File::new(settings(1, "policy.so"));
    build(&file, "0.so", "DISCARD");
    build(&file, "1.so", "RUN_ON_CALLER");
    let install = |n| fs::copy(file.beside(&format!("{n}.so")), file.beside("policy.so")).unwrap();
    install(0);
    let pools = allowing(&file).load().unwrap();
    let pool = pools.get("web").unwrap();
    let (ran, mut submitted) = (Arc::new(AtomicU64::new(0)), 0);
    thread::scope(|scope| {
        let swapper = scope.spawn(|| {
            for n in 1..=100 {
                install(n % 2);
                assert_eq!(pools.reload().unwrap().changed, ["web"]);
            }
        });
        while submitted == 0 || !swapper.is_finished() {
            let ran = Arc::clone(&ran);
            let count = move || _ = ran.fetch_add(1, Ordering::Relaxed);
            pool.execute(count).unwrap();
            submitted += 1;
        }
    });
    pool.close();
    assert_eq!(
        ran.load(Ordering::Relaxed) + pool.stats().discarded,
        submitted
    );
}
