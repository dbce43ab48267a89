//! Tests of the kit itself, and of what it cannot see from inside a library: allocations.

mod faults;
mod memory;
