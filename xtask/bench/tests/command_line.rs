//! The built program, on trials too short to time anything.

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// Returns whether it succeeded, and all that it printed.
fn bench(folder: &TempDir, arguments: &str) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pool-bench"));
    let output = command
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.success(), printed)
}

fn measure(folder: &TempDir, arguments: &str) -> Value {
    let brief = "--rounds 1 --duration 2ms --json run.json --html run.html";
    let (succeeded, printed) = bench(folder, &format!("{arguments} {brief}"));
    assert!(succeeded, "{printed}");
    serde_json::from_slice(&std::fs::read(folder.path().join("run.json")).unwrap()).unwrap()
}

#[test]
fn a_run_can_be_reported_again_and_be_a_baseline() {
    let folder = TempDir::new().unwrap();
    let run = measure(&folder, "--workloads flood,results-mimalloc,await");
    for case in run["cases"].as_array().unwrap() {
        for entry in case["entries"].as_array().unwrap() {
            assert!(entry["samples"][0]["ran"].as_u64() > Some(0), "{entry}");
        }
    }
    let again = "--from run.json --baseline run.json --html a.html --markdown a.md --chart a.svg";
    let (succeeded, printed) = bench(&folder, again);
    assert!(succeeded && printed.contains("same"), "{printed}");
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("a.md").contains("| flood | linked |"));
    assert!(read("a.svg").contains("flood (linked)"));
}

#[test]
fn tasks_that_are_turned_away_do_not_count_as_run() {
    let folder = TempDir::new().unwrap();
    let arguments = "--workloads sleep-1ms --queues array --capacity 1 --threads 1";
    // The submitters offer 64 tasks at once, to a pool that holds two and takes 1 ms over each.
    let run = measure(
        &folder,
        &format!("{arguments} --submitters 64 --policies abort,discard"),
    );
    for (at, how) in ["refused", "discarded"].into_iter().enumerate() {
        let sample = &run["cases"][0]["entries"][at]["samples"][0];
        let (ran, lost) = (&sample["ran"], &sample["turned_away"][how]);
        assert_eq!(ran.as_u64().unwrap() + lost.as_u64().unwrap(), 64);
        assert!(sample["cost"].as_f64() >= Some(1e6), "{sample}");
    }
}

#[test]
fn a_bad_file_stops_the_run_before_it_starts() {
    let folder = TempDir::new().unwrap();
    std::fs::write(
        folder.path().join("notes.txt"),
        "neither results nor a library",
    )
    .unwrap();
    for option in [
        "--baseline notes.txt",
        "--plugin notes.txt",
        "--json notes.txt/run.json",
    ] {
        let (succeeded, printed) = bench(&folder, option);
        assert!(!succeeded && printed.contains("notes.txt"), "{printed}");
        assert!(!printed.contains("flood"), "{printed}");
    }
}
