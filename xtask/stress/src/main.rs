//! Throws random work at random pools, and accounts for every task. Run it as `cargo xtask stress`.
//!
//! A `round` draws a `plan` from its seed and builds that pool. Each `client` thread submits
//! `probe`s, tasks that write what happens to them in a `ledger`, and treats their handles as
//! `ticket`s to check. The `audit` compares the ledger with the pool's own figures. Every check is
//! an assertion, and the `supervisor` turns a panic on any thread, or a hang, into a report.

#![forbid(unsafe_code)]

mod audit;
mod chance;
mod client;
mod ending;
mod hooks;
mod leaks;
mod ledger;
mod panics;
mod plan;
mod policy;
mod polling;
mod probe;
mod queue;
mod round;
mod supervisor;
mod ticket;
mod world;

use std::process::ExitCode;
use std::time::Duration;
use std::{hint, thread};

use clap::Parser;

/// Throw random work at random pools, and account for every task.
#[derive(Parser)]
#[command(bin_name = "cargo xtask stress")]
struct Args {
    /// How long to keep starting rounds
    #[arg(long, default_value_t = 30)]
    seconds: u32,
    /// The first round's seed; each round adds 1 [default: a random one]
    #[arg(long)]
    seed: Option<u64>,
    /// Give every round the same seed. It fixes the settings and the scripts, but not the timing
    #[arg(long, requires = "seed")]
    repeat: bool,
    /// Threads that spin beside the pools, so that workers are preempted at odd moments
    #[arg(long, default_value_t = 0)]
    hogs: u8,
    /// The seconds after which a round counts as hung
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    patience: u32,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let Args { seconds, hogs, .. } = args;
    let first_seed = args.seed.unwrap_or_else(|| fastrand::u64(..));
    println!("stress for {seconds} s from seed {first_seed}, beside {hogs} CPU hogs");
    for _ in 0..hogs {
        thread::spawn(|| {
            loop {
                hint::spin_loop();
            }
        });
    }
    let seeds = (0u64..).map(move |n| first_seed.wrapping_add(if args.repeat { 0 } else { n }));
    let [length, patience] = [seconds, args.patience].map(|secs| Duration::from_secs(secs.into()));
    supervisor::supervise(seeds, length, patience)
}
