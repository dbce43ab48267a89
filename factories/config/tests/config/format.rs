//! The stored format, and the ways people save it.

use crate::support::*;

/// Whatever line endings the checkout has.
fn sample() -> (String, String) {
    let files = [
        include_str!("version-1.toml"),
        include_str!("version-1.meaning.toml"),
    ];
    files.map(|text| text.replace('\r', "")).into()
}

#[test]
fn a_version_1_file_keeps_its_meaning_and_its_defaults() {
    let (file, meant) = sample();
    assert_eq!(meaning(file).unwrap(), meant);
}

#[test]
fn the_way_a_file_is_saved_does_not_change_its_meaning() {
    let (file, meant) = sample();
    let variants = [
        format!("\u{feff}{file}"),
        format!("\u{feff}{}", file.replace('\n', "\r\n")),
        file.trim_end().into(),
        file.replace('\n', " \t\n\t"),
        file.replace("[pools.a", "[Pools.a"),
        file.replace("keep_alive", "keepAlive"),
        file.replace("queue_", "Queue-"),
        file.replace("work-stealing", "WorkStealing"),
        file.replace("caller-runs", "CALLER_RUNS"),
        file.replace("1 min 30s", "1 MIN 30 Seconds"),
        file.replace("\"off\"", "\"Off\""),
        file.replace("4 MiB", "4mib"),
    ];
    for variant in variants {
        assert_ne!(variant, file);
        assert_eq!(meaning(&variant).as_ref(), Ok(&meant), "{variant}");
    }
}

#[test]
fn lines_are_counted_the_same_after_a_byte_order_mark_and_with_crlf() {
    let error = meaning("\u{feff}[pools.\"池\"]\r\nthreads = 1\r\nx = 1\r\n").unwrap_err();
    assert_eq!(error.line(), Some(3));
}

#[test]
fn the_example_in_the_reference_is_valid() {
    // The page is not part of the published crate.
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
    let Ok(page) = std::fs::read_to_string(page) else {
        return eprintln!("skipped: docs/settings.md is not here");
    };
    let example = page.split("```toml").nth(1).unwrap().split("```").next();
    meaning(example.unwrap()).unwrap();
}
