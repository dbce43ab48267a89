//! The report on standard output.

use comfy_table::presets::UTF8_BORDERS_ONLY;

use super::prose;
use super::tables::{self, Table};
use crate::results::{Case, Run};

fn draw(table: Table) -> String {
    let mut drawn = comfy_table::Table::new();
    drawn
        .load_style(UTF8_BORDERS_ONLY)
        .set_header(table.header)
        .add_rows(table.rows);
    drawn.column_iter_mut().skip(1).for_each(|column| {
        column.set_padding((0, 1));
    });
    drawn.to_string()
}

pub(crate) fn catalog() -> String {
    let table = tables::catalog().map(draw).unwrap_or_default();
    format!("{table}\n* runs by default. Must is against the Rust peers; Goal includes the JDK.")
}

pub(crate) fn case(case: &Case, baseline: Option<&Run>) -> String {
    let mut lines = vec![format!("{}: {}", case.title, case.about)];
    lines.extend(tables::case(case, baseline).map(draw));
    lines.extend(prose::remarks(case));
    lines.join("\n") + "\n"
}

pub(crate) fn summary(run: &Run) -> String {
    // Each case's own table has these, and with them the summary would fit no terminal.
    let narrow = |table: Table| match table.header.len() {
        ..=6 => table,
        _ => table.without(&["CPU", "Best Rust peer", "Peer's CPU"]),
    };
    let titled = |(title, table)| format!("{title}\n{}\n", draw(narrow(table)));
    let mut lines: Vec<_> = tables::summary(run).into_iter().map(titled).collect();
    lines.extend(prose::conclusions(run));
    lines.push(String::new());
    lines.extend(prose::method(run));
    lines.join("\n")
}
