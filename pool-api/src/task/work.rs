//! The kinds of code that a cell can hold.

use super::inline::InlineFn;
use super::{Header, Outcome};

/// Code that is run until it gives an output.
pub(super) trait Work: Send + Sized + 'static {
    type Output: Send + 'static;

    /// Whether [`run`](Self::run) can return [`Step::Again`].
    const PERIODIC: bool = false;

    fn run(self, header: &Header) -> (Step<Self>, Outcome);
}

pub(super) enum Step<W: Work> {
    Done(W::Output),
    /// Run this at the header's new due time.
    Again(W),
}

/// A closure whose value goes to a handle.
pub(super) struct Call<F>(pub(super) F);

impl<F, T> Work for Call<F>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    type Output = T;

    #[inline]
    fn run(self, _: &Header) -> (Step<Self>, Outcome) {
        (Step::Done(self.0()), Outcome::Completed)
    }
}

/// A closure without a handle, moved into a cell to make room for a name or a delay.
impl Work for InlineFn {
    type Output = ();

    fn run(mut self, _: &Header) -> (Step<Self>, Outcome) {
        (Step::Done(()), Outcome::returned(self.call()))
    }
}
