//! The benchmark, under the system allocator.

fn main() -> std::process::ExitCode {
    pool_bench::main(pool_bench_workloads::Allocator::System)
}
