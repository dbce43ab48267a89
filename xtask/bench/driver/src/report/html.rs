//! The report as one page that needs no other file, and no script.

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::tables::{self, Table};
use super::{figures, prose};
use crate::results::Run;

/// maud escapes all text, and plotters that inside the charts.
pub(crate) fn page(run: &Run, baseline: Option<&Run>) -> Result<String> {
    let latencies = run
        .cases
        .iter()
        .filter_map(|case| figures::latency(case).transpose());
    let galleries = [
        ("Scaling", figures::scaling(run)?),
        ("Latency percentiles", latencies.collect::<Result<_>>()?),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Thread pool benchmark" }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "Thread pool benchmark" }
                @for sentence in prose::conclusions(run) { p.finding { (sentence) } }
                @for sentence in prose::method(run) { p.note { (sentence) } }
                @if let Some(chart) = figures::headline(run)? { (figure(chart)) }
                @for (title, summary) in tables::summary(run) {
                    h2 { (title) }
                    (table(&summary))
                }
                @for (title, charts) in galleries {
                    @if !charts.is_empty() {
                        h2 { (title) }
                        .gallery { @for chart in charts { (figure(chart)) } }
                    }
                }
                h2 { "Each workload" }
                @for case in &run.cases {
                    h3 { (case.title) " " span.note { (case.about) } }
                    .gallery {
                        @if let Some(chart) = figures::throughput(case)? { (figure(chart)) }
                        @if let Some(contestants) = tables::case(case, baseline) { (table(&contestants)) }
                    }
                    @for remark in prose::remarks(case) { p.note { (remark) } }
                }
            }
        }
    };
    Ok(page.into_string())
}

fn figure(svg: String) -> Markup {
    html! { figure { (PreEscaped(svg)) } }
}

fn table(table: &Table) -> Markup {
    let bad = |cell: &str| {
        ["MISSED ", "UNKNOWN "]
            .iter()
            .any(|word| cell.starts_with(word))
    };
    html! {
        .scroll {
            table {
                thead { tr { @for title in &table.header { th { (title) } } } }
                tbody {
                    @for row in &table.rows {
                        tr { @for cell in row { td.met[cell.starts_with("met ")].missed[bad(cell)] { (cell) } } }
                    }
                }
            }
        }
    }
}
