//! Writes a plugin crate from the template.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::workspace;

const MANIFEST: &str = include_str!("template/Cargo.toml.in");
const SOURCE: &str = include_str!("template/lib.rs.in");

const MAX_NAME: usize = 64;

/// Cargo cannot have two local packages of one name and version.
const DEPENDENCIES: [&str; 2] = ["pool-api", "pool-plugin-sdk"];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The name of the plugin, its package and its folder
    name: String,
    /// The folder to put the new folder in
    #[arg(long = "in", value_name = "FOLDER", default_value = ".")]
    parent: PathBuf,
}

pub(super) fn run(Args { name, parent }: &Args) -> Result<()> {
    check_name(name)?;
    let manifest = MANIFEST.replace("{name}", name);
    let manifest = manifest.replace("{sdk}", &sdk_path(parent)?);

    let folder = parent.join(name);
    let cannot_write = || format!("cannot write {}", folder.display());
    match fs::create_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} already exists; nothing was changed", folder.display())
        }
        created => created.with_context(cannot_write)?,
    }
    fs::create_dir(folder.join("src")).with_context(cannot_write)?;
    for (file, text) in [
        ("Cargo.toml", &*manifest),
        ("src/lib.rs", &SOURCE.replace("{name}", name)),
        (".gitignore", "/target\n"),
    ] {
        fs::write(folder.join(file), text).with_context(cannot_write)?;
    }

    let library = format!(
        "target/release/{DLL_PREFIX}{}{DLL_SUFFIX}",
        name.replace('-', "_")
    );
    println!("Wrote {}. To build it and try it:", folder.display());
    println!(
        "    cargo build --release --manifest-path {:?}",
        folder.join("Cargo.toml")
    );
    println!("    cargo xtask plugin check {:?}", folder.join(library));
    Ok(())
}

fn check_name(name: &str) -> Result<()> {
    let allowed = |c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_');
    let starts_well = name.starts_with(|c: char| c.is_ascii_lowercase());
    ensure!(
        starts_well && name.chars().all(allowed) && name.len() <= MAX_NAME,
        "{name:?} cannot name a plugin: start with a letter, and use at most {MAX_NAME} \
         of a-z, 0-9, '-' and '_' (to choose the folder, use --in)"
    );
    ensure!(
        !DEPENDENCIES.contains(&&*name.replace('_', "-")),
        "{name:?} cannot name a plugin: a crate that it depends on has that name"
    );
    Ok(())
}

/// The way from a crate in `parent` to the SDK, as a TOML string. Inside the checkout it is
/// relative, so that the crate can be committed.
fn sdk_path(parent: &Path) -> Result<String> {
    let found = parent.canonicalize();
    let found = found.with_context(|| format!("cannot use the folder {}", parent.display()))?;
    let path = match found.strip_prefix(workspace::root().canonicalize()?) {
        Ok(inside) => ("../".repeat(inside.iter().count() + 1) + "plugins/sdk").into(),
        Err(_) => workspace::root().join("plugins/sdk"),
    };
    // A JSON string is a TOML string too.
    Ok(serde_json::to_string(&path)?)
}
