//! A short run of the stress program, so that `cargo test` and the sanitizers cover it.

use std::process::Command;

#[test]
fn a_short_run_passes_and_ends_with_the_total() {
    let output = Command::new(env!("CARGO_BIN_EXE_pool-stress"))
        .args(["--seconds=3", "--seed=1", "--patience=120"])
        .output()
        .unwrap();
    let (report, errors) = (output.stdout, output.stderr);
    let (report, errors) = (
        String::from_utf8_lossy(&report),
        String::from_utf8_lossy(&errors),
    );
    assert!(output.status.success(), "{report}{errors}");
    let total = report.lines().last().unwrap();
    let passed = total.strip_suffix(" passed, 0 failed").expect(total);
    assert!(passed.parse::<u64>().unwrap() > 0);
}
