//! Plans, verdicts and reports, on made-up samples.

use std::time::Duration;

use clap::Parser;
use pool_bench_workloads::Sample;

use crate::judge::{ALL_PEERS, RUST_PEERS, Spread, Verdict};
use crate::options::Options;
use crate::report::{html, markdown, tables, terminal};
use crate::results::{Case, Entry, Role, Run};
use crate::{plan, rounds, sizing};

fn try_plan(arguments: &str) -> anyhow::Result<Run> {
    let options =
        Options::try_parse_from(["bench"].into_iter().chain(arguments.split_whitespace()))?;
    let formula = |wait: Duration, cpu| (2.0 * (1.0 + wait.div_duration_f64(cpu))) as usize;
    plan::plan(&options, formula, None)
}

fn planned(arguments: &str) -> Run {
    try_plan(arguments).unwrap()
}

fn entry<'a>(case: &'a mut Case, label: &str) -> &'a mut Entry {
    case.entries
        .iter_mut()
        .find(|entry| entry.label == label)
        .unwrap()
}

fn give(entry: &mut Entry, costs: &[f64]) {
    let sample = |&cost| Sample {
        cost,
        ran: 100,
        percentiles: vec![cost; 5],
        ..Sample::default()
    };
    entry.samples = costs.iter().map(sample).collect();
}

fn ours(case: &Case) -> Vec<&str> {
    let ours = case.entries.iter().filter(|entry| entry.is_ours());
    ours.map(|entry| &*entry.label).collect()
}

fn must(case: &Case) -> Option<Verdict> {
    case.verdict(&case.entries[0], case.must.unwrap(), RUST_PEERS)
}

#[test]
fn by_default_every_queue_runs_or_is_skipped_with_a_reason() {
    let run = planned("");
    assert_eq!(ours(&run.cases[0]).len(), 6);
    for case in &run.cases {
        assert_eq!(ours(case).len() + case.skipped.len(), 6, "{}", case.title);
    }
}

#[test]
fn a_full_run_skips_nothing_and_can_judge_every_target() {
    let mut run = planned("--full");
    for case in &mut run.cases {
        case.entries
            .iter_mut()
            .for_each(|entry| give(entry, &[1.0]));
        assert!(case.skipped.is_empty(), "{}", case.title);
        assert_eq!(case.entries[0].role, Role::Judged, "{}", case.title);
        for target in case.must.into_iter().chain(case.goal) {
            assert!(
                case.verdict(&case.entries[0], target, ALL_PEERS).is_some(),
                "{}",
                case.title
            );
        }
    }
}

#[test]
fn lists_run_their_combinations_and_targets_hold_only_as_stated() {
    let run = planned("--workloads FLOOD --threads 2,4,4 --submitters 1,3");
    let cases: Vec<_> = run
        .cases
        .iter()
        .map(|case| (&*case.title, case.must.is_some()))
        .collect();
    assert_eq!(
        cases,
        [
            ("flood", true),
            ("flood submitters=3", false),
            ("flood threads=4", false),
            ("flood threads=4 submitters=3", false),
        ]
    );
}

#[test]
fn policies_are_compared_only_on_queues_that_fill() {
    let run = planned("--workloads flood --policies abort");
    assert_eq!(ours(&run.cases[0]), ["array+abort", "synchronous+abort"]);
}

#[test]
fn bad_options_say_what_would_be_good() {
    for (arguments, hint) in [
        ("--workloads flod", "flood, fan-in"),
        ("--queues linkd", "linked, array"),
        ("--policies drop", "wait, abort"),
        ("--threads 0", "1..=4096"),
        ("--task-cpu 200", "unit"),
        ("--task-cpu 0s", "100ns"),
        ("--task-wait 2ms", "--task-cpu"),
        (
            "--workloads timer-churn --queues array",
            "only the delay queue",
        ),
    ] {
        let error = try_plan(arguments).unwrap_err().to_string();
        assert!(error.contains(hint), "{arguments}: {error}");
    }
}

#[test]
fn a_ratio_is_the_median_of_the_rounds_against_the_best_peer() {
    let case = &mut planned("--workloads flood").cases[0];
    give(entry(case, "linked"), &[10.0, 30.0, 20.0]);
    give(entry(case, "rayon"), &[40.0, 60.0, 20.0]);
    give(entry(case, "tokio"), &[90.0, 90.0, 90.0]);
    let (peer, ratio) = case.rival(&case.entries[0], RUST_PEERS).unwrap();
    assert_eq!(peer.label, "rayon");
    assert_eq!(
        ratio,
        Spread {
            median: 2.0,
            min: 1.0,
            max: 4.0
        }
    );
    assert_eq!(
        must(case),
        Some(Verdict {
            figure: 2.0,
            met: false
        })
    );

    entry(case, "rayon").error = Some("it crashed".to_owned());
    assert_eq!(must(case), None, "beating the slower peers proves nothing");
}

