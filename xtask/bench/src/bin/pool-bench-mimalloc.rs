//! The benchmark, under mimalloc.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pool_bench::main(pool_bench_workloads::Allocator::Mimalloc)
}
