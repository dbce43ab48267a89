//! Running a plan: case by case, with the contestants taking turns.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::launch::Launcher;
use crate::results::{Case, Entry, Role, Run};

/// A JVM takes a second or more to warm up, so it runs fewer rounds.
pub(crate) const JDK_ROUNDS: usize = 3;

/// After this many rounds, a peer retires if even its best was [`FAR_BEHIND`] another's worst.
pub(crate) const TRIAL_ROUNDS: usize = 2;
pub(crate) const FAR_BEHIND: f64 = 1.5;

/// Measures every case, and shows each as soon as it is done.
pub(crate) fn measure(
    run: &mut Run,
    launcher: &Launcher,
    show: impl Fn(&Case) -> Result<()>,
) -> Result<()> {
    let turns = run
        .cases
        .iter()
        .map(|case| case.rounds * case.entries.len());
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed:>4}  {wide_msg}");
    let bar = ProgressBar::new(turns.sum::<usize>() as u64)
        .with_style(style.expect("the template is valid"));
    for case in &mut run.cases {
        for round in 0..case.rounds {
            if round >= TRIAL_ROUNDS {
                retire_the_slow(&mut case.entries);
            }
            for turn in order(round, case.entries.len()) {
                let entry = &mut case.entries[turn];
                let rests = entry.role == Role::Jdk && round >= JDK_ROUNDS;
                if !rests && !entry.retired && entry.error.is_none() {
                    bar.set_message(format!("{}: {}", case.title, entry.label));
                    match launcher.measure(&entry.trial, case.busy) {
                        Ok(sample) => entry.samples.push(sample),
                        Err(error) => entry.error = Some(format!("{error:#}")),
                    }
                }
                bar.inc(1);
            }
        }
        bar.suspend(|| show(case))?;
    }
    bar.finish_and_clear();
    Ok(())
}

/// Forwards and backwards in turn, so that a drift in the machine's speed favours nobody.
fn order(round: usize, entries: usize) -> impl Iterator<Item = usize> {
    (0..entries).map(move |turn| {
        if round.is_multiple_of(2) {
            turn
        } else {
            entries - 1 - turn
        }
    })
}

/// Only the fastest peer enters a ratio, so those that cannot be it need no more rounds.
pub(crate) fn retire_the_slow(entries: &mut [Entry]) {
    let steadiest = |role: Role| {
        let rivals = entries
            .iter()
            .filter(|entry| entry.role == role && !entry.retired);
        rivals
            .filter_map(|entry| Some(entry.cost()?.max))
            .fold(f64::INFINITY, f64::min)
    };
    let bars = [Role::Peer, Role::Jdk].map(|role| (role, steadiest(role) * FAR_BEHIND));
    for (role, bar) in bars {
        for entry in entries.iter_mut().filter(|entry| entry.role == role) {
            entry.retired |= entry.cost().is_some_and(|cost| cost.min > bar);
        }
    }
}
