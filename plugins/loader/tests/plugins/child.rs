//! Runs a test in a process of its own. A crash then fails that test alone, and the test has its
//! own logger, folders and loaded libraries.

use std::process::{self, Command};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fs, mem, thread};

use log::{LevelFilter, Log, Metadata, Record};

const IS_CHILD: &str = "POOL_PLUGIN_TEST_CHILD";

/// Long enough to build the Rust plugins from nothing, on a busy machine.
const WATCHDOG: Duration = Duration::from_secs(15 * 60);

/// Runs `test` in a child, and then checks that the child left nothing in its temporary folder.
pub(crate) fn isolated(test: impl FnOnce()) {
    if env::var_os(IS_CHILD).is_some() {
        thread::spawn(|| {
            thread::sleep(WATCHDOG);
            process::abort();
        });
        log::set_logger(&Recorder).unwrap();
        log::set_max_level(LevelFilter::Info);
        return test();
    }

    let [home, temporary] = [(); 2].map(|()| private_folder());
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", "--nocapture", thread::current().name().unwrap()])
        .env(IS_CHILD, "1")
        .env("TMPDIR", temporary.path())
        .current_dir(&home)
        .output()
        .unwrap();
    let report = [output.stdout, output.stderr].concat();
    let report = String::from_utf8_lossy(&report);
    let passed = output.status.success() && report.contains(" 1 passed;");
    assert!(passed, "the child ended with {}:\n{report}", output.status);

    let left: Vec<_> = fs::read_dir(&temporary).unwrap().collect();
    assert!(left.is_empty(), "left in the temporary folder: {left:?}");
}

fn private_folder() -> tempfile::TempDir {
    let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new().permissions(owner_only).tempdir();
    folder.unwrap()
}

/// The lines logged since the last call, each as `LEVEL target: message`.
pub(crate) fn take_log() -> Vec<String> {
    mem::take(&mut LINES.lock().unwrap())
}

/// The logger panics on a message with this in it.
pub(crate) const BREAKS_THE_LOGGER: &str = "break the logger";

static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Recorder;

impl Log for Recorder {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        let line = format!("{} {}: {}", record.level(), record.target(), record.args());
        assert!(!line.contains(BREAKS_THE_LOGGER), "the logger broke");
        LINES.lock().unwrap().push(line);
    }

    fn flush(&self) {}
}
