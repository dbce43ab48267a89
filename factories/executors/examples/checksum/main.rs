//! Hashes every file under a folder on a bounded pool, and prints what `sha256sum` would.
//!
//! ```text
//! cargo run --release --example checksum -- DIR
//! ```
//!
//! The files are those of `find DIR -type f`, each folder's in order of name. The exit status is 0
//! if all were hashed, 1 if any was not, 2 for bad usage, 130 after Ctrl-C, and 141 if the reader of
//! the output has left.

mod line;
mod tree;

use std::env;
use std::error::Error;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pool_executors::policies::Wait;
use pool_executors::prelude::*;
use pool_executors::queues::LinkedQueue;
use pool_executors::{Spawner, ThreadPoolExecutor, sizing};

const BAD_USAGE: u8 = 2;
/// As a shell reports SIGINT and SIGPIPE.
const INTERRUPTED: u8 = 130;
const READER_LEFT: u8 = 141;

const QUEUE_CAPACITY: usize = 256;
/// Output is in order, so the other workers can get this far ahead of one large file.
const FILES_IN_FLIGHT: usize = 4096;

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [root] = &arguments[..] else {
        complain("expected one argument, the folder to hash");
        return BAD_USAGE.into();
    };
    run(root).unwrap_or_else(|error| {
        complain(error);
        ExitCode::FAILURE
    })
}

fn run(root: &Path) -> Fallible<ExitCode> {
    let pool = ThreadPoolExecutor::builder(LinkedQueue::bounded(QUEUE_CAPACITY)?)
        .name("checksum")
        .threads(sizing::cpu_bound())
        .policy(Wait::forever())
        .build()?;
    let bar = progress_bar()?;
    // Only the bar needs the total, so it is added up beside the hashing and not before it.
    let _measuring = (!bar.is_hidden()).then(|| {
        let (root, bar) = (root.to_owned(), bar.clone());
        let measuring = pool.submit(move || tree::measure(&root, &bar));
        measuring.map(|handle| handle.cancel_on_drop())
    });
    stop_on_ctrl_c(pool.spawner())?;

    let status = print_sums(&pool, root, &bar);
    bar.finish_and_clear();
    if pool.is_shutdown() {
        complain("interrupted");
        return Ok(INTERRUPTED.into());
    }
    status
}

fn print_sums(pool: &ThreadPoolExecutor, root: &Path, bar: &ProgressBar) -> Fallible<ExitCode> {
    let progress = bar.clone();
    let sums = pool.map(tree::files(root), move |file| tree::hash(file?, &progress));
    let mut stdout = io::stdout().lock();
    let shares_screen = stdout.is_terminal();
    let mut status = ExitCode::SUCCESS;

    // Leaving this loop drops the map, which cancels the files in flight.
    for sum in sums.in_flight(FILES_IN_FLIGHT) {
        if pool.is_shutdown() {
            break;
        }
        let line = match sum? {
            Ok((path, digest)) => line::format(&digest, &path),
            Err(unreadable) => {
                bar.suspend(|| complain(unreadable));
                status = ExitCode::FAILURE;
                continue;
            }
        };
        let written = match shares_screen {
            true => bar.suspend(|| stdout.write_all(&line)),
            false => stdout.write_all(&line),
        };
        match written {
            Ok(()) => {}
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return Ok(READER_LEFT.into());
            }
            Err(error) => return Err(format!("cannot write the output: {error}").into()),
        }
    }
    Ok(status)
}

/// The first Ctrl-C interrupts the tasks. A second ends the process, for a read or a write that
/// does not return.
fn stop_on_ctrl_c(pool: Spawner) -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(move || {
        if pool.is_shutdown() {
            process::exit(INTERRUPTED.into());
        }
        pool.shutdown_now();
    })
}

/// It draws on standard error, and only if that is a terminal.
fn progress_bar() -> Fallible<ProgressBar> {
    let template = "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}";
    let bar = ProgressBar::new(0).with_style(ProgressStyle::with_template(template)?);
    Ok(bar.with_finish(ProgressFinish::AndClear))
}

/// Unlike `eprintln!`, this does not panic if standard error is closed.
fn complain(message: impl Display) {
    _ = writeln!(io::stderr(), "checksum: {message}");
}
