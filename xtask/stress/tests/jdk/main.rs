//! The same random scripts on `java.util.concurrent.ThreadPoolExecutor` and on our pool.
//!
//! Every task blocks at a gate until the script releases it, so after each step the pool comes to
//! rest in a state that does not depend on timing. Both sides describe that state in the same words.

mod ours;
mod script;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, iter};

use script::Script;

const SCRIPTS: u64 = 300;

#[test]
fn random_scripts_leave_our_pool_as_they_leave_the_jdks() {
    let scripts: Vec<_> = (0..SCRIPTS).map(Script::random).collect();
    let Some(transcript) = run_on_jdk(&scripts) else {
        let in_ci = env::var("CI").is_ok_and(|value| value == "true");
        assert!(!in_ci, "CI must compare with the JDK, and has no `java`");
        // The harness would hide `eprintln!`.
        let notice = b"SKIPPED the comparison with the JDK: `java` is not on the PATH\n";
        return io::stderr().write_all(notice).unwrap();
    };
    let mut answers = transcript.lines();
    for (seed, script) in scripts.iter().enumerate() {
        let mut pool = ours::Pool::new(&script.settings);
        let mut history = format!("seed {seed}: {}", script.settings);
        for (&step, jdk) in iter::zip(&script.steps, answers.by_ref()) {
            let ours = pool.take(step);
            history += &format!("\n{step:<14} {jdk}");
            assert!(ours == jdk, "{history}\nbut ours gave  {ours}");
        }
    }
    let steps = scripts.iter().map(|script| script.steps.len());
    assert_eq!(transcript.lines().count(), steps.sum::<usize>());
}

/// Returns a line for each step, or `None` if there is no `java`.
fn run_on_jdk(scripts: &[Script]) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("scripts");
    fs::write(
        &input,
        scripts.iter().map(Script::to_string).collect::<String>(),
    )
    .unwrap();
    let java = Command::new("java")
        .arg("-XX:TieredStopAtLevel=1")
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/jdk/Driver.java"))
        .stdin(File::open(input).unwrap())
        .stderr(Stdio::inherit())
        .output();
    let output = match java {
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        java => java.unwrap(),
    };
    assert!(
        output.status.success(),
        "the driver, which needs JDK 17 or later, failed"
    );
    Some(String::from_utf8(output.stdout).unwrap())
}
