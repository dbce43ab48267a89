//! A wrong file is refused with its name, the line, and what would be right.

use pool_config::{ErrorKind, Pools, Settings};

use crate::support::*;

#[track_caller]
fn assert_error(text: impl AsRef<[u8]>, line: Option<usize>, wanted: &str) {
    let error = meaning(text).unwrap_err();
    assert!(error.message().contains(wanted), "{error}");
    assert_eq!(error.line(), line, "{error}");
}

#[test]
fn the_message_has_the_file_the_line_the_pool_and_the_key() {
    let file = File::new("# sizes\n[pools.web]\nthreads = 4\nkeep_alive = 30\n");
    let message = Pools::load(&file.path).unwrap_err().to_string();
    let cause = r#"pool "web": keep_alive: 30 needs a unit, such as "30s" or "30ms""#;
    assert_eq!(message, format!("{}:4: {cause}", file.path.display()));
}

#[test]
fn a_bad_setting_is_told_what_is_accepted() {
    let cases = [
        (
            "thraeds = 2",
            r#"unknown key "thraeds"; expected "threads", "growth", "#,
        ),
        ("Threads = 2", "it is already set on line 2"),
        (
            "queue = 'fifo'",
            r#""delay" or "work-stealing", found "fifo""#,
        ),
        ("queue = 5", r#"or "work-stealing", found 5"#),
        (
            "growth = 'eager'",
            r#"expected "queue-first" or "threads-first""#,
        ),
        (
            "queue_capacity = 0",
            r#"from 1 to 1073741824 or "unbounded", found 0"#,
        ),
        ("queue_capacity = 1073741825", "from 1 to 1073741824"),
        (
            "queue_capacity = 5\nqueue = 'delay'",
            "a delay queue has none",
        ),
        ("queue_capacity = 4194305\nqueue = 'array'", "1 to 4194304"),
        (
            "queue_capacity = 'unbounded'\nqueue = 'array'",
            "1 to 4194304",
        ),
        ("keep_alive = '30'", "30 needs a unit"),
        ("keep_alive = 1.5", r#"such as "1.5s""#),
        ("keep_alive = '0'", "0 needs a unit"),
        ("keep_alive = '5M'", "could be minutes or months"),
        (
            "keep_alive = '-1s'",
            r#"a duration such as "250ms", "30s" or "1 min""#,
        ),
        ("keep_alive = '1,5s'", "a duration such as"),
        ("keep_alive = 00:05:00", "a duration such as"),
        (
            "keep_alive = '18446744073709551615s 1000ms'",
            "up to 3650 days",
        ),
        ("keep_alive = '3651 days'", "up to 3650 days"),
        ("run_limit = '0s'", r#"for no limit write "off""#),
        ("queue_deadline = false", r#"or "off", found false"#),
        ("stack_size = 512", r#"from "64 KiB" to "1 GiB", found 512"#),
        ("stack_size = '2 GiB'", r#"to "1 GiB", found "2 GiB""#),
        ("daemon = 'yes'", r#"expected true or false, found "yes""#),
        ("policy = 'block'", r#""wait" or "log", found "block""#),
        ("policy = 3", r#"expected a name, { wait = "5s" }"#),
        ("policy = []", "1 to 16 policies"),
        ("policy = { wait = 5 }", "policy: wait: 5 needs a unit"),
        ("policy = { wait = '1s', log = '1s' }", "expected a name"),
        (
            "policy = { timeout = '1s' }",
            r#"unknown key "timeout"; expected "wait""#,
        ),
        ("policy = ['abort', 'log']", r#""log" would never be asked"#),
        ("policy = { plugin = 'libx.so' }", "does not allow plugins"),
        ("queue =\u{a0}'linked'", "retype the character U+00A0"),
        ("queue\u{a0}= 'linked'", "retype the character U+00A0"),
        ("queue = “linked”", "retype the character U+201C"),
        ("policy = discard", "not valid TOML"),
    ];
    for (setting, wanted) in cases {
        assert_error(format!("{}{setting}\n", web(1)), Some(3), wanted);
    }
}

#[test]
fn bad_thread_counts_are_told_what_is_accepted() {
    let cases = [
        ("0", "from 1 to 32768, found 0"),
        ("32769", "from 1 to 32768"),
        ("'2..8'", "a range is written { core = N, max = M }"),
        ("{ max = 8 }", "a range needs both ends"),
        ("{ min = 1, max = 8 }", r#"expected "core" or "max""#),
        ("{ core = -1, max = 8 }", "core: expected a number from 0"),
        (
            "{ core = 9, max = 8 }",
            "the core size 9 is above the maximum 8",
        ),
        (
            "{ core = 1, max = 8 }\nqueue = 'delay'",
            "can never be reached",
        ),
        ("2\nsequential = true", "a sequential pool has at most 1"),
    ];
    for (threads, wanted) in cases {
        assert_error(
            format!("[pools.web]\n\nthreads = {threads}"),
            Some(3),
            wanted,
        );
    }
}

#[test]
fn a_bad_step_of_a_policy_is_found_on_its_own_line() {
    let text = format!("{}policy = [\n'log',\n'nope',\n]", web(1));
    assert_error(text, Some(5), r#"found "nope""#);
}

#[test]
fn a_file_of_the_wrong_shape_is_told_the_right_one() {
    assert_error("", None, "declares no pool");
    assert_error("\n[pool.web]\nthreads = 1", Some(2), r#"expected "pools""#);
    assert_error("[[pools]]\nname = 'web'", Some(1), "such as [pools.NAME]");
    assert_error("[pools]\nthreads = 1", Some(2), "under [pools.NAME]");
    assert_error("[pools.web]", Some(1), "add threads = N");
    assert_error(web(1) + "queue = 'array'", Some(1), "needs queue_capacity");
    assert_error(web(1) + "[pools.WEB]", Some(3), "declared on line 1");
    assert_error("[pools.größe]", Some(1), "needs quotes");
    assert_error("[pools.\"a\\nb\"]", Some(1), "printable characters");
    assert_error("[pools.\"\"]", Some(1), "1 to 100 printable");
    assert_error(b"\n# gr\xf6\xdfe", Some(2), "save the file as UTF-8");
    assert_error(b"\xff\xfe[\0p\0", Some(1), "save the file as UTF-8");
    let nested = format!("{}policy = {}", web(1), "[".repeat(100_000));
    assert_error(nested, Some(3), "not valid TOML");
}

#[test]
fn a_file_at_its_limits_is_read_and_one_past_them_is_not() {
    let pools = |n| String::from_iter((0..n).map(|i| format!("pools.p{i}.threads = 1\n")));
    assert!(meaning(pools(Settings::MAX_POOLS)).is_ok());
    assert_error(pools(30_000), Some(257), "up to 256 pools");

    let padded = |size| {
        format!(
            "{}#{}",
            web(1),
            "-".repeat(size as usize - web(1).len() - 1)
        )
    };
    assert!(meaning(padded(Settings::MAX_FILE_SIZE)).is_ok());
    assert_error(padded(Settings::MAX_FILE_SIZE + 1), None, "limit of 1 MiB");
}

#[test]
fn a_missing_file_or_a_folder_is_an_error_that_names_it() {
    let file = File::new("");
    for path in [file.beside("absent/pools.toml"), file.folder.path().into()] {
        for error in [Pools::load(&path), Pools::watch(&path)].map(Result::unwrap_err) {
            assert_eq!((error.kind(), error.path()), (ErrorKind::Io, &*path));
        }
    }
}
