//! Showing a run. `tables` and `prose` say what there is to show; the rest give it a form.

mod charts;
mod figures;
pub(crate) mod html;
pub(crate) mod markdown;
mod numbers;
mod prose;
pub(crate) mod tables;
pub(crate) mod terminal;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::options::Options;
use crate::results::Run;

type Render = fn(&Run, Option<&Run>) -> Result<String>;

/// The files that a run leaves behind.
pub(crate) struct Files(Vec<(PathBuf, Render)>);

impl Files {
    /// Fails now, rather than after minutes of measuring, if one cannot be written.
    pub(crate) fn prepare(options: &Options) -> Result<Self> {
        let program = env::current_exe()?;
        let target = program
            .ancestors()
            .nth(2)
            .context("the program is in no target folder")?;
        let or_default = |path: &Option<PathBuf>, name| {
            Some(
                path.clone()
                    .unwrap_or_else(|| target.join("bench").join(name)),
            )
        };
        let json = or_default(&options.json, "results.json").filter(|_| options.from.is_none());
        let wanted: [(_, Render); 4] = [
            (json, |run, _| Ok(serde_json::to_string(run)?)),
            (or_default(&options.html, "report.html"), html::page),
            (options.markdown.clone(), |run, _| {
                Ok(markdown::summary(run))
            }),
            (options.chart.clone(), |run, _| {
                figures::headline(run)?.context("no workload of this run has a ratio to chart")
            }),
        ];
        let files: Vec<_> = wanted
            .into_iter()
            .filter_map(|(path, render)| Some((path?, render)))
            .collect();
        for (path, _) in &files {
            let open = || {
                path.parent().map(fs::create_dir_all).transpose()?;
                let existed = path.exists();
                fs::File::options().append(true).create(true).open(path)?;
                if existed {
                    Ok(())
                } else {
                    fs::remove_file(path)
                }
            };
            open().with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(Self(files))
    }

    /// Returns the lines that say what it wrote.
    pub(crate) fn write(&self, run: &Run, baseline: Option<&Run>) -> Result<String> {
        let mut lines = Vec::new();
        for (path, render) in &self.0 {
            let written = render(run, baseline).and_then(|text| Ok(fs::write(path, text)?));
            written.with_context(|| format!("cannot write {}", path.display()))?;
            lines.push(format!("Wrote {}", path.display()));
        }
        Ok(lines.join("\n"))
    }
}
