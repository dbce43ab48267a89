//! Many tasks as one piece of work, on real pools and on executors that misbehave.

mod completion;
mod everywhere;
mod invoke;
mod map;
mod misbehaviour;
mod scope;
mod scope_combinations;
mod support;
