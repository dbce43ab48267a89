//! Takes a TOML table apart key by key, and keeps track of the lines.

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::DeValue;

use super::source::Lines;
use super::words::{one_of, same_word};
use crate::error::Problem;

/// A value, its key and its line.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub(super) key: String,
    pub(super) line: usize,
    value: Spanned<DeValue<'a>>,
    lines: &'a Lines,
}

impl<'a> Entry<'a> {
    pub(super) fn new(key: &str, value: Spanned<DeValue<'a>>, lines: &'a Lines) -> Self {
        Self {
            key: key.into(),
            line: lines.at(value.span().start),
            value,
            lines,
        }
    }

    pub(super) fn problem(&self, message: impl std::fmt::Display) -> Problem {
        Problem::invalid(self.line, message).within(&self.key)
    }

    pub(super) fn read<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        T::deserialize(self.value.clone().into_deserializer())
            .map_err(|error| self.problem(error.message()))
    }

    pub(super) fn as_table(&self) -> Option<Table<'a>> {
        let mut entries = Vec::from_iter(self.value.get_ref().as_table()?);
        entries.sort_by_key(|(key, _)| key.span().start);
        let entries = entries.into_iter().map(|(key, value)| Self {
            line: self.lines.at(key.span().start),
            ..Self::new(key.get_ref(), value.clone(), self.lines)
        });
        Some(Table {
            entries: entries.collect(),
            asked: Vec::new(),
        })
    }

    /// The items of a list, or else the one value.
    pub(super) fn items(&self) -> Vec<Self> {
        let item = |value: &Spanned<_>| Self::new(&self.key, Spanned::clone(value), self.lines);
        match self.value.get_ref().as_array() {
            Some(items) => items.iter().map(item).collect(),
            None => vec![self.clone()],
        }
    }
}

/// The entries not yet taken, in the order of the file.
pub(super) struct Table<'a> {
    pub(super) entries: Vec<Entry<'a>>,
    /// The keys asked for, with the lines of those found.
    asked: Vec<(&'static str, Option<usize>)>,
}

impl<'a> Table<'a> {
    /// Takes the entries for every spelling of `key`.
    pub(super) fn entries(&mut self, key: &'static str) -> Vec<Entry<'a>> {
        let matches = |entry: &mut Entry<'_>| same_word(&entry.key, key);
        let found = Vec::from_iter(self.entries.extract_if(.., matches));
        self.asked
            .push((key, found.first().map(|entry| entry.line)));
        found
    }

    /// Takes the one entry for `key`, however it is spelled.
    pub(super) fn entry(&mut self, key: &'static str) -> Result<Option<Entry<'a>>, Problem> {
        let mut found = self.entries(key);
        if let [first, second, ..] = &found[..] {
            return Err(second.problem(format!("it is already set on line {}", first.line)));
        }
        Ok(found.pop())
    }

    pub(super) fn take<T: DeserializeOwned>(
        &mut self,
        key: &'static str,
    ) -> Result<Option<T>, Problem> {
        self.entry(key)?.as_ref().map(Entry::read).transpose()
    }

    /// Fails on a key that nobody asked for. Returns the keys that were found, with their lines.
    pub(super) fn finish(self) -> Result<Vec<(&'static str, usize)>, Problem> {
        let asked = self.asked.into_iter();
        let Some(Entry { key, line, .. }) = self.entries.first() else {
            return Ok(asked.filter_map(|(key, at)| Some((key, at?))).collect());
        };
        let accepted = one_of(asked.map(|(key, _)| key));
        let message = format!("unknown key {key:?}; expected {accepted}");
        Err(Problem::invalid(*line, message))
    }
}
