//! Tasks that borrow.
//!
//! Each task goes to the executor as a task of its own, and its `entry` into the scope's `ledger`.
//! `ending` waits until the ledger is empty, and `borrow` says why that makes borrowing sound.

mod backlog;
#[allow(unsafe_code)]
mod borrow;
mod ending;
mod entry;
mod handle;
mod ledger;

pub use borrow::Scope;
pub(crate) use borrow::run;
pub use handle::ScopedHandle;
