//! Answering requests until told to stop, and then draining.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use pool_api::ExecutorService;
use tokio::net::TcpListener;
use tokio::sync::Notify;

/// Serves `routes` until `stop` resolves. Then it finishes the requests it has, and after them the
/// pool, which they may still need.
///
/// # Errors
/// If draining takes longer than `grace`, as it would with a client that never ends its request.
/// The pool is then stopped, so that dropping it does not wait.
pub async fn serve(
    listener: TcpListener,
    routes: Router,
    pool: &dyn ExecutorService,
    stop: impl Future<Output = ()>,
    grace: Duration,
) -> io::Result<()> {
    let stopping = Arc::new(Notify::new());
    let server = axum::serve(listener, routes);
    let server = server.with_graceful_shutdown(stopping.clone().notified_owned());
    let drained = async {
        server.await?;
        pool.shutdown();
        pool.await_termination_async().await;
        Ok(())
    };
    let overdue = async {
        stop.await;
        log::info!("draining {}", pool.stats());
        stopping.notify_one();
        tokio::time::sleep(grace).await;
        let dropped = pool.shutdown_now().len();
        let message = format!("not drained after {grace:?}; {dropped} queued tasks were dropped");
        Err(io::Error::new(io::ErrorKind::TimedOut, message))
    };
    tokio::select! {
        result = drained => result,
        result = overdue => result,
    }
}

/// Resolves at SIGTERM or Ctrl-C. Both are caught from this call on, not from the first poll.
#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Resolves at Ctrl-C, which is caught from this call on, not from the first poll.
#[cfg(windows)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
