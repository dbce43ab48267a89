//! From the text of a file to checked values. Nothing here makes a pool.

mod policy;
mod pool;
pub(crate) mod source;
mod table;
mod values;
mod words;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(crate) use self::policy::{Standard, Step};
pub(crate) use self::pool::{Declaration, PoolSettings};
use self::source::Lines;
use self::table::Entry;
pub(crate) use self::values::{GrowthKind, QueueKind};
pub(crate) use self::words::{one_of, same_word};
use crate::ErrorKind;
use crate::error::Problem;

/// What a valid settings file says.
///
/// It displays as a settings file of the same meaning, with every default written out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub(crate) pools: Vec<Declaration>,
}

impl Settings {
    /// The largest file, in bytes: 1 MiB.
    pub const MAX_FILE_SIZE: u64 = 1 << 20;
    /// The most pools in a file.
    pub const MAX_POOLS: usize = 256;
    /// The longest name of a pool, in characters.
    pub const MAX_NAME_LENGTH: usize = 100;
    /// The most threads in a pool.
    pub const MAX_THREADS: usize = 32_768;
    /// The highest bound of a queue.
    pub const MAX_QUEUE_CAPACITY: usize = 1 << 30;
    /// The highest bound of an array queue, which is allocated whole.
    pub const MAX_ARRAY_CAPACITY: usize = 1 << 22;
    /// The most policies in a list.
    pub const MAX_POLICY_STEPS: usize = 16;
    /// The smallest stack, in bytes: 64 KiB.
    pub const MIN_STACK_SIZE: usize = 64 << 10;
    /// The largest stack, in bytes: 1 GiB.
    pub const MAX_STACK_SIZE: usize = 1 << 30;
    /// The longest duration: 3,650 days.
    pub const MAX_DURATION: Duration = Duration::from_secs(3_650 * 86_400);

    /// The names of the pools, in the order of the file.
    pub fn pool_names(&self) -> impl Iterator<Item = &str> {
        self.pools.iter().map(|pool| pool.name.as_str())
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Problem> {
        Self::parse(&source::read(path)?)
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let lines = Lines::of(text.as_bytes());
        let root = DeTable::parse(text).map_err(|error| syntax_problem(&error, text, &lines))?;
        let root = Spanned::new(root.span(), DeValue::Table(root.into_inner()));
        let root = Entry::new("", root, &lines).as_table();
        let mut root = root.expect("a document is a table");

        // `[pools.a]` and `[Pools.b]` are two tables to TOML, and one here.
        let mut entries = Vec::new();
        for section in root.entries("pools") {
            let not_a_table = || section.problem("expected tables such as [pools.NAME]");
            entries.extend(section.as_table().ok_or_else(not_a_table)?.entries);
        }
        root.finish()?;
        entries.sort_by_key(|entry| entry.line);
        if entries.is_empty() {
            let message = "the file declares no pool; start one with [pools.NAME]";
            return Err(Problem::new(ErrorKind::Invalid, message));
        }

        let mut settings = Self { pools: Vec::new() };
        for entry in &entries {
            let named = settings.check_name(&entry.key);
            named.map_err(|message| Problem::invalid(entry.line, message))?;
            let pool = Declaration::read(entry).map_err(|problem| problem.in_pool(&entry.key))?;
            settings.pools.push(pool);
        }
        Ok(settings)
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Declaration> {
        let key = pool_key(name);
        self.pools.iter().find(|pool| pool_key(&pool.name) == key)
    }

    fn check_name(&self, name: &str) -> Result<(), String> {
        let (longest, most) = (Self::MAX_NAME_LENGTH, Self::MAX_POOLS);
        if !(1..=longest).contains(&name.chars().count()) || name.contains(char::is_control) {
            Err(format!(
                "a pool's name has 1 to {longest} printable characters"
            ))
        } else if let Some(Declaration { line, .. }) = self.find(name) {
            Err(format!(
                "pool {name:?} is already declared on line {line}; names ignore case"
            ))
        } else if self.pools.len() == most {
            Err(format!("a file may declare up to {most} pools"))
        } else {
            Ok(())
        }
    }
}

/// The same for all spellings of a pool's name.
pub(crate) fn pool_key(name: &str) -> String {
    name.to_lowercase()
}

fn syntax_problem(error: &toml::de::Error, text: &str, lines: &Lines) -> Problem {
    let message = format!("not valid TOML: {}", error.message());
    let Some(span) = error.span() else {
        return Problem::new(ErrorKind::Invalid, message);
    };
    let culprit = text.get(span.start..).and_then(|rest| rest.chars().next());
    let hint = match culprit.filter(|c| !c.is_ascii()) {
        Some(letter) if letter.is_alphabetic() => {
            "; a name with letters outside ASCII needs quotes, as in [pools.\"größe\"]".into()
        }
        // A no-break space or a curly quote, from a web page or a word processor.
        Some(other) => format!(
            "; retype the character U+{:04X} in plain ASCII",
            other as u32
        ),
        None => String::new(),
    };
    Problem::invalid(lines.at(span.start), message + &hint)
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, pool) in self.pools.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            let name = pool.name.replace('\\', "\\\\").replace('"', "\\\"");
            write!(f, "{gap}[pools.\"{name}\"]\n{}", pool.settings)?;
        }
        Ok(())
    }
}
