//! One policy after another.

use pool_api::{Rejection, RejectionPolicy, Verdict};

/// Chaining, for every policy.
pub trait PolicyExt: RejectionPolicy + Sized {
    /// Asks `next` whenever this policy answers [`Verdict::Defer`].
    fn then<P: RejectionPolicy>(self, next: P) -> Chain<Self, P> {
        Chain(self, next)
    }
}

impl<P: RejectionPolicy> PolicyExt for P {}

/// Two policies, of which the second decides what the first defers. See [`PolicyExt::then`].
#[derive(Clone, Copy, Debug)]
pub struct Chain<A, B>(A, B);

impl<A: RejectionPolicy, B: RejectionPolicy> RejectionPolicy for Chain<A, B> {
    fn decide(&self, rejection: &Rejection<'_>) -> Verdict {
        match self.0.decide(rejection) {
            Verdict::Defer => self.1.decide(rejection),
            verdict => verdict,
        }
    }
}
