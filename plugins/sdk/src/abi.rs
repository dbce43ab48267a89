//! The binary interface between a host and a plugin. The C header is generated from this file.
//!
//! Plugins that are already built depend on every number and offset here. A minor version may add
//! constants, and fields at the end of a struct that starts with its size. The reader of such a
//! field first checks that the size covers it. Any other change needs a new major version.

use std::ffi::{c_char, c_void};

/// Marks a descriptor as a plugin's.
pub const POOL_MAGIC: u32 = 0x504F_4F4C;
/// A host loads only plugins of its own major version.
pub const POOL_ABI_MAJOR: u16 = 1;
/// Host and plugin work together whatever their minor versions.
pub const POOL_ABI_MINOR: u16 = 0;

/// A reason that has no number in the host's version of the ABI.
pub const POOL_REASON_OTHER: u32 = 0;
/// Every thread is busy and the queue is full.
pub const POOL_REASON_SATURATED: u32 = 1;
/// The pool is shut down: the task can only be refused or persisted.
pub const POOL_REASON_SHUT_DOWN: u32 = 2;
/// No thread could be started, and none is alive to reach the task.
pub const POOL_REASON_NO_THREAD: u32 = 3;

/// Return an error that carries the task.
pub const POOL_VERDICT_REFUSE: u32 = 0;
/// Drop the task. The submission succeeds.
pub const POOL_VERDICT_DISCARD: u32 = 1;
/// Drop the task that the queue values least, and try again.
pub const POOL_VERDICT_EVICT_AND_RETRY: u32 = 2;
/// Run the task on the submitting thread.
pub const POOL_VERDICT_RUN_ON_CALLER: u32 = 3;
/// Wait in line for room, for at most the reply's `delay_ns`.
pub const POOL_VERDICT_WAIT: u32 = 4;
/// Sleep for the reply's `delay_ns`, then try again.
pub const POOL_VERDICT_RETRY_AFTER: u32 = 5;
/// The plugin has stored the task's payload durably, so drop the task.
pub const POOL_VERDICT_PERSISTED: u32 = 6;
/// No opinion: ask the next policy in the chain.
pub const POOL_VERDICT_DEFER: u32 = 7;

/// From `create`: the policy is ready.
pub const POOL_OK: u32 = 0;
/// From `create` or `decide`: the plugin failed, and has said why through `explain`.
pub const POOL_FAILED: u32 = 0xFFFF_FFFF;

/// As a capacity, no bound. As a time, for ever.
pub const POOL_UNLIMITED: u64 = 0xFFFF_FFFF_FFFF_FFFF;

/// The most severe log level.
pub const POOL_LOG_ERROR: u32 = 1;
/// The log level for hazards.
pub const POOL_LOG_WARN: u32 = 2;
/// The log level for ordinary events.
pub const POOL_LOG_INFO: u32 = 3;
/// The log level for detail.
pub const POOL_LOG_DEBUG: u32 = 4;
/// The most verbose log level.
pub const POOL_LOG_TRACE: u32 = 5;

/// Bytes that are lent for the length of one call. They need not end in a NUL.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PoolSlice {
    /// The first byte. Null means that the value is absent, which differs from empty.
    pub data: *const c_char,
    /// The number of bytes.
    pub len: u64,
}

/// What the host lends to a plugin. It stays valid for ever, and any thread may use it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PoolHost {
    /// The size of this struct as the host knows it.
    pub size: u32,
    /// The host's major version.
    pub abi_major: u16,
    /// The host's minor version.
    pub abi_minor: u16,
    /// Writes to the host's log. The target says who speaks: usually the plugin's name.
    pub log: unsafe extern "C" fn(level: u32, target: PoolSlice, message: PoolSlice),
    /// The most verbose level that the host logs at present, or 0 if it logs nothing.
    pub log_level: extern "C" fn() -> u32,
}

/// Everything a policy is told. Its text is UTF-8.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PoolRejection {
    /// The size of this struct as the host knows it.
    pub size: u32,
    /// A `POOL_REASON_` value. A newer host may send one that the plugin does not know.
    pub reason: u32,
    /// 1 the first time the policy is asked about this submission, then 2, and so on.
    pub attempt: u32,
    /// The task's priority. Higher is more urgent, and the default is 0.
    pub priority: i32,
    /// Nanoseconds since the first attempt.
    pub waited_ns: u64,
    /// Workers.
    pub pool_size: u64,
    /// The most workers the pool may have.
    pub max_size: u64,
    /// Workers that are not idle.
    pub active: u64,
    /// Tasks in the queue.
    pub queued: u64,
    /// The queue's bound, or `POOL_UNLIMITED`.
    pub queue_capacity: u64,
    /// The pool's name.
    pub pool: PoolSlice,
    /// The task's name, if it has one.
    pub task_name: PoolSlice,
    /// Says how to read the payload, if the task has one.
    pub payload_kind: PoolSlice,
    /// Bytes from which the task could be made again, if it has them.
    pub payload: PoolSlice,
}

/// Takes the rest of a plugin's answer. The host owns it, and it is valid for one call.
#[repr(C)]
#[derive(Debug)]
pub struct PoolReply {
    /// The size of this struct as the host knows it.
    pub size: u32,
    /// Zero. Leave it alone.
    pub reserved: u32,
    /// The plugin sets this for `POOL_VERDICT_WAIT` and `POOL_VERDICT_RETRY_AFTER`. It starts at 0.
    pub delay_ns: u64,
    /// The first argument of `explain`.
    pub context: *mut c_void,
    /// Gives a cause for the error's message. The host copies the text, and keeps the last given.
    /// Two threads must not call it at once.
    pub explain: unsafe extern "C" fn(context: *mut c_void, cause: PoolSlice),
}

/// What `pool_plugin_descriptor` returns. It must stay valid, and unchanged, for ever.
///
/// The first four fields are the same in every version, major ones too.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PoolDescriptor {
    /// The size of this struct as the plugin knows it.
    pub size: u32,
    /// `POOL_MAGIC`.
    pub magic: u32,
    /// `POOL_ABI_MAJOR`.
    pub abi_major: u16,
    /// `POOL_ABI_MINOR`.
    pub abi_minor: u16,
    /// Zero.
    pub reserved: u32,
    /// The plugin's name, ended by a NUL.
    pub name: *const c_char,
    /// Makes one policy: stores it in `*state` and returns `POOL_OK`, or returns `POOL_FAILED`.
    /// The settings are UTF-8, and a NUL follows them. Null for a plugin with no settings or state.
    pub create: Option<
        unsafe extern "C" fn(
            host: *const PoolHost,
            settings: PoolSlice,
            state: *mut *mut c_void,
            reply: *mut PoolReply,
        ) -> u32,
    >,
    /// Returns a `POOL_VERDICT_` value or `POOL_FAILED`. It runs on many threads at once.
    pub decide: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            rejection: *const PoolRejection,
            reply: *mut PoolReply,
        ) -> u32,
    >,
    /// Runs once for each policy made, after its last `decide`, on any thread. It may be null.
    pub destroy: Option<unsafe extern "C" fn(state: *mut c_void)>,
}

// SAFETY: a descriptor never changes, and it points only to code and to text that never changes.
unsafe impl Sync for PoolDescriptor {}
