//! The workspace's own commands, one module each.

mod bench;
mod features;
mod models;
mod plugin;
mod sanitize;
mod stress;
mod workspace;

use std::ffi::OsString;

use clap::Parser;

/// The workspace's own commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Compare queues, policies and sizes, beside other pools
    Bench(Forwarded),
    /// Check that every library builds alone, bare and with each feature
    Features,
    /// Check the pool's protocols under loom and shuttle
    Models(models::Args),
    /// Write or check a rejection-policy plugin
    Plugin(plugin::Args),
    /// Run the tests under AddressSanitizer and ThreadSanitizer
    Sanitize(sanitize::Args),
    /// Throw random work at random pools, and account for every task
    Stress(Forwarded),
}

/// The arguments of a command that is a program of its own.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Forwarded {
    /// The program's own options; `--help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    options: Vec<OsString>,
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Bench(args) => bench::run(args),
        Command::Features => features::run(),
        Command::Models(args) => models::run(args),
        Command::Plugin(args) => plugin::run(args),
        Command::Sanitize(args) => sanitize::run(args),
        Command::Stress(args) => stress::run(args),
    }
}
