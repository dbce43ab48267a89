//! The route that does the work.

use std::sync::Arc;

use argon2::{Argon2, PasswordHasher};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use pool_api::{ExecutorExt, JoinError};
use pool_core::Spawner;

/// A longer body is refused with 413. With the queue's capacity, this bounds the backlog's memory.
pub const MAX_PASSWORD_BYTES: usize = 1024;

struct Hashing {
    pool: Spawner,
    argon2: Argon2<'static>,
}

/// `POST /hash`, which runs `argon2` on `pool`.
pub fn routes(pool: Spawner, argon2: Argon2<'static>) -> Router {
    Router::new()
        .route("/hash", post(hash))
        .layer(DefaultBodyLimit::max(MAX_PASSWORD_BYTES))
        .with_state(Arc::new(Hashing { pool, argon2 }))
}

async fn hash(State(hashing): State<Arc<Hashing>>, password: Bytes) -> Response {
    if password.is_empty() {
        return (StatusCode::BAD_REQUEST, "the password is empty\n").into_response();
    }
    let argon2 = hashing.argon2.clone();
    let work = move || argon2.hash_password(&password);
    // Whatever policy the settings name, a `try_` form never blocks or hashes on this thread.
    let Ok(handle) = hashing.pool.try_submit(work) else {
        return overloaded();
    };
    // The server drops this future when the client leaves, and that cancels the task.
    match handle.cancel_on_drop().await {
        Ok(Ok(hash)) => format!("{hash}\n").into_response(),
        Ok(Err(error)) => failed(&error),
        Err(error @ JoinError::Panicked(_)) => failed(&error),
        Err(_never_started) => overloaded(),
    }
}

fn overloaded() -> Response {
    let status = StatusCode::SERVICE_UNAVAILABLE;
    (status, [(RETRY_AFTER, "1")], "too busy; try again\n").into_response()
}

fn failed(error: &dyn std::error::Error) -> Response {
    log::error!("cannot hash a password: {error}");
    StatusCode::INTERNAL_SERVER_ERROR.into_response()
}
