//! The benchmark, under an allocator that counts.

use pool_bench_workloads::{Allocator, CountingAllocator};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

fn main() -> std::process::ExitCode {
    pool_bench::main(Allocator::Counting)
}
