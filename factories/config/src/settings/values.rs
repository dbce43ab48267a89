//! The kinds of value a setting can have. Each error says what would be accepted.

use std::fmt::Display;
use std::time::Duration;

use bytesize::ByteSize;
use pool_api::host::contain;
use serde::Deserialize;
use toml::Value;

use super::Settings;
use super::words::{same_word, words};

words! {
    enum QueueKind {
        Linked = "linked",
        Array = "array",
        Synchronous = "synchronous",
        Priority = "priority",
        Delay = "delay",
        WorkStealing = "work-stealing",
    }
}

words! {
    enum GrowthKind {
        QueueFirst = "queue-first",
        ThreadsFirst = "threads-first",
    }
}

pub(super) fn expected(accepted: impl Display, found: &Value) -> String {
    match found {
        Value::String(text) => format!("expected {accepted}, found {text:?}"),
        Value::Array(_) => format!("expected {accepted}, found a list"),
        Value::Table(_) => format!("expected {accepted}, found a table"),
        _ => format!("expected {accepted}, found {found}"),
    }
}

fn is_word(value: &Value, word: &str) -> bool {
    value.as_str().is_some_and(|text| same_word(text, word))
}

fn integer(value: &Value, least: usize, most: usize) -> Option<usize> {
    let number = value.as_integer()?.try_into().ok()?;
    (least..=most).contains(&number).then_some(number)
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Switch(pub(super) bool);

impl TryFrom<Value> for Switch {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let wrong = || expected("true or false", &value);
        value.as_bool().map(Self).ok_or_else(wrong)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct ThreadCount<const LEAST: usize>(pub(super) usize);

impl<const LEAST: usize> TryFrom<Value> for ThreadCount<LEAST> {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let most = Settings::MAX_THREADS;
        let wrong = || expected(format!("a number from {LEAST} to {most}"), &value);
        integer(&value, LEAST, most).map(Self).ok_or_else(wrong)
    }
}

/// `None` is unbounded.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Capacity(pub(super) Option<usize>);

impl TryFrom<Value> for Capacity {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let most = Settings::MAX_QUEUE_CAPACITY;
        let bound = integer(&value, 1, most);
        if bound.is_some() || is_word(&value, "unbounded") {
            return Ok(Self(bound));
        }
        let accepted = format!("a number from 1 to {most} or \"unbounded\"");
        Err(expected(accepted, &value))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct StackSize(pub(super) usize);

impl TryFrom<Value> for StackSize {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let (least, most) = (Settings::MIN_STACK_SIZE, Settings::MAX_STACK_SIZE);
        let written = value
            .as_str()
            .and_then(|text| text.parse::<ByteSize>().ok());
        let bytes = written.and_then(|size| i64::try_from(size.as_u64()).ok());
        let size = integer(
            bytes.map(Value::from).as_ref().unwrap_or(&value),
            least,
            most,
        );
        size.map(Self).ok_or_else(|| {
            let (least, most) = (least >> 10, most >> 30);
            let accepted = format!("a size from \"{least} KiB\" to \"{most} GiB\"");
            expected(accepted, &value)
        })
    }
}

/// A length of time.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Span(pub(super) Duration);

impl TryFrom<Value> for Span {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        duration(&value, "").map(Self)
    }
}

/// A length of time, or `None` for "off".
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Limit(pub(super) Option<Duration>);

impl TryFrom<Value> for Limit {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        if is_word(&value, "off") {
            return Ok(Self(None));
        }
        // Elsewhere zero often means "no limit". Here it would hit every task.
        match duration(&value, ", or \"off\"")? {
            Duration::ZERO => Err("zero would hit every task; for no limit write \"off\"".into()),
            limit => Ok(Self(Some(limit))),
        }
    }
}

fn duration(value: &Value, or_else: &str) -> Result<Duration, String> {
    let text = match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Integer(_) | Value::Float(_) => value.to_string(),
        _ => String::new(),
    };
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || c == '.') {
        return Err(format!(
            "{text} needs a unit, such as \"{text}s\" or \"{text}ms\"{or_else}"
        ));
    }
    // humantime reads "M" as months and "m" as minutes.
    if text
        .split(|c: char| !c.is_alphabetic())
        .any(|unit| unit == "M")
    {
        return Err(format!(
            "in {text:?}, \"M\" could be minutes or months; write \"min\""
        ));
    }
    let most = Settings::MAX_DURATION;
    // humantime panics, instead of failing, on some sums that overflow.
    let parse = || humantime::parse_duration(&text.to_lowercase()).ok();
    let read = contain("reading a duration", parse).flatten();
    read.filter(|duration| *duration <= most).ok_or_else(|| {
        let days = most.as_secs() / 86_400;
        let examples = "\"250ms\", \"30s\" or \"1 min\"";
        let accepted = format!("a duration such as {examples}, up to {days} days{or_else}");
        expected(accepted, value)
    })
}