#[test]
fn targets_with_a_reference_compare_the_right_way_round() {
    for (workload, costs, figure, met) in [
        ("timer-scale", [300.0, 100.0], 3.0, false),
        ("timer-scale", [150.0, 100.0], 1.5, true),
        ("plugin-decision", [70.0, 10.0], 60.0, false),
        ("plugin-decision", [60.0, 10.0], 50.0, true),
    ] {
        let case = &mut planned(&format!("--workloads {workload}")).cases[0];
        give(&mut case.entries[0], &costs[..1]);
        give(&mut case.entries[1], &costs[1..]);
        assert_eq!(must(case), Some(Verdict { figure, met }));
    }
}

#[test]
fn only_a_peer_that_is_always_far_behind_retires() {
    let case = &mut planned("--workloads flood").cases[0];
    give(entry(case, "linked"), &[900.0, 900.0]);
    give(entry(case, "rayon"), &[10.0, 20.0]);
    give(entry(case, "futures"), &[29.0, 900.0]);
    give(entry(case, "tokio"), &[31.0, 31.0]);
    rounds::retire_the_slow(&mut case.entries);
    let retired = case.entries.iter().filter(|entry| entry.retired);
    assert_eq!(
        retired.map(|entry| &*entry.label).collect::<Vec<_>>(),
        ["tokio"]
    );
}

#[test]
fn a_setup_that_turns_tasks_away_is_shown_so_and_is_never_the_best() {
    let case = &mut planned("--workloads flood --queues array --policies wait,discard").cases[0];
    give(entry(case, "array"), &[50.0]);
    give(entry(case, "array+discard"), &[5.0]);
    entry(case, "array+discard").samples[0]
        .turned_away
        .discarded = 300;
    assert_eq!(case.best().unwrap().label, "array");
    assert!(terminal::case(case, None).contains("75.0% discarded"));
}

#[test]
fn the_smallest_pool_near_the_best_is_recommended() {
    let mut run = planned("--task-cpu 1ms --task-wait 4ms");
    for entry in run.cases.iter_mut().flat_map(|case| &mut case.entries) {
        let threads = entry.trial.threads as f64;
        give(entry, &[(1_000.0 / threads).max(125.0) - threads / 10.0]);
    }
    assert_eq!(sizing::recommend(&sizing::sweep(&run)).unwrap().threads, 8);
    let summary = terminal::summary(&run);
    assert!(
        summary.contains("threads: 8,") && summary.contains("says 10."),
        "{summary}"
    );
}

#[test]
fn a_change_within_the_noise_is_marked() {
    let spread = |min, median, max| Spread { min, median, max };
    let earlier = spread(90.0, 100.0, 120.0);
    assert_eq!(tables::change(earlier, spread(40.0, 50.0, 60.0)), "-50%");
    assert_eq!(
        tables::change(earlier, spread(100.0, 110.0, 130.0)),
        "+10% (ranges overlap)"
    );
}

#[test]
fn a_users_text_stays_text_in_every_report() {
    const TEXT: &str = "</text><script>|x";
    let mut run = planned("--workloads flood,wide,cold-start");
    run.command = TEXT.to_owned();
    for case in &mut run.cases {
        case.entries
            .iter_mut()
            .for_each(|entry| give(entry, &[10.0, 20.0]));
        case.entries[0].label = TEXT.to_owned();
        case.entries[1].error = Some(TEXT.to_owned());
    }
    let page = html::page(&run, Some(&run)).unwrap();
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    assert_eq!(
        page.matches("<svg").count(),
        5,
        "ratios, scaling, latency and two throughputs"
    );
    let table = markdown::summary(&run);
    assert!(table.contains(r"\<script\>\|x") && !table.contains("<script>"));
}

#[test]
fn a_variant_is_compared_with_the_plain_pool_on_the_same_queues() {
    let run = planned("--workloads flood-observed --queues array,synchronous --capacity 0");
    let references = run.cases[0].references().map(|entry| &*entry.label);
    assert_eq!(references.collect::<Vec<_>>(), ["synchronous"]);
}
