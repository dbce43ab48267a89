//! Checks a settings file, and prints what it means with every default written out.
//!
//! `cargo run -p pool-config --example check_settings -- pools.toml`

use std::env;
use std::process::ExitCode;

use pool_config::Pools;

fn main() -> ExitCode {
    let Some(path) = env::args_os().nth(1) else {
        eprintln!("usage: check_settings FILE");
        return ExitCode::from(2);
    };
    match Pools::builder(path).check() {
        Ok(settings) => {
            print!("{settings}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
