//! The `policy` setting: one step, or a list of steps that are asked in turn.

use std::fmt;
use std::time::Duration;

use toml::Value;

use super::table::{Entry, Table};
use super::values::Span;
use super::words::words;
use crate::error::Problem;

words! {
    enum Standard {
        Abort = "abort",
        CallerRuns = "caller-runs",
        Discard = "discard",
        DiscardOldest = "discard-oldest",
        Wait = "wait",
        Log = "log",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Standard(Standard),
    WaitUpTo(Duration),
    LogEvery(Duration),
    /// A name that the program may have given to a policy of its own.
    Named(String),
    Plugin {
        path: String,
        settings: String,
    },
}

const FORMS: &str = "expected a name, { wait = \"5s\" }, { log = \"5s\" }, \
                     { plugin = \"FILE\", settings = \"TEXT\" }, or a list of these";

/// The steps, each with its line.
pub(super) fn read(entry: &Entry<'_>) -> Result<(Vec<Step>, Vec<usize>), Problem> {
    let items = entry.items();
    let most = super::Settings::MAX_POLICY_STEPS;
    if !(1..=most).contains(&items.len()) {
        return Err(entry.problem(format!("expected 1 to {most} policies in the list")));
    }
    let steps = items
        .iter()
        .map(Step::read)
        .collect::<Result<Vec<_>, _>>()?;
    for (pair, item) in steps.windows(2).zip(&items[1..]) {
        if let [earlier, later] = pair
            && earlier.always_decides()
        {
            let message = format!("{later} would never be asked, because {earlier} comes first");
            return Err(item.problem(message));
        }
    }
    Ok((steps, items.iter().map(|item| item.line).collect()))
}

impl Step {
    fn read(item: &Entry<'_>) -> Result<Self, Problem> {
        let step = match item.as_table() {
            Some(table) => Self::from_table(table).map_err(|problem| problem.within(&item.key))?,
            None => item.read::<String>().ok().map(Self::from_name),
        };
        step.ok_or_else(|| item.problem(FORMS))
    }

    fn from_name(name: String) -> Self {
        Standard::find(&name).map_or(Self::Named(name), Self::Standard)
    }

    fn from_table(mut table: Table<'_>) -> Result<Option<Self>, Problem> {
        let form = (
            table.take("wait")?,
            table.take("log")?,
            table.take("plugin")?,
            table.take::<String>("settings")?,
        );
        table.finish()?;
        Ok(match form {
            (Some(Span(limit)), None, None, None) => Some(Self::WaitUpTo(limit)),
            (None, Some(Span(interval)), None, None) => Some(Self::LogEvery(interval)),
            (None, None, Some(path), settings) => Some(Self::Plugin {
                path,
                settings: settings.unwrap_or_default(),
            }),
            _ => None,
        })
    }

    fn always_decides(&self) -> bool {
        matches!(self, Self::Standard(_) | Self::WaitUpTo(_))
            && *self != Self::Standard(Standard::Log)
    }

    pub(crate) fn plugin_path(&self) -> Option<&str> {
        match self {
            Self::Plugin { path, .. } => Some(path),
            _ => None,
        }
    }
}

/// As it would be written in a file.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |time: &Duration| humantime::format_duration(*time);
        let text = |text: &str| Value::from(text);
        match self {
            Self::Standard(policy) => write!(f, "\"{}\"", policy.word()),
            Self::WaitUpTo(limit) => write!(f, "{{ wait = \"{}\" }}", time(limit)),
            Self::LogEvery(interval) => write!(f, "{{ log = \"{}\" }}", time(interval)),
            Self::Named(name) => text(name).fmt(f),
            Self::Plugin { path, settings } => {
                let (path, settings) = (text(path), text(settings));
                write!(f, "{{ plugin = {path}, settings = {settings} }}")
            }
        }
    }
}
