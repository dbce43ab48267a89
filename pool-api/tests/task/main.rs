//! Tasks, handles and interrupts with no pool: the test plays the executor.

mod combinations;
mod destructors;
mod handles;
mod helping;
mod inline;
mod interrupts;
mod packing;
mod support;
mod wakers;
