//! The summary as Markdown, for the docs.

use super::prose;
use super::tables::{self, Table};
use crate::results::Run;

pub(crate) fn summary(run: &Run) -> String {
    let titled = |(title, table)| format!("## {title}\n\n{}", draw(&table));
    let legend = tables::legend(run).map(|legend| ("Workloads", legend));
    let mut blocks: Vec<_> = tables::summary(run)
        .into_iter()
        .chain(legend)
        .map(titled)
        .collect();
    let sentences = prose::conclusions(run)
        .into_iter()
        .chain(prose::method(run));
    blocks.extend(sentences.map(|sentence| escape(&sentence)));
    blocks.join("\n\n") + "\n"
}

fn draw(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let header = table.header.iter().map(|&title| title.to_owned()).collect();
    let mut lines = vec![
        line(header),
        format!("{}|", "|---".repeat(table.header.len())),
    ];
    lines.extend(
        table
            .rows
            .iter()
            .map(|row| line(row.iter().map(|cell| escape(cell)).collect())),
    );
    lines.join("\n")
}

/// Keeps a plugin's file name or an argument from being read as markup.
fn escape(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' => format!("\\{letter}"),
        '\n' | '\r' => " ".to_owned(),
        _ => letter.to_string(),
    });
    escaped.collect()
}
