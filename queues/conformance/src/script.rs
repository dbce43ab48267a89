//! Random scripts, played on a queue and on the model.

use std::thread;

use pool_api::{Lane, Moment, Queue};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use proptest::{collection, option, sample};

use crate::item::swept;
use crate::model::{Facts, Model, PRESENT};
use crate::{Item, Kit};

const SCRIPTS: u32 = 96;
const LONGEST_SCRIPT: usize = 40;
const LANES: usize = 2;

/// Random scripts of every operation get the answers that a sorted list would give.
pub fn random_scripts_agree_with_a_model(kit: &Kit) {
    thread::sleep(PRESENT.remaining());
    let mut runner = TestRunner::new(Config {
        cases: SCRIPTS,
        rng_seed: RngSeed::Fixed(kit.seed),
        failure_persistence: None,
        ..Config::default()
    });
    let scripts = (capacities(), collection::vec(steps(), 0..LONGEST_SCRIPT));
    let outcome = runner.run(&scripts, |(capacity, script)| {
        let queue = kit.queue(capacity);
        let mut player = Player {
            queue: &*queue,
            lanes: (0..LANES).map(|_| queue.lane()).collect(),
            model: Model::new(kit, &*queue),
            made: 0,
        };
        for step in script.into_iter().chain([
            Step::Pop {
                count: 500,
                lane: None,
            },
            Step::Drain,
        ]) {
            player.play(step);
            player.model.compare(&*queue);
        }
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("with seed {}, as (capacity, script): {failure}", kit.seed);
    }
}

/// A step names a lane by its number. A queue without lanes stands in for them.
#[derive(Clone, Copy, Debug)]
enum Step {
    Push {
        count: usize,
        keys: Keys,
        slack: usize,
        lane: Option<usize>,
    },
    Pop {
        count: usize,
        lane: Option<usize>,
    },
    PopIfEven {
        lane: usize,
    },
    ReplaceLane {
        lane: usize,
    },
    Extract(Choice),
    Sweep(Choice),
    Evict {
        count: usize,
        urgency: i32,
    },
    SetCapacity(Option<usize>),
    Drain,
    Close,
    Reopen,
}

/// The ids that are multiples of `every`, or all the others.
#[derive(Clone, Copy, Debug)]
struct Choice {
    every: usize,
    others: bool,
}

impl Choice {
    fn picks(self, id: usize) -> bool {
        id.is_multiple_of(self.every) != self.others
    }
}

/// How a run of items gets its urgencies and due times.
#[derive(Clone, Copy, Debug)]
enum Keys {
    /// Urgency 0 and no due time.
    Unset,
    /// Scattered over this many values round 0.
    Levels(i32),
    Scattered,
    Stepping {
        from: i32,
        by: i32,
    },
    Extremes,
}

impl Keys {
    fn item(self, id: usize) -> Item {
        let hash = ((id as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as i32;
        let key = match self {
            Self::Unset => return Item::new(id),
            Self::Levels(levels) => hash.rem_euclid(levels) - levels / 2,
            Self::Scattered => hash,
            Self::Stepping { from, by } => from + by * id as i32,
            Self::Extremes => [i32::MIN, -1, 0, i32::MAX][hash.rem_euclid(4) as usize],
        };
        // Negative keys are not due, and `i32::MIN` never will be.
        let nanos = match u64::try_from(key) {
            Ok(past) => past % PRESENT.as_nanos(),
            Err(_) => u64::MAX - u64::from(key.abs_diff(i32::MIN)),
        };
        Item::new(id)
            .with_urgency(key)
            .due_at(Moment::from_nanos(nanos))
    }
}

fn capacities() -> impl Strategy<Value = usize> {
    sample::select(&[1, 2, 5, 16, 70, 300, 2000, 2000][..])
}

fn steps() -> impl Strategy<Value = Step> {
    let count = || prop_oneof![1..4_usize, 1..200_usize];
    let lane = || option::of(0..LANES);
    let keys = prop_oneof![
        Just(Keys::Unset),
        (1..12).prop_map(Keys::Levels),
        Just(Keys::Scattered),
        (-999..999, -2..=2).prop_map(|(from, by)| Keys::Stepping { from, by }),
        Just(Keys::Extremes),
    ];
    let choice =
        || (1..80_usize, any::<bool>()).prop_map(|(every, others)| Choice { every, others });
    let slack = prop_oneof![3 => Just(0), 1 => 1..4_usize, 1 => 1..300_usize];
    prop_oneof![
        16 => (count(), keys, slack, lane())
            .prop_map(|(count, keys, slack, lane)| Step::Push { count, keys, slack, lane }),
        8 => (count(), lane()).prop_map(|(count, lane)| Step::Pop { count, lane }),
        2 => (0..LANES).prop_map(|lane| Step::PopIfEven { lane }),
        1 => (0..LANES).prop_map(|lane| Step::ReplaceLane { lane }),
        3 => choice().prop_map(Step::Extract),
        3 => choice().prop_map(Step::Sweep),
        3 => (count(), prop_oneof![-5..5, any::<i32>()])
            .prop_map(|(count, urgency)| Step::Evict { count, urgency }),
        1 => option::of(capacities()).prop_map(Step::SetCapacity),
        1 => Just(Step::Drain),
        1 => Just(Step::Close),
        4 => Just(Step::Reopen),
    ]
}

struct Player<'a> {
    queue: &'a dyn Queue<Item>,
    lanes: Vec<Option<Box<dyn Lane<Item>>>>,
    model: Model<'a>,
    made: usize,
}

impl Player<'_> {
    fn play(&mut self, step: Step) {
        let Self {
            queue,
            lanes,
            model,
            made,
        } = self;
        let find = |lane: Option<usize>| lanes[lane?].as_deref();
        match step {
            Step::Push {
                count,
                keys,
                slack,
                lane,
            } => {
                for item in (*made..*made + count).map(|id| keys.item(id)) {
                    let facts = Facts::of(&item);
                    match find(lane) {
                        Some(lane) => model.push(facts, None, lane.push(item)),
                        None => model.push(facts, Some(slack), queue.push_with_slack(item, slack)),
                    }
                }
                *made += count;
            }
            Step::Pop { count, lane } => {
                for _ in 0..count {
                    model.pop(find(lane).map_or_else(|| queue.pop(), Lane::pop));
                }
            }
            Step::PopIfEven { lane } => {
                let even = |item: &Item| item.id.is_multiple_of(2);
                if let Some(item) = find(Some(lane)).and_then(|lane| lane.pop_if(&even)) {
                    assert!(even(&item), "`pop_if` gave the unwanted {item:?}");
                    model.remove(&item);
                }
            }
            Step::ReplaceLane { lane } => {
                lanes[lane] = None;
                lanes[lane] = queue.lane();
            }
            Step::Extract(choice) => {
                let answer = queue.extract(&mut |item| choice.picks(item.id));
                model.extract(|id| choice.picks(id), answer);
            }
            Step::Sweep(choice) => {
                let picks = |id| choice.picks(id);
                model.sweep(picks, swept(*queue, picks));
            }
            Step::Evict { count, urgency } => {
                let newcomer = Item::new(*made).with_urgency(urgency);
                for _ in 0..count {
                    model.evict(&newcomer, queue.evict(&newcomer));
                }
            }
            Step::SetCapacity(capacity) => {
                model.set_capacity(capacity, queue.set_capacity(capacity))
            }
            Step::Drain => model.extract(|_| true, queue.drain()),
            Step::Close => {
                queue.close();
                model.closed = true;
            }
            Step::Reopen => {
                queue.reopen();
                model.closed = false;
            }
        }
    }
}
