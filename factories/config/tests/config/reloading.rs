//! A reload applies to all pools or to none.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;
use std::{fs, thread};

use pool_api::{ExecutorExt, ExecutorService};
use pool_config::{Applied, ErrorKind, Pools};

use crate::support::*;

#[test]
fn a_reload_changes_pools_in_place_and_adds_new_ones() {
    let steady = "[pools.steady]\nthreads = 1\nsequential = true\n";
    let file = File::new(format!("{steady}{}", web(1)));
    let pools = Pools::load(&file.path).unwrap();
    let pool = pools.get("web").unwrap();
    assert_eq!(pools.last_reload(), None);

    file.write(&format!(
        "pools.extra.threads = 1
         {steady}[pools.Web]
         threads = {{ core = 2, max = 5 }}
         queue_capacity = 1
         policy = 'discard'"
    ));
    let applied = pools.reload().unwrap();
    assert_eq!(applied.to_string(), r#"changed ["Web"], added ["extra"]"#);
    assert_eq!(pools.names(), ["steady", "Web", "extra"]);
    assert!(Arc::ptr_eq(&pool, &pools.get("web").unwrap()));
    assert_eq!((pool.stats().core_size, pool.stats().max_size), (2, 5));
    assert_eq!(overflow(&pool), "discarded");

    assert_eq!(pools.reload(), Ok(Applied::default()));
    assert_eq!(pools.last_reload().unwrap().number, 2);
}

#[test]
fn a_setting_that_is_removed_returns_to_its_default() {
    let file = File::new(web(1) + "policy = 'discard'\nqueue_capacity = 1");
    let pools = Pools::load(&file.path).unwrap();
    let pool = pools.get("web").unwrap();
    file.write(&(web(1) + "queue_capacity = 1"));
    pools.reload().unwrap();
    assert_eq!(overflow(&pool), "refused");
    file.write(&web(1));
    pools.reload().unwrap();
    assert_eq!(pool.stats().queue_capacity, Some(1 << 20));
}

#[test]
fn the_bound_of_each_resizable_queue_can_be_changed_removed_and_restored() {
    for queue in ["linked", "priority", "work-stealing"] {
        let bounded = |bound| format!("{}queue = '{queue}'\nqueue_capacity = {bound}", web(1));
        let file = File::new(bounded("5"));
        let pools = Pools::load(&file.path).unwrap();
        for (bound, capacity) in [("9", Some(9)), ("'unbounded'", None), ("2", Some(2))] {
            file.write(&bounded(bound));
            pools.reload().unwrap();
            assert_eq!(pools.get("web").unwrap().stats().queue_capacity, capacity);
        }
    }
}

#[test]
fn a_fault_anywhere_leaves_every_pool_as_it_was() {
    use ErrorKind::*;
    let later = "[pools.ring]
        threads = 1
        queue = 'array'
        queue_capacity = 4
        [pools.log]
        threads = 1
        sequential = true\n";
    let with = |setting| later.replace("[pools.log]", &format!("{setting}\n[pools.log]"));
    let faults = [
        (
            later[..later.find("true").unwrap() + 2].into(),
            Invalid,
            Some(11),
        ),
        (
            later[..later.find("[pools.log").unwrap()].into(),
            MissingPool,
            None,
        ),
        (with("policy = 'nope'"), Invalid, Some(9)),
        (with("policy.plugin = 'x.so'"), Plugin, Some(9)),
        (
            later.replacen("= 1", "= { core = 3, max = 2 }", 1),
            Invalid,
            Some(6),
        ),
        (later.replace("array", "linked"), NeedsRestart, Some(7)),
        (later.replace('4', "5"), NeedsRestart, Some(8)),
        (with("stack_size = '1 MiB'"), NeedsRestart, Some(9)),
        (with("daemon = true"), NeedsRestart, Some(9)),
        (later.replace("true", "false"), NeedsRestart, Some(11)),
        (format!("{later}run_limit = '1s'"), NeedsRestart, Some(11)),
        (
            format!("{later}[pools.bad]\nthreads = 2\nsequential = true"),
            Invalid,
            Some(13),
        ),
    ];
    let file = File::new(web(1) + later);
    let pools = Pools::load(&file.path).unwrap();
    let all_stats = || Vec::from_iter(pools.names().iter().map(|n| pools.get(n).unwrap().stats()));
    let before = all_stats();
    for (faulty, kind, line) in faults {
        file.write(&format!("{}[pools.new]\nthreads = 1\n{faulty}", web(7)));
        let error = pools.reload().unwrap_err();
        assert_eq!((error.kind(), error.line()), (kind, line), "{error}");
        assert_eq!(pools.check(&file.path), Err(error.clone()));
        assert_eq!(pools.last_reload().unwrap().result, Err(error));
        assert_eq!(all_stats(), before);
    }
    file.write(&(web(7) + later));
    assert_eq!(pools.reload().unwrap().changed, ["web"]);
}

#[test]
fn a_draft_is_checked_without_being_applied() {
    let file = File::new(web(1));
    let pools = Pools::load(&file.path).unwrap();
    let draft = file.beside("draft.toml");
    fs::write(&draft, web(3) + "[pools.extra]\nthreads = 1").unwrap();
    let settings = pools.check(&draft).unwrap();
    assert_eq!(Vec::from_iter(settings.pool_names()), ["web", "extra"]);
    assert_eq!((pools.names().len(), max_threads(&pools, "web")), (1, 1));
    assert_eq!(pools.last_reload(), None);
}

#[test]
fn a_change_that_fails_after_its_check_is_undone_in_the_pools_before_it() {
    let batch = "[pools.batch]\nthreads = 1\n";
    let file = File::new(web(1) + batch);
    let victim = Arc::new(std::sync::OnceLock::<Arc<pool_core::ThreadPoolExecutor>>::new());
    let meddled_with = Arc::clone(&victim);
    // A new pool is customized between the checks and the changes.
    let meddling = Pools::builder(&file.path).customize(move |_, builder| {
        if let Some(pool) = meddled_with.get() {
            pool.reconfigure().queue_capacity(None).apply().unwrap();
        }
        builder
    });
    let pools = meddling.load().unwrap();
    victim.get_or_init(|| pools.get("batch").unwrap());
    let growing = batch.replace('1', "{ core = 1, max = 4 }");
    file.write(&format!("{}{growing}[pools.new]\nthreads = 1", web(2)));
    let error = pools.reload().unwrap_err();
    assert!(error.message().contains("can never be reached"), "{error}");
    assert_eq!((pools.names().len(), max_threads(&pools, "web")), (2, 1));
}

#[test]
fn a_customizer_that_panics_fails_the_reload_and_changes_nothing() {
    let file = File::new(web(1));
    let builder = Pools::builder(&file.path).customize(|name, pool| {
        assert_eq!(name, "web");
        pool
    });
    let pools = builder.load().unwrap();
    file.write(&(web(2) + "[pools.new]\nthreads = 1"));
    assert!(pools.reload().unwrap_err().message().contains("panicked"));
    assert_eq!(max_threads(&pools, "web"), 1);
}

#[test]
fn close_reaches_a_pool_that_is_added_while_it_waits() {
    let file = File::new(web(1));
    let pools = Pools::load(&file.path).unwrap();
    let web_pool = pools.get("web").unwrap();
    let (release, released) = mpsc::channel::<()>();
    web_pool.execute(move || _ = released.recv()).unwrap();
    thread::scope(|scope| {
        let _release = release;
        scope.spawn(|| pools.close());
        let started = Instant::now();
        while !web_pool.is_shutdown() {
            assert!(started.elapsed() < WATCHDOG, "the close never began");
            thread::yield_now();
        }
        file.write(&(web(1) + "[pools.late]\nthreads = 1"));
        pools.reload().unwrap();
    });
    assert!(pools.get("late").unwrap().is_terminated());
}

#[test]
fn reloading_under_load_loses_no_task() {
    let settings = |n: usize| {
        let policy = ["'wait'", "'caller-runs'"][n % 2];
        format!(
            "{}queue_capacity = {}\npolicy = {policy}",
            web(1 + n % 3),
            1 + n % 5
        )
    };
    let file = File::new(settings(0));
    let pools = Pools::load(&file.path).unwrap();
    let ran = Arc::new(AtomicU64::new(0));
    let mut submitted = 0;
    thread::scope(|scope| {
        let reloader = scope.spawn(|| {
            for n in 1..=200 {
                file.write(&settings(n));
                assert_eq!(pools.reload().unwrap().changed, ["web"]);
            }
        });
        while submitted == 0 || !reloader.is_finished() {
            let ran = Arc::clone(&ran);
            let count = move || _ = ran.fetch_add(1, Ordering::Relaxed);
            pools.get("web").unwrap().execute(count).unwrap();
            submitted += 1;
        }
    });
    pools.close();
    assert_eq!(ran.load(Ordering::Relaxed), submitted);
}
