//! Built plugins depend on these offsets. Add to them; never change one.

#![cfg(target_pointer_width = "64")]

use std::mem::offset_of;

use pool_plugin_sdk::abi::*;

/// The last field ends the struct. Were there padding after it, a field added there would not
/// change the size, and the other side could not tell that it exists.
macro_rules! assert_layout {
    ($type:ty, $size:literal: $($field:ident $offset:literal),*) => {
        $(assert_eq!(offset_of!($type, $field), $offset, stringify!($field));)*
        assert_eq!(size_of::<$type>(), $size, stringify!($type));
    };
}

#[test]
fn fields_stay_where_they_were_published() {
    assert_layout!(PoolSlice, 16: data 0, len 8);
    assert_layout!(PoolHost, 24: size 0, abi_major 4, abi_minor 6, log 8, log_level 16);
    assert_layout!(PoolReply, 32: size 0, reserved 4, delay_ns 8, context 16, explain 24);
    assert_layout!(PoolDescriptor, 48:
        size 0, magic 4, abi_major 8, abi_minor 10, reserved 12,
        name 16, create 24, decide 32, destroy 40);
    assert_layout!(PoolRejection, 128:
        size 0, reason 4, attempt 8, priority 12, waited_ns 16,
        pool_size 24, max_size 32, active 40, queued 48, queue_capacity 56,
        pool 64, task_name 80, payload_kind 96, payload 112);
}
