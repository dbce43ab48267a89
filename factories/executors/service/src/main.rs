//! Puts the service together from its options and its settings file.

#![forbid(unsafe_code)]

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use argon2::{Argon2, Params};
use clap::{Parser, value_parser};
use pool_api::ExecutorService;
use pool_config::Pools;
use pool_example_service::{hashing, observing, serving};
use pool_metrics::PoolMetrics;
use tokio::net::TcpListener;

const POOL: &str = "hashing";
const MEMORY_KIB: std::ops::RangeInclusive<i64> = 8..=1 << 20;

/// Hashes passwords on a bounded pool, on 127.0.0.1.
#[derive(Parser)]
struct Options {
    /// The settings file, which must declare a pool called "hashing"
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/pools.toml"))]
    settings: PathBuf,
    /// 0 picks a free one
    #[arg(long, default_value_t = 3000)]
    port: u16,
    /// The memory that each hash takes, which also sets its time
    #[arg(long, default_value_t = Params::DEFAULT_M_COST)]
    #[arg(value_parser = value_parser!(u32).range(MEMORY_KIB))]
    memory_kib: u32,
    /// How long to drain after SIGTERM
    #[arg(long, default_value = "25s", value_parser = humantime::parse_duration)]
    grace: Duration,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("info"));

    let metrics = PoolMetrics::new(POOL);
    let timings = metrics.clone();
    let pools = Pools::builder(&options.settings)
        .customize(move |name, pool| match name.eq_ignore_ascii_case(POOL) {
            true => pool.hooks(timings.clone()),
            false => pool,
        })
        .watch()?;
    let pool = pools.get(POOL)?;
    pool.prestart()?;

    let (passes, lanes) = (Params::DEFAULT_T_COST, Params::DEFAULT_P_COST);
    let argon2 = Argon2::from(Params::new(options.memory_kib, passes, lanes, None)?);
    let routes = hashing::routes(pool.spawner(), argon2);
    let routes = routes.merge(observing::routes(pool.clone(), metrics)?);

    let stop = serving::stop_signal()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await;
    let listener = listener.with_context(|| format!("cannot listen on port {}", options.port))?;
    println!("listening on http://{}", listener.local_addr()?);

    serving::serve(listener, routes, &*pool, stop, options.grace).await?;
    log::info!("drained {}", pool.stats());
    Ok(())
}
