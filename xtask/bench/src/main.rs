//! The benchmark, under the system allocator.

fn main() -> anyhow::Result<()> {
    pool_bench::main(pool_bench_workloads::Allocator::System)
}
