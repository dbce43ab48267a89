//! `cargo xtask sanitize`: the tests under AddressSanitizer and ThreadSanitizer.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

const CARGO: &str = env!("CARGO");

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
    /// Further arguments for `cargo test`
    #[arg(last = true)]
    cargo_test: Vec<String>,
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
    shell.change_dir(crate::workspace_root());
    let packages = match args.package.is_empty() {
        true => default_packages(&shell)?,
        false => args.package,
    };
    for sanitizer in sanitizers {
        test(&shell, sanitizer, &packages, &args.cargo_test)?;
    }
    Ok(())
}

fn test(
    shell: &Shell,
    sanitizer: Sanitizer,
    packages: &[String],
    more: &[String],
) -> anyhow::Result<()> {
    // ThreadSanitizer must see inside the standard library's locks, or it reports what they guard.
    let (name, build_std) = match sanitizer {
        Sanitizer::Address => ("address", None),
        Sanitizer::Thread => ("thread", Some("-Zbuild-std")),
    };
    // Unlike RUSTFLAGS, this does not reach the builds that tests start. RUSTFLAGS would replace it.
    let flags = format!("target.'cfg(all())'.rustflags=['-Zsanitizer={name}']");
    let packages = packages.iter().map(|name| format!("--package={name}"));
    cmd!(shell, "{CARGO} test --tests --all-features --no-fail-fast")
        .args(["--target", "host-tuple", "--config", &flags])
        .arg(format!("--target-dir=target/sanitize/{name}"))
        .args(build_std)
        .args(packages)
        .args(more)
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env("RUSTC_BOOTSTRAP", "1")
        // Tests ask for more memory than there is, and expect an error.
        .env("ASAN_OPTIONS", "allocator_may_return_null=1")
        .env("TSAN_OPTIONS", "allocator_may_return_null=1")
        .quiet()
        .run()
        .with_context(|| format!("the tests failed under the {name} sanitizer"))
}

fn default_packages(shell: &Shell) -> anyhow::Result<Vec<String>> {
    let metadata = cmd!(shell, "{CARGO} metadata --no-deps --format-version 1").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let published = packages.filter(|package| package["publish"].is_null());
    let names = published.filter_map(|package| package["name"].as_str());
    Ok(names.chain(["pool-stress"]).map(String::from).collect())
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
