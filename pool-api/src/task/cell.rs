//! The one allocation that a task and its handle share: closure, state and output.
//!
//! The stage is reached without a lock. These invariants make that sound:
//!
//! 1. **While the task is waiting,** nobody touches the stage.
//! 2. **While it is claimed,** only the holder of the [`Claim`] does. A `Claim` is made only from a
//!    step of the state word that wins the task, and ends with a step that gives it up.
//! 3. **Once it is done,** only one party does: the [`Receiver`], of which there is one, or the
//!    settling `Claim` if the receiver had detached before. The state word orders the two steps,
//!    so exactly one of them sees the other's.
//!
//! Every step is `AcqRel`, so each owner sees the writes of the one before.

use std::mem;
use std::sync::Arc;

use super::state::Cancel;
use super::work::{Step, Work};
use super::{Header, Notes, Outcome};
use crate::host::HostId;
use crate::sync::UnsafeCell;
use crate::unwind::{self, contain};
use crate::{JoinError, Panic};

pub(super) struct Cell<S: ?Sized> {
    pub(super) header: Header,
    slot: S,
}

/// A cell seen without its types.
pub(super) type Shared = Arc<Cell<dyn Runnable>>;

enum Stage<W: Work> {
    Ready(W),
    Done(Result<W::Output, JoinError>),
    Empty,
}

struct Slot<W: Work>(UnsafeCell<Stage<W>>);

// SAFETY: by invariants 1 to 3 one thread at a time reaches the stage, whose contents are `Send`.
unsafe impl<W: Work> Sync for Slot<W> {}

impl<W: Work> Slot<W> {
    /// # Safety
    /// The caller owns the stage, by invariant 2 or 3. So it is for all the methods below.
    #[inline]
    unsafe fn replace(&self, stage: Stage<W>) -> Stage<W> {
        // SAFETY: the caller owns the stage, and no user code runs during the access.
        self.0.with_mut(|old| unsafe { old.replace(stage) })
    }
}

/// The methods are unsafe for the reason that [`Slot::replace`] is. None of them unwinds.
pub(super) trait Runnable: Send + Sync {
    /// Runs the work if it is there. Returns how that went, and whether it wants another run.
    unsafe fn run(&self, header: &Header) -> (Outcome, bool);

    /// Drops the work and leaves `error` as the output.
    unsafe fn abandon(&self, error: JoinError);

    /// Drops an output that nobody will take.
    unsafe fn discard_output(&self, header: &Header);
}

trait Yields<T>: Runnable {
    unsafe fn take_output(&self) -> Result<T, JoinError>;
}

impl<W: Work> Runnable for Slot<W> {
    unsafe fn run(&self, header: &Header) -> (Outcome, bool) {
        // SAFETY: the caller owns the stage.
        let Stage::Ready(work) = (unsafe { self.replace(Stage::Empty) }) else {
            unreachable!("a claim runs only unfinished work");
        };
        let (stage, outcome) = match unwind::catch(|| work.run(header)) {
            Ok((Step::Done(output), outcome)) => (Stage::Done(Ok(output)), outcome),
            Ok((Step::Again(work), outcome)) => (Stage::Ready(work), outcome),
            Err(payload) => {
                let panic = Panic::new(payload);
                let outcome = Outcome::Panicked(panic.message().into());
                (Stage::Done(Err(JoinError::Panicked(panic))), outcome)
            }
        };
        let again = matches!(stage, Stage::Ready(_));
        // SAFETY: the caller owns the stage. What it replaces is `Empty`.
        mem::forget(unsafe { self.replace(stage) });
        (outcome, again)
    }

    unsafe fn abandon(&self, error: JoinError) {
        // SAFETY: the caller owns the stage.
        let work = unsafe { self.replace(Stage::Done(Err(error))) };
        contain("a task's destructor", || drop(work));
    }

    unsafe fn discard_output(&self, header: &Header) {
        // SAFETY: the caller owns the stage.
        let stage = unsafe { self.replace(Stage::Empty) };
        // A periodic task's panic is logged when it happens.
        if let (Stage::Done(Err(JoinError::Panicked(panic))), false) = (&stage, W::PERIODIC) {
            let notes = header.notes();
            Outcome::Panicked(panic.message().into()).log(Notes::info_of(notes.as_deref()));
        }
        contain("the destructor of a task's result", || drop(stage));
    }
}

impl<W: Work> Yields<W::Output> for Slot<W> {
    unsafe fn take_output(&self) -> Result<W::Output, JoinError> {
        // SAFETY: the caller owns the stage.
        match unsafe { self.replace(Stage::Empty) } {
            Stage::Done(output) => output,
            _ => unreachable!("a task that is done has an output"),
        }
    }
}

/// Makes a waiting task, and the only receiver of its output.
#[inline]
pub(super) fn new<W: Work>(work: W) -> (Shared, Receiver<W::Output>) {
    let cell = Arc::new(Cell {
        header: Header::new(W::PERIODIC),
        slot: Slot(UnsafeCell::new(Stage::Ready(work))),
    });
    (cell.clone(), Receiver(Some(cell)))
}

