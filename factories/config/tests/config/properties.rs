//! What holds for any file.

use std::fmt::Write;
use std::time::Duration;

use pool_api::ExecutorService;
use pool_config::{Pools, Settings};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

/// A pool, as a model that knows nothing of the parser.
#[derive(Clone, Debug)]
struct Model {
    name: String,
    core: usize,
    max: usize,
    queue: &'static str,
    capacity: usize,
    policy: &'static str,
    run_limit: (u32, (&'static str, Duration)),
}

prop_compose! {
    fn model()(
        name in "\\PC{1,12}",
        (a, b) in (0..=Settings::MAX_THREADS, 1..=Settings::MAX_THREADS),
        queue in select(&["linked", "priority", "work-stealing"][..]),
        capacity in 1..=Settings::MAX_QUEUE_CAPACITY,
        policy in select(&["abort", "caller-runs", "discard", "discard-oldest", "wait"][..]),
        amount in 1..1000_u32,
        unit in select(vec![
            ("ms", Duration::from_millis(1)),
            ("s", Duration::from_secs(1)),
            (" min", Duration::from_secs(60)),
            (" hours", Duration::from_secs(3600)),
        ]),
    ) -> Model {
        let (core, max) = (a.min(b), a.max(b));
        Model { name, core, max, queue, capacity, policy, run_limit: (amount, unit) }
    }
}

fn models() -> impl Strategy<Value = Vec<Model>> {
    prop::collection::vec(model(), 1..4).prop_map(|mut models| {
        for (number, model) in models.iter_mut().enumerate() {
            model.name += &number.to_string();
        }
        models
    })
}

/// Writes a file, and lets the bits of `style` choose among spellings and orders. 0 is plain.
fn write(models: &[Model], mut style: u64) -> String {
    let mut choose = |options: u64| {
        style = style.rotate_right(3);
        (style % options) as usize
    };
    let mut text = ["", "\u{feff}"][choose(2)].to_owned();
    let end = ["\n", "\r\n", " # note\n\n"][choose(3)];
    for model in models {
        let mut spell = |word: &str| {
            let word = word.replace(['-', '_'], ["_", "-", ""][choose(3)]);
            [word.clone(), word.to_uppercase()][choose(2)].clone()
        };
        let (core, max, (amount, (unit, _))) = (model.core, model.max, model.run_limit);
        let mut lines = [
            format!("{} = {{ core = {core}, max = {max} }}", spell("threads")),
            format!("{} = '{}'", spell("queue"), spell(model.queue)),
            format!("{} = {}", spell("queue_capacity"), model.capacity),
            format!("{} = '{}'", spell("policy"), spell(model.policy)),
            format!("{} = '{amount}{}'", spell("run_limit"), spell(unit)),
        ];
        lines.rotate_left(choose(5));
        let name = model.name.replace('\\', r"\\").replace('"', "\\\"");
        write!(text, "[pools.\"{name}\"]{end}{}{end}", lines.join(end)).unwrap();
    }
    text
}

/// Any TOML value, leaning to those near an edge.
fn value() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(|n| n.to_string()),
        "-?[0-9]{1,25}|true|nan|-inf|1e999|0x7fffffffffffffff|1979-05-27|07:32:00",
        "'( ?[0-9]{1,21}(\\.[0-9]{1,21})? ?(ns|µs|ms|s|m|M|h|y|KiB|GB|EiB)?){1,3}'",
        "'(off|unbounded|log|wait|array|delay|\\PC{0,6})'",
    ];
    leaf.prop_recursive(3, 8, 3, |inner| {
        let key = "core|max|wait|log|plugin|settings";
        let pair = (key, inner.clone()).prop_map(|(key, value)| format!("{key} = {value}"));
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(|all| format!("[{}]", all.join(", "))),
            prop::collection::vec(pair, 0..3).prop_map(|all| format!("{{ {} }}", all.join(", "))),
        ]
    })
}

const KEYS: &str = "growth|keep_alive|core_timeout|queue|queue_capacity|policy|queue_deadline|\
                    run_limit|stuck_after|stack_size|daemon|sequential|threads";

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_file_in_any_spelling_gives_the_pools_it_describes(models in models(), style: u64) {
        let file = File::new(write(&models, style));
        let pools = Pools::load(&file.path)?;
        let meant = pools.check(&file.path)?.to_string();
        prop_assert_eq!(&meant, &meaning(write(&models, 0))?);
        prop_assert_eq!(&meant, &meaning(&meant)?);
        for (model, table) in models.iter().zip(meant.split("\n\n")) {
            let stats = pools.get(&model.name)?.stats();
            prop_assert_eq!(&stats.name, &model.name);
            prop_assert_eq!((stats.core_size, stats.max_size), (model.core, model.max));
            prop_assert_eq!(stats.queue_capacity, Some(model.capacity));
            let (amount, (_, unit)) = model.run_limit;
            let lines = [
                format!("queue = \"{}\"", model.queue),
                format!("policy = [\"{}\"]", model.policy),
                format!("run_limit = \"{}\"", humantime::format_duration(unit * amount)),
            ];
            prop_assert!(lines.iter().all(|line| table.contains(line)), "{}", table);
        }
    }

    #[test]
    fn any_value_is_either_understood_or_blamed_on_its_line(key in KEYS, value in value()) {
        let threads = if key == "threads" { "" } else { "threads = 1" };
        match meaning(format!("[pools.web]\n{threads}\n{key} = {value}\n")) {
            Ok(meant) => prop_assert_eq!(&meaning(&meant)?, &meant),
            Err(error) if value == "'array'" && key == "queue" => {
                prop_assert_eq!(error.line(), Some(1), "{}", error);
            }
            Err(error) => prop_assert_eq!(error.line(), Some(3), "{}", error),
        }
    }

    #[test]
    fn a_damaged_file_is_applied_whole_or_not_at_all(
        models in models(),
        (at, length, junk) in (any::<Index>(), 0..200_usize, prop::collection::vec(any::<u8>(), 0..3)),
    ) {
        let small = |model: &Model| Model { core: 1, max: 1, capacity: 1, ..model.clone() };
        let file = File::new(write(&Vec::from_iter(models.iter().map(small)), 0));
        let pools = Pools::load(&file.path)?;
        let sizes = |pools: &Pools| {
            let all = pools.names().into_iter().map(|name| pools.get(&name).unwrap().stats());
            Vec::from_iter(all.map(|s| (s.core_size, s.max_size, s.queue_capacity)))
        };
        let before = sizes(&pools);

        let mut bytes = write(&models, 0).into_bytes();
        let start = at.index(bytes.len());
        bytes.splice(start..bytes.len().min(start + length * length / 200), junk);
        std::fs::write(&file.path, &bytes)?;
        match pools.reload() {
            Ok(_) => prop_assert_eq!(sizes(&pools), sizes(&Pools::load(&file.path)?)),
            Err(error) => {
                prop_assert_eq!(sizes(&pools), before);
                let lines = bytes.split(|&byte| byte == b'\n').count();
                prop_assert!(error.line().is_none_or(|line| (1..=lines).contains(&line)));
            }
        }
    }
}
