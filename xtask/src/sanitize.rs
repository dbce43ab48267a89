//! `cargo xtask sanitize`: the tests under AddressSanitizer and ThreadSanitizer.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use xshell::{Cmd, Shell, cmd};

use crate::workspace::{CARGO, libraries};

/// Tests of what happens when a user calls `mem::forget`. They run with every check but the one for
/// leaks.
const LEAK_ON_PURPOSE: [&str; 4] = [
    "a_scope_leaves_nothing_alive_and_reports_the_right_ending",
    "a_task_started_by_a_forgotten_results_destructor_is_waited_for",
    "a_ticket_that_is_dropped_leaked_or_run_late_reaches_no_borrow",
    "a_timed_race_ends_even_if_the_executor_leaks_its_tasks",
];

/// Tests ask for more memory than there is, and expect an error.
const OPTIONS: &str = "allocator_may_return_null=1";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Which sanitizer [default: both]
    sanitizer: Option<Sanitizer>,
    /// Test only this package; may be repeated [default: every library, and pool-stress]
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
    /// The standard library's source, for ThreadSanitizer [default: the toolchain's rust-src]
    #[arg(long, value_name = "LIBRARY_FOLDER")]
    rust_src: Option<PathBuf>,
    /// Arguments for the test harness, such as a filter
    #[arg(last = true)]
    harness: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Sanitizer {
    /// Use after free, overruns, double frees and leaks
    Address,
    /// Data races
    Thread,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let both = vec![Sanitizer::Address, Sanitizer::Thread];
    let sanitizers = args.sanitizer.map_or(both, |one| vec![one]);
    if sanitizers.contains(&Sanitizer::Thread) {
        let source = std_source(&shell, args.rust_src)?;
        shell.set_var("__CARGO_TESTS_ONLY_SRC_ROOT", source);
    }
    shell.change_dir(crate::workspace::root());
    let packages = match args.package.is_empty() {
        true => default_packages(&shell)?,
        false => args.package,
    };
    for sanitizer in sanitizers {
        let test = || cargo_test(&shell, sanitizer, &packages);
        match sanitizer {
            Sanitizer::Address => {
                let skipped = LEAK_ON_PURPOSE.map(|name| format!("--skip={name}"));
                let strict = test().args(skipped).args(&args.harness);
                strict.env("ASAN_OPTIONS", OPTIONS).run()?;
                let lenient = format!("{OPTIONS}:detect_leaks=0");
                test()
                    .args(LEAK_ON_PURPOSE)
                    .env("ASAN_OPTIONS", lenient)
                    .run()?;
            }
            Sanitizer::Thread => test()
                .args(&args.harness)
                .env("TSAN_OPTIONS", OPTIONS)
                .run()?,
        }
    }
    Ok(())
}

/// The command up to where the harness's arguments begin.
fn cargo_test<'a>(shell: &'a Shell, sanitizer: Sanitizer, packages: &[String]) -> Cmd<'a> {
    // ThreadSanitizer must see inside the standard library's locks, or it reports what they guard.
    let (name, more_flags, build_std) = match sanitizer {
        Sanitizer::Address => ("address", "'--cfg=pool_asan'", None),
        Sanitizer::Thread => ("thread", "", Some("-Zbuild-std")),
    };
    // Unlike RUSTFLAGS, this does not reach the builds that tests start. RUSTFLAGS would replace it.
    let flags = format!("target.'cfg(all())'.rustflags=['-Zsanitizer={name}', {more_flags}]");
    cmd!(shell, "{CARGO} test --tests --all-features --no-fail-fast")
        .args(["--target", "host-tuple", "--config", &flags])
        .arg(format!("--target-dir=target/sanitize/{name}"))
        .args(build_std)
        .args(packages.iter().map(|name| format!("--package={name}")))
        .arg("--")
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env("RUSTC_BOOTSTRAP", "1")
}

fn default_packages(shell: &Shell) -> anyhow::Result<Vec<String>> {
    let names = libraries(shell)?.into_iter().map(|library| library.name);
    Ok(names.chain(["pool-stress".to_owned()]).collect())
}

fn std_source(shell: &Shell, given: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    const IN_SYSROOT: &str = "lib/rustlib/src/rust/library";
    let sysroot = cmd!(shell, "rustc --print sysroot").read()?;
    let folder = given.unwrap_or_else(|| Path::new(&sysroot).join(IN_SYSROOT));
    let version = cmd!(shell, "rustc --version").read()?;
    let version = version.split(' ').nth(1).unwrap_or("VERSION");
    ensure!(
        folder.join("std/Cargo.toml").is_file(),
        "ThreadSanitizer needs the standard library's source, and it is not in {}.\n\
         With rustup:    rustup component add rust-src\n\
         Without rustup: micromamba create -p DIR -c conda-forge --no-deps rust-src={version}\n\
         and then pass   --rust-src DIR/{IN_SYSROOT}",
        folder.display()
    );
    Ok(std::path::absolute(folder)?)
}
