//! Building the examples and waiting for them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::{LazyLock, mpsc};
use std::thread;
use std::time::Duration;

use serde_json::Value;

const WATCHDOG: Duration = Duration::from_secs(120);

/// `cargo test --test examples` builds no example, so one found in the target folder could be stale.
static EXECUTABLES: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(|| {
    let built = Command::new(env!("CARGO"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args([
            "build",
            "--examples",
            "--message-format=json-render-diagnostics",
        ])
        .output()
        .unwrap();
    let diagnostics = String::from_utf8_lossy(&built.stderr);
    assert!(built.status.success(), "{diagnostics}");
    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>();
    let executables = messages.map(Result::unwrap).filter_map(|message| {
        let name = message["target"]["name"].as_str()?;
        Some((name.into(), message["executable"].as_str()?.into()))
    });
    executables.collect()
});

pub(crate) fn example(name: &str) -> Command {
    let mut command = Command::new(&EXECUTABLES[name]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub(crate) fn finish(child: Child) -> Output {
    within_watchdog(|| child.wait_with_output().unwrap())
}

pub(crate) fn within_watchdog<T: Send + 'static>(wait: impl FnOnce() -> T + Send + 'static) -> T {
    let (tell, done) = mpsc::channel();
    thread::spawn(move || tell.send(wait()));
    done.recv_timeout(WATCHDOG).expect("the example hangs")
}
