//! The one way this workspace waits.
//!
//! Every wait is a future, usually [`WakeList::until`]. An async caller awaits it, and a thread
//! gives it to [`block_on`], which adds the deadline and the interrupt.

mod block;
mod helping;
mod list;
mod spin;

pub use block::{Stopped, block_on, block_on_uninterrupted, park_until};
pub use helping::{Help, block_on_helping};
pub(crate) use list::Listener;
pub use list::WakeList;
pub use spin::Spin;
