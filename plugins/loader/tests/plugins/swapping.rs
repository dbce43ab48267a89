//! Plugins in a live pool.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread;

use pool_api::{
    Executor, ExecutorExt, ExecutorService, JoinError, Rejection, RejectionPolicy, Task, TaskHandle,
};
use pool_core::ThreadPoolExecutor;
use pool_queue_linked::LinkedQueue;

use crate::child::{isolated, take_log};
use crate::{build, in_this_crate, load, rust_plugin};

fn small_pool() -> ThreadPoolExecutor {
    let builder = ThreadPoolExecutor::builder(LinkedQueue::bounded(4).unwrap());
    builder.threads(2).build().unwrap()
}

#[test]
fn a_plugins_panic_hands_the_task_back_with_the_cause() {
    isolated(|| {
        let pool = small_pool();
        let plugin = load(&rust_plugin("probe"), "");
        pool.reconfigure().policy(plugin).apply().unwrap();
        pool.pause();
        for _ in 0..4 {
            pool.execute(|| {}).unwrap();
        }

        let (task, handle) = Task::with_handle(|| "still here");
        let refused = pool.execute_task(task.named("panic")).unwrap_err();
        assert!(
            refused.to_string().contains("decide went wrong"),
            "{refused}"
        );
        refused.into_task().run();
        assert_eq!(handle.join().unwrap(), "still here");

        drop(pool);
        let last = take_log().pop().unwrap();
        assert_eq!(last, "INFO probe: destroyed after 0 decisions");
    });
}

/// What became of one submitter's tasks.
#[derive(Default)]
struct Ledger {
    completed: u64,
    discarded: u64,
    refused: u64,
}

impl Ledger {
    /// Floods the pool until told to stop, and checks that each task ran once or not at all.
    fn of_flooding(pool: &ThreadPoolExecutor, stop: &AtomicBool) -> Self {
        let mut ledger = Self::default();
        while !stop.load(SeqCst) {
            let burst: Vec<_> = (0..64).filter_map(|_| ledger.submit(pool)).collect();
            for (handle, runs) in burst {
                match (handle.join(), runs.load(SeqCst)) {
                    (Ok(()), 1) => ledger.completed += 1,
                    (Err(JoinError::Discarded), 0) => ledger.discarded += 1,
                    other => panic!("a task went astray: {other:?}"),
                }
            }
        }
        ledger
    }

    fn submit(&mut self, pool: &ThreadPoolExecutor) -> Option<(TaskHandle<()>, Arc<AtomicU32>)> {
        let runs = Arc::new(AtomicU32::new(0));
        let counter = Arc::clone(&runs);
        let submitted = pool.submit(move || {
            counter.fetch_add(1, SeqCst);
            thread::yield_now();
        });
        match submitted {
            Ok(handle) => Some((handle, runs)),
            Err(refused) => {
                assert_eq!(Arc::strong_count(&runs), 2, "the error carries the task");
                drop(refused);
                assert_eq!(runs.load(SeqCst), 0);
                self.refused += 1;
                None
            }
        }
    }
}

/// Rebuilds the plugin at one path, swaps it in, and waits until its new code has decided.
fn swap_in(pool: &ThreadPoolExecutor, generation: usize) {
    const VERDICTS: [&str; 6] = [
        "DISCARD",
        "RUN_ON_CALLER",
        "REFUSE",
        "EVICT_AND_RETRY",
        "RETRY_AFTER",
        "WAIT",
    ];
    let path = Path::new("policy.so");
    let verdict = format!("-DVERDICT=POOL_VERDICT_{}", VERDICTS[generation % 6]);
    let explain = format!("-DEXPLAIN=pool_text(\"{generation}\")");
    build::c(
        &in_this_crate("tests/c/variant.c"),
        path,
        &[&verdict, &explain],
    );

    let plugin = load(path, "");
    let (report, reports) = mpsc::sync_channel(1);
    let watched = move |rejection: &Rejection<'_>| {
        let verdict = plugin.decide(rejection);
        _ = report.try_send(rejection.take_explanation());
        verdict
    };
    pool.reconfigure().policy(watched).apply().unwrap();
    assert_eq!(reports.recv().unwrap(), Some(generation.to_string()));
}

#[test]
fn a_plugin_rebuilt_and_swapped_100_times_under_load_loses_no_task() {
    isolated(|| {
        let (pool, stop) = (Arc::new(small_pool()), Arc::new(AtomicBool::new(false)));
        let submitters = [(); 3].map(|()| {
            let (pool, stop) = (Arc::clone(&pool), Arc::clone(&stop));
            thread::spawn(move || Ledger::of_flooding(&pool, &stop))
        });
        (0..100).for_each(|generation| swap_in(&pool, generation));
        stop.store(true, SeqCst);
        let ledgers = submitters.map(|submitter| submitter.join().unwrap());

        pool.close();
        let stats = pool.stats();
        let total = |count: fn(&Ledger) -> u64| ledgers.iter().map(count).sum::<u64>();
        assert_eq!(stats.completed, total(|ledger| ledger.completed));
        assert_eq!(stats.discarded, total(|ledger| ledger.discarded));
        assert_eq!(stats.rejected, total(|ledger| ledger.refused));
        assert_eq!(stats.ended(), stats.completed + stats.discarded);
        assert!(stats.discarded > 0 && stats.rejected > 0 && stats.ran_on_caller > 0);
    });
}
