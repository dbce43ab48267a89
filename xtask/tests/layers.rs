//! The dependency rules of `docs/architecture.md`, checked against the manifests.

use std::collections::BTreeSet;

use serde_json::Value;
use xshell::{Shell, cmd};

/// For a published crate, the prefixes of the workspace crates it may use besides `pool-api`.
fn allowed(package: &str) -> &'static [&'static str] {
    match package {
        "pool-executors" => &["pool-"],
        "pool-config" => &[
            "pool-core",
            "pool-queue-",
            "pool-polic",
            "pool-plugin-loader",
        ],
        "pool-plugin-loader" => &["pool-plugin-sdk"],
        "pool-queue-blocking" | "pool-queue-conformance" => &[],
        queue if queue.starts_with("pool-queue-") => &["pool-queue-"],
        _ => &[],
    }
}

fn cargo(arguments: &str) -> String {
    let shell = Shell::new().unwrap();
    let (cargo, arguments) = (env!("CARGO"), arguments.split(' '));
    cmd!(shell, "{cargo} {arguments...}").read().unwrap()
}

#[test]
fn each_published_crate_uses_only_the_siblings_it_may() {
    let metadata = cargo("metadata --no-deps --format-version 1");
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let mut edges = Vec::new();
    for package in packages.iter().filter(|p| p["publish"].is_null()) {
        for dependency in package["dependencies"].as_array().unwrap() {
            if dependency["path"].is_string() && dependency["kind"] != "dev" {
                let name = |of: &Value| of["name"].as_str().unwrap().to_owned();
                edges.push((name(package), name(dependency)));
            }
        }
    }
    assert!(edges.contains(&("pool-core".into(), "pool-api".into())));
    edges.retain(|(user, used)| {
        used != "pool-api" && !allowed(user).iter().any(|prefix| used.starts_with(prefix))
    });
    assert_eq!(edges, [], "these dependencies break the rules");
}

#[test]
fn the_front_door_pulls_in_nothing_heavy_by_default() {
    let tree = cargo("tree --package pool-executors --edges normal --prefix none");
    let used: BTreeSet<_> = tree.lines().filter_map(|l| l.split(' ').next()).collect();
    assert!(used.contains("pool-core"));
    for heavy in ["serde", "libloading", "libsqlite3-sys", "tokio", "futures"] {
        assert!(!used.contains(heavy), "it depends on {heavy}");
    }
}
