//! What the commands need to know of the workspace.

use std::path::Path;

use serde_json::Value;
use xshell::{Shell, cmd};

pub(crate) const CARGO: &str = env!("CARGO");

/// The folder of the workspace manifest.
pub(crate) fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}

/// A published crate.
pub(crate) struct Library {
    pub(crate) name: String,
    pub(crate) features: Vec<String>,
}

pub(crate) fn libraries(shell: &Shell) -> anyhow::Result<Vec<Library>> {
    let metadata = cmd!(shell, "{CARGO} metadata --no-deps --format-version 1").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let published = packages.filter(|package| package["publish"].is_null());
    let library = |package: &Value| {
        Some(Library {
            name: package["name"].as_str()?.to_owned(),
            features: package["features"].as_object()?.keys().cloned().collect(),
        })
    };
    Ok(published.filter_map(library).collect())
}
