use std::path::Path;
use std::{env, fs};

#[test]
fn the_committed_header_is_the_one_cbindgen_generates() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap())
        .with_src(root.join("src/abi.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let generated = String::from_utf8(generated).unwrap();

    let header = root.join("include/pool_plugin.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(
        fs::read_to_string(header)
            .unwrap()
            .lines()
            .eq(generated.lines()),
        "the header is stale; run UPDATE_HEADER=1 cargo test -p pool-plugin-sdk header"
    );
}
