//! The workloads that measure a policy, which no peer has.

use std::convert::Infallible;
use std::env;
use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use pool_bench_workloads::{PolicyKind, Sample, Trial, on_threads, repeat};
use pool_executors::prelude::*;
use pool_executors::queues::SynchronousQueue;
use pool_executors::{RejectReason, Rejection, ThreadPoolExecutor, Verdict};
use pool_policy_journal::{Handlers, Journal};

use crate::setup;

/// The time for one decision of the sample policy, called as a pool would call it.
pub(crate) fn decide(policy: &PolicyKind, trial: &Trial) -> Result<Sample> {
    const DECISIONS: u64 = 10_000;
    let policy = setup::policy(policy)?;
    let mut rejection = Rejection::new(RejectReason::Saturated, "bench");
    repeat(trial, |_| {
        for n in 0..DECISIONS {
            let unimportant = n.is_multiple_of(2);
            rejection.task.priority = -i32::from(unimportant);
            let verdict = black_box(&policy).decide(black_box(&rejection));
            ensure!(
                (verdict == Verdict::Discard) == unimportant,
                "the policy said {verdict:?}"
            );
        }
        Ok(DECISIONS)
    })
}

/// The time for each job that a pool with no room sends to the journal.
pub(crate) fn journal(trial: &Trial) -> Result<Sample> {
    // Beside the program, because the temporary folder may be in memory, where a sync is free.
    let program = env::current_exe()?;
    let folder = tempfile::tempdir_in(program.parent().context("the program is in no folder")?)?;
    let journal = Journal::open(folder.path().join("overflow.db"))?;
    let jobs = Handlers::new().register("bench", |_: String| Ok::<(), Infallible>(()))?;
    let pool = ThreadPoolExecutor::builder(SynchronousQueue::new()).threads(trial.threads);
    let pool = pool.policy(journal.policy()).build()?;
    pool.pause();

    let job = "x".repeat(100);
    let overflow = |end: Instant| {
        let mut offered = 0;
        while offered == 0 || Instant::now() < end {
            let task = jobs.task(&job).expect("a string can be saved");
            pool.execute_task(task).expect("the journal takes the job");
            offered += 1;
        }
        offered
    };
    let mut offered = 0;
    // A commit can take many milliseconds, and the usual duration would hold only a few.
    let longer = Trial {
        duration: trial.duration * 3,
        ..trial.clone()
    };
    let sample = repeat(&longer, |give_up| {
        let batch = on_threads(trial.submitters, &|| overflow(give_up));
        offered += batch;
        Ok(batch)
    })?;
    let stored = journal.counts()?.waiting as u64;
    ensure!(stored == offered, "{stored} jobs were stored, of {offered}");
    Ok(sample)
}
