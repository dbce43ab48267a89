//! Queues with one fault each, which the kit must catch.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pool_api::{Abilities, PushError, Queue};
use pool_queue_conformance::{Item, Kit, Order, checks};
use pool_queue_linked::LinkedQueue;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    OneTooMany,
    IgnoresSlack,
    NeverCloses,
    ExtractLosesAnItem,
    ExtractReverses,
    SweepLosesAnItem,
    SweepSparesTheFirst,
    PopsNewest,
    ClaimsToDelay,
}

struct Faulty(LinkedQueue<Item>, Fault);

impl Queue<Item> for Faulty {
    fn push_with_slack(&self, item: Item, slack: usize) -> Result<(), PushError<Item>> {
        let slack = match self.1 {
            Fault::OneTooMany => slack.saturating_add(1),
            Fault::IgnoresSlack => 0,
            _ => slack,
        };
        self.0.push_with_slack(item, slack)
    }

    fn pop(&self) -> Option<Item> {
        if self.1 != Fault::PopsNewest {
            return self.0.pop();
        }
        let mut ahead = 0..self.len().checked_sub(1)?;
        self.0.extract(&mut |_| ahead.next().is_none()).pop()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn capacity(&self) -> Option<usize> {
        self.0.capacity()
    }

    fn close(&self) {
        if self.1 != Fault::NeverCloses {
            self.0.close();
        }
    }

    fn reopen(&self) {
        self.0.reopen();
    }

    fn extract(&self, select: &mut dyn FnMut(&Item) -> bool) -> Vec<Item> {
        let mut items = self.0.extract(select);
        match self.1 {
            Fault::ExtractLosesAnItem => drop(items.pop()),
            Fault::ExtractReverses => items.reverse(),
            _ => {}
        }
        items
    }

    /// In reverse order, which is allowed.
    fn sweep(&self, select: &mut dyn FnMut(&Item) -> bool, sink: &mut dyn FnMut(Item)) {
        let lost = usize::from(self.1 == Fault::SweepLosesAnItem);
        let mut spare = self.1 == Fault::SweepSparesTheFirst;
        let picked = self
            .0
            .extract(&mut |item| !mem::take(&mut spare) && select(item));
        picked.into_iter().rev().skip(lost).for_each(sink);
    }

    fn abilities(&self) -> Abilities {
        match self.1 {
            Fault::ClaimsToDelay => Abilities::DELAYS,
            _ => Abilities::NONE,
        }
    }
}

#[test]
fn each_fault_fails_a_check_that_the_sound_queue_passes() {
    type Check = fn(&Kit);
    let cases: [(Fault, Check); _] = [
        (Fault::OneTooMany, checks::a_full_queue_hands_the_item_back),
        (Fault::OneTooMany, checks::racing_pushes_keep_to_the_bound),
        (Fault::IgnoresSlack, checks::slack_makes_room),
        (
            Fault::NeverCloses,
            checks::a_closed_queue_refuses_and_can_be_drained,
        ),
        (Fault::NeverCloses, checks::closing_is_atomic_with_pushing),
        (
            Fault::ExtractLosesAnItem,
            checks::only_dropping_the_queue_drops_an_item,
        ),
        (
            Fault::ExtractLosesAnItem,
            checks::each_item_leaves_exactly_once,
        ),
        (
            Fault::ExtractLosesAnItem,
            checks::a_finished_push_is_visible,
        ),
        (
            Fault::ExtractReverses,
            checks::random_scripts_agree_with_a_model,
        ),
        (
            Fault::SweepLosesAnItem,
            checks::a_sweep_passes_on_what_it_picks_and_keeps_the_rest,
        ),
        (
            Fault::SweepLosesAnItem,
            checks::each_item_leaves_exactly_once,
        ),
        (
            Fault::SweepSparesTheFirst,
            checks::random_scripts_agree_with_a_model,
        ),
        (Fault::PopsNewest, checks::one_threads_items_stay_in_order),
        (
            Fault::ClaimsToDelay,
            checks::an_item_is_held_back_only_by_a_queue_that_delays,
        ),
    ];
    for (fault, check) in cases {
        let passes = |fault| {
            let make = move |capacity| Faulty(LinkedQueue::bounded(capacity).unwrap(), fault);
            catch_unwind(AssertUnwindSafe(|| Kit::new(Order::Fifo, make).run(check))).is_ok()
        };
        assert_eq!(
            (passes(Fault::None), passes(fault)),
            (true, false),
            "{fault:?}"
        );
    }
}
