//! Throws random work at random pools, and accounts for every task. Run it as `cargo xtask stress`.
//!
//! A `round` draws a `plan` from its seed and builds that pool. Each `client` thread submits
//! `probe`s, tasks that write what happens to them in a `ledger`, and treats their handles as
//! `ticket`s to check. The `audit` compares the ledger with the pool's own figures. Every check is
//! an assertion, and the `supervisor` turns a panic on any thread, or a hang, into a report.

#![forbid(unsafe_code)]

mod audit;
mod client;
mod ending;
mod hooks;
mod leaks;
mod ledger;
mod mischief;
mod plan;
mod policy;
mod probe;
mod queue;
mod round;
mod supervisor;
mod ticket;
mod world;

use std::process::ExitCode;
use std::time::Duration;
use std::{env, hint, thread};

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = env::args().skip(1).map(|word| word.parse()).collect();
    let Ok(&[seconds, first_seed, seed_step, hogs, patience]) = numbers.as_deref() else {
        eprintln!("usage: pool-stress SECONDS SEED SEED_STEP HOGS PATIENCE");
        eprintln!("`cargo xtask stress` is the same with named options");
        return ExitCode::from(2);
    };
    println!("stress for {seconds} s from seed {first_seed}, beside {hogs} CPU hogs");
    for _ in 0..hogs {
        thread::spawn(|| {
            loop {
                hint::spin_loop();
            }
        });
    }
    let seeds = (0u64..).map(move |n| first_seed.wrapping_add(n.wrapping_mul(seed_step)));
    let [length, patience] = [seconds, patience].map(Duration::from_secs);
    supervisor::supervise(seeds, length, patience)
}
