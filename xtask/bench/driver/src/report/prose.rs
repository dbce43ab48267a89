//! The sentences that go with the tables.

use super::numbers::rate;
use crate::judge::{ALL_PEERS, RUST_PEERS, Target};
use crate::plan::distinct;
use crate::results::{Case, Role, Run};
use crate::rounds::{FAR_BEHIND, JDK_ROUNDS, TRIAL_ROUNDS};
use crate::sizing::{self, GOOD_ENOUGH};

/// What was skipped or failed in `case`, and why.
pub(crate) fn remarks(case: &Case) -> Vec<String> {
    let reasons = distinct(case.skipped.iter().map(|skip| &skip.why));
    let skips = reasons.into_iter().map(|why| {
        let skipped = case.skipped.iter().filter(|skip| skip.why == *why);
        let who: Vec<_> = skipped.map(|skip| &*skip.who).collect();
        format!("Skipped {}: {why}.", who.join(", "))
    });
    let failures = case
        .entries
        .iter()
        .filter_map(|entry| Some(format!("FAILED {}: {}", entry.label, entry.error.as_ref()?)));
    skips.chain(failures).collect()
}

/// What the run found.
pub(crate) fn conclusions(run: &Run) -> Vec<String> {
    let must = score(run, "Must", |case| case.must, RUST_PEERS);
    let goal = score(run, "Goal", |case| case.goal, ALL_PEERS);
    [advice(run), must, goal].into_iter().flatten().collect()
}

fn score(
    run: &Run,
    name: &str,
    target: fn(&Case) -> Option<Target>,
    peers: &[Role],
) -> Option<String> {
    let verdicts = run.judged().filter_map(|(case, ours)| {
        Some(
            case.verdict(ours, target(case)?, peers)
                .is_some_and(|verdict| verdict.met),
        )
    });
    let verdicts: Vec<_> = verdicts.collect();
    let met = verdicts.iter().filter(|&&met| met).count();
    let with_jdk = peers.contains(&Role::Jdk) && run.jdk.is_ok();
    let against = if with_jdk {
        "the Rust peers and the JDK"
    } else {
        "the Rust peers only"
    };
    (!verdicts.is_empty()).then(|| {
        format!(
            "{name}: {met} of {} met, against {against}.",
            verdicts.len()
        )
    })
}

fn advice(run: &Run) -> Option<String> {
    let (model, sweep) = (run.model?, sizing::sweep(run));
    let choice = sizing::recommend(&sweep)?;
    let edge = if sweep.last() == Some(&choice) {
        " No larger pool was tried, and one may be faster."
    } else {
        ""
    };
    Some(format!(
        "Recommended threads: {}, the fewest that reach {:.0}% of the best throughput ({}). The \
         formula, {} CPUs x (1 + {:?} / {:?}), says {}.{edge}",
        choice.threads,
        GOOD_ENOUGH * 100.0,
        rate(1e9 / choice.cost),
        run.cpus,
        model.wait,
        model.cpu,
        model.formula,
    ))
}

/// How to read the figures, and how far they reach.
pub(crate) fn method(run: &Run) -> Vec<String> {
    let Run {
        command,
        started,
        cpus,
        platform,
        ..
    } = run;
    let machine = format!(
        "Measured with \"{command}\" at {started}, on {platform} with {cpus} CPUs. That says little \
         about a machine with many more."
    );
    let costs = "Costs are medians over the rounds, for each task that ran; CPU is the whole \
                 process's, less the JDK's compiler and collector on the idle rows. Refused and \
                 discarded tasks never count.";
    let ratios = format!(
        "A ratio is the best peer's cost over ours: the median of the rounds' ratios, with their \
         range. After {TRIAL_ROUNDS} rounds, a peer retires if its best round cost over \
         {FAR_BEHIND} times another peer's worst."
    );
    let jdk = match &run.jdk {
        Ok(version) => format!("The JDK is {version}, warmed up, for at most {JDK_ROUNDS} rounds."),
        Err(why) => format!("The JDK's pools were skipped: {why}."),
    };
    let mut notes = vec![machine, costs.to_owned()];
    if run.model.is_none() {
        notes.extend([ratios, jdk]);
    }
    notes
}
