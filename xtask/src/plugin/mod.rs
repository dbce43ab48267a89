//! `cargo xtask plugin`: start a plugin, or try one.

mod check;
mod new;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a plugin crate in a new folder
    New(new::Args),
    /// Load a plugin, which runs its code, and print its verdicts on a few rejections
    Check(check::Args),
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    match args.command {
        Command::New(args) => new::run(&args),
        Command::Check(args) => check::run(&args),
    }
}
