#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod hashing;
pub mod observing;
pub mod serving;
