//! The routes that show the pool.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use metrics_exporter_prometheus::{BuildError, PrometheusBuilder, PrometheusHandle};
use pool_api::{ExecutorService, Stats, WorkerReport};
use pool_core::ThreadPoolExecutor;
use pool_metrics::PoolMetrics;

const EXPOSITION: &str = "text/plain; version=0.0.4; charset=utf-8";
const UPKEEP_PERIOD: Duration = Duration::from_secs(5);

struct Observed {
    pool: Arc<ThreadPoolExecutor>,
    metrics: PoolMetrics,
    exporter: PrometheusHandle,
}

/// `GET /metrics`, `/stats` and `/dump`. It installs the process's recorder, so call it once, from
/// inside the runtime.
pub fn routes(pool: Arc<ThreadPoolExecutor>, metrics: PoolMetrics) -> Result<Router, BuildError> {
    let builder = PrometheusBuilder::new().set_buckets(pool_metrics::BUCKETS)?;
    let exporter = builder.install_recorder()?;
    tokio::spawn(keep_up(exporter.clone()));
    let router = Router::new()
        .route("/metrics", get(scrape))
        .route("/stats", get(stats))
        .route("/dump", get(dump));
    Ok(router.with_state(Arc::new(Observed {
        pool,
        metrics,
        exporter,
    })))
}

/// Folds samples into their buckets, or they would pile up while nobody scrapes.
async fn keep_up(exporter: PrometheusHandle) {
    loop {
        tokio::time::sleep(UPKEEP_PERIOD).await;
        exporter.run_upkeep();
    }
}

async fn scrape(State(observed): State<Arc<Observed>>) -> impl IntoResponse {
    observed.metrics.publish(&observed.pool.stats());
    ([(CONTENT_TYPE, EXPOSITION)], observed.exporter.render())
}

async fn stats(State(observed): State<Arc<Observed>>) -> Json<Stats> {
    Json(observed.pool.stats())
}

async fn dump(State(observed): State<Arc<Observed>>) -> Json<Vec<WorkerReport>> {
    Json(observed.pool.dump())
}
