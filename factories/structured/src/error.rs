//! Why a scope or a map gave no value.

use pool_api::{JoinError, Rejected};

/// Why a scope, or an item of a map, gave no value.
#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    /// The executor refused a task. What the refusal carries back is an empty shell: the closure
    /// has been dropped.
    #[error(transparent)]
    Rejected(#[from] Rejected),
    /// A task ended without a value, or the wait for it failed.
    #[error(transparent)]
    Join(#[from] JoinError),
}
