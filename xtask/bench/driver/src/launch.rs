//! Making one measurement in a fresh process.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use pool_bench_workloads::{Allocator, Contestant, Sample, Trial};

use crate::jdk::Java;

/// How long a trial may take, on top of a multiple of its duration, before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Launcher {
    jdk: Option<Result<Java>>,
}

impl Launcher {
    pub(crate) fn new(with_jdk: bool) -> Self {
        Self {
            jdk: with_jdk.then(Java::compile),
        }
    }

    pub(crate) fn jdk(&self) -> Option<&Result<Java>> {
        self.jdk.as_ref()
    }

    pub(crate) fn measure(&self, trial: &Trial, busy: bool) -> Result<Sample> {
        let command = match (&trial.contestant, &self.jdk) {
            (Contestant::Jdk(pool), Some(Ok(java))) => java.command(*pool, trial)?,
            _ => {
                let mut command = Command::new(program(trial.allocator)?);
                command.arg("--trial").arg(serde_json::to_string(trial)?);
                command
            }
        };
        let output = beside_hogs(busy, || output_of(command, PATIENCE + trial.duration * 20))?;
        // A plugin or the JVM may have printed something first.
        let last_line = output.lines().last().unwrap_or_default();
        serde_json::from_str(last_line).with_context(|| format!("the trial printed {output:?}"))
    }
}

/// The program that has `allocator`. Choosing one at run time would slow every allocation.
pub(crate) fn program(allocator: Allocator) -> io::Result<PathBuf> {
    let suffix = match allocator {
        Allocator::System => "",
        Allocator::Mimalloc => "-mimalloc",
        Allocator::Counting => "-counting",
    };
    Ok(env::current_exe()?.with_file_name(format!("pool-bench{suffix}{EXE_SUFFIX}")))
}

/// The sample plugin, which `cargo xtask bench` builds beside this program.
pub(crate) fn sample_plugin() -> io::Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(format!("{DLL_PREFIX}pool_plugin_shed{DLL_SUFFIX}")))
}

/// Runs `body`, and if `busy`, a spinning thread for each core meanwhile.
pub(crate) fn beside_hogs<T>(busy: bool, body: impl FnOnce() -> T) -> T {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(false, Relaxed);
        }
    }
    let spinning = AtomicBool::new(true);
    thread::scope(|scope| {
        let _stop = Stop(&spinning);
        for _ in 0..if busy { num_cpus::get() } else { 0 } {
            scope.spawn(|| {
                while spinning.load(Relaxed) {
                    std::hint::black_box(());
                }
            });
        }
        body()
    })
}

/// Everything that `command` printed, if it succeeds within `limit`.
pub(crate) fn output_of(mut command: Command, limit: Duration) -> Result<String> {
    let (mut reader, writer) = io::pipe()?;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    let child = command.spawn();
    let mut child =
        child.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    // It holds the pipe's writing ends, which would keep the reader from seeing the end.
    drop(command);

    let (sender, printed) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        sender
            .send(reader.read_to_end(&mut bytes).map(|_| bytes))
            .ok();
    });
    let Ok(bytes) = printed.recv_timeout(limit) else {
        child.kill()?;
        child.wait()?;
        bail!("it did not finish within {limit:?}");
    };
    let status = child.wait()?;
    let output = String::from_utf8_lossy(&bytes?).trim().to_owned();
    ensure!(status.success(), "{output} ({status})");
    Ok(output)
}
