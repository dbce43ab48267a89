#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod concurrent;
mod item;
mod kit;
mod model;
mod script;
mod sequential;

pub use item::Item;
pub use kit::{Kit, Order};

/// Every check, as a function of the [`Kit`]. [`conformance!`] makes a test of each.
pub mod checks {
    pub use crate::concurrent::*;
    pub use crate::script::random_scripts_agree_with_a_model;
    pub use crate::sequential::*;
}

/// Makes a module `$name` with a `#[test]` for each of the [`checks`], run on the [`Kit`] `$kit`.
#[macro_export]
macro_rules! conformance {
    ($name:ident, $kit:expr $(,)?) => {
        $crate::conformance! { @tests $name, $kit,
            a_full_queue_hands_the_item_back
            slack_makes_room
            a_closed_queue_refuses_and_can_be_drained
            only_dropping_the_queue_drops_an_item
            a_sweep_passes_on_what_it_picks_and_keeps_the_rest
            a_refused_capacity_changes_nothing
            an_item_is_held_back_only_by_a_queue_that_delays
            a_lane_shares_its_items_with_the_queue
            random_scripts_agree_with_a_model
            each_item_leaves_exactly_once
            one_threads_items_stay_in_order
            closing_is_atomic_with_pushing
            a_finished_push_is_visible
            racing_pushes_keep_to_the_bound
        }
    };
    (@tests $name:ident, $kit:expr, $($check:ident)*) => {
        #[cfg(test)]
        mod $name {
            #[allow(unused_imports)]
            use super::*;
            $(
                #[test]
                fn $check() {
                    $kit.run($crate::checks::$check);
                }
            )*
        }
    };
}
