//! The benchmark, under an allocator that counts.

use std::alloc::System;

use pool_bench_workloads::Allocator;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn main() -> std::process::ExitCode {
    pool_bench::main(Allocator::Counting)
}
