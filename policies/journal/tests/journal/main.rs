//! The journal through its public API, on real files, pools and processes.

mod crashes;
mod faults;
mod format;
mod replay;
mod storing;
mod support;