/// The right to run or abandon a task. Dropping it settles the task: as cancelled, unless it has an
/// output by then.
pub(super) struct Claim {
    cell: Shared,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// The stage holds work.
    Unfinished,
    /// The stage holds the output.
    Finished,
    /// The stage holds `Err(Cancelled)`.
    Cancelled,
    /// The claim has been given up.
    Released,
}

impl Claim {
    /// Wins the task, if it is waiting.
    #[inline]
    pub(super) fn take(cell: Shared) -> Option<Self> {
        cell.header.state.claim().then(|| Self::won(cell))
    }

    #[inline]
    fn won(cell: Shared) -> Self {
        Self {
            cell,
            progress: Progress::Unfinished,
        }
    }

    #[inline]
    pub(super) fn cell(&self) -> &Shared {
        &self.cell
    }

    #[inline]
    pub(super) fn is_unfinished(&self) -> bool {
        self.progress == Progress::Unfinished
    }

    /// Runs the work inside `around`, which is lent the header meanwhile.
    #[inline]
    pub(super) fn run(
        &mut self,
        around: impl FnOnce(&Header, &mut dyn FnMut() -> Outcome) -> Outcome,
    ) -> Outcome {
        around(&self.cell.header, &mut || {
            assert!(self.progress == Progress::Unfinished, "a task ran twice");
            // SAFETY: invariant 2.
            let (outcome, again) = unsafe { self.cell.slot.run(&self.cell.header) };
            if !again {
                self.progress = Progress::Finished;
            }
            outcome
        })
    }

    /// Drops unfinished work, and makes `error` the output.
    pub(super) fn abandon(&mut self, error: JoinError) {
        if self.is_unfinished() {
            self.progress = match error {
                JoinError::Cancelled => Progress::Cancelled,
                _ => Progress::Finished,
            };
            // SAFETY: invariant 2.
            unsafe { self.cell.slot.abandon(error) };
        }
    }

    /// Lets unfinished work wait again, unless its handle has interrupted it.
    pub(super) fn unclaim(&mut self) -> Option<Shared> {
        (self.is_unfinished() && self.cell.header.state.unclaim()).then(|| {
            self.progress = Progress::Released;
            self.cell.clone()
        })
    }
}

impl Drop for Claim {
    #[inline]
    fn drop(&mut self) {
        match self.progress {
            Progress::Released => return,
            Progress::Unfinished => self.abandon(JoinError::Cancelled),
            Progress::Finished | Progress::Cancelled => {}
        }
        let Cell { header, slot } = &*self.cell;
        let before = header.state.settle(self.progress == Progress::Cancelled);
        if before.is_detached() {
            // SAFETY: invariant 3: the receiver left before the task was done.
            unsafe { slot.discard_output(header) };
        } else if before.is_watched() {
            header.wake();
        }
    }
}

/// The right to a task's output. It is empty once the output has been taken.
pub(crate) struct Receiver<T>(Option<Arc<Cell<dyn Yields<T>>>>);

/// What a request to cancel achieved.
pub(super) enum Cancelling {
    Claimed(Claim, Option<HostId>),
    Interrupted,
    TooLate,
}

impl<T> Receiver<T> {
    /// The header, until the output is taken.
    #[inline]
    pub(super) fn header(&self) -> Option<&Header> {
        self.0.as_ref().map(|cell| &cell.header)
    }

    #[inline]
    pub(super) fn share(&self) -> Option<Shared> {
        self.0.clone().map(|cell| cell as Shared)
    }

    /// Takes the output if the task is done.
    #[inline]
    pub(crate) fn try_take(&mut self) -> Option<Result<T, JoinError>> {
        let cell = self.0.take_if(|cell| cell.header.state.load().is_done())?;
        // SAFETY: invariant 3: the task is done, and this receiver has not detached.
        Some(unsafe { cell.slot.take_output() })
    }

    pub(super) fn request_cancel(&self, interrupt: bool) -> Cancelling {
        let Some(cell) = &self.0 else {
            return Cancelling::TooLate;
        };
        match cell.header.state.cancel(interrupt) {
            Cancel::Claimed(host) => Cancelling::Claimed(Claim::won(cell.clone() as Shared), host),
            Cancel::Interrupted(before) => {
                if before.is_watched() {
                    cell.header.wake();
                }
                Cancelling::Interrupted
            }
            Cancel::TooLate => Cancelling::TooLate,
        }
    }
}

impl<T> Drop for Receiver<T> {
    #[inline]
    fn drop(&mut self) {
        let Some(cell) = &self.0 else { return };
        let before = cell.header.state.detach();
        if before.is_done() {
            // SAFETY: invariant 3: the task was done before this receiver detached.
            unsafe { cell.slot.discard_output(&cell.header) };
        }
        if before.is_watched() {
            cell.header.forget_awaiter();
        }
    }
}
