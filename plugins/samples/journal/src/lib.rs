//! A sample plugin that exports a policy from another crate: it saves refused jobs in a journal.
//!
//! It needs one setting, in TOML: `path = "overflow.db"`. A relative path starts at the host's
//! current folder. The plugin only stores jobs: to replay them, open the same file as a
//! `Journal` in the host or in another program.

#![forbid(unsafe_code)]

use std::path::PathBuf;

use pool_plugin_sdk::{CreateError, RejectionPolicy};
use pool_policy_journal::Journal;

pool_plugin_sdk::export_policy!(name = "journal", create = open);

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    path: Option<PathBuf>,
}

fn open(settings: &str) -> Result<impl RejectionPolicy + use<>, CreateError> {
    let Settings { path } = toml::from_str(settings)?;
    let path = path.ok_or(r#"it needs the journal's file, as in: path = "overflow.db""#)?;
    Ok(Journal::open(path)?.policy())
}
