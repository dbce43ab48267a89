//! What is loaded is a private copy. `isolated` checks after every test that none is left.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Barrier;
use std::time::{Duration, SystemTime};
use std::{env, thread};

use pool_api::{RejectionPolicy, Verdict};

use crate::child::isolated;
use crate::{assert_refused, load, rust_plugin, saturated, try_load, variant};

#[test]
fn overwriting_or_deleting_a_loaded_file_does_no_harm() {
    isolated(|| {
        for library in [variant(&[]), rust_plugin("probe")] {
            let path = Path::new("policy.so");
            let length = fs::copy(library, path).unwrap();
            let plugin = load(path, "");
            for bytes in [vec![0xCC; length as usize], Vec::new()] {
                fs::write(path, bytes).unwrap();
                assert_eq!(plugin.decide(&saturated()), Verdict::Discard);
            }
            fs::remove_file(path).unwrap();
            assert_eq!(plugin.decide(&saturated()), Verdict::Discard);
        }
    });
}

#[test]
fn the_same_path_gives_new_code_even_with_the_same_size_and_time() {
    isolated(|| {
        let path = variant(&["-DVERDICT=1"]);
        let (old, before) = (load(&path, ""), fs::metadata(&path).unwrap());

        let length = fs::copy(variant(&["-DVERDICT=3"]), &path).unwrap();
        assert_eq!(length, before.len());
        let file = File::open(&path).unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();

        assert_eq!(load(&path, "").decide(&saturated()), Verdict::RunOnCaller);
        assert_eq!(old.decide(&saturated()), Verdict::Discard);
    });
}

#[test]
fn a_load_that_races_an_overwrite_gets_one_whole_library_or_an_error() {
    isolated(|| {
        let verdict = "-DVERDICT=bulk[0] == bulk[250000]";
        let builds =
            ["-DBULK=1", "-DBULK=2"].map(|bulk| fs::read(variant(&[bulk, verdict])).unwrap());
        let path = Path::new("policy.so");
        let writer = thread::spawn(move || {
            for bytes in builds.iter().cycle().take(500) {
                fs::write(path, bytes).unwrap();
            }
        });
        while !writer.is_finished() {
            if let Ok(plugin) = try_load(path, "") {
                assert_eq!(plugin.decide(&saturated()), Verdict::Discard);
            }
        }
        writer.join().unwrap();
        assert_eq!(load(path, "").decide(&saturated()), Verdict::Discard);
    });
}

#[test]
fn identical_bytes_share_one_image_even_when_loads_race() {
    isolated(|| {
        // Its delay counts the decisions of the whole image.
        let library = variant(&["-DVERDICT=POOL_VERDICT_RETRY_AFTER"]);
        let start = Barrier::new(8);
        thread::scope(|scope| {
            for n in 0..8 {
                let (library, start) = (&library, &start);
                scope.spawn(move || {
                    let path = format!("{n}.so");
                    fs::copy(library, &path).unwrap();
                    start.wait();
                    load(path.as_ref(), "").decide(&saturated());
                });
            }
        });
        let ninth = Verdict::RetryAfter(Duration::from_nanos(9));
        assert_eq!(load(&library, "").decide(&saturated()), ninth);
    });
}

#[test]
fn a_temporary_folder_in_which_others_could_replace_the_copy_is_refused() {
    isolated(|| {
        let library = variant(&[]);
        let set_mode = |mode| fs::set_permissions(env::temp_dir(), Permissions::from_mode(mode));
        for mode in [0o777, 0o770] {
            set_mode(mode).unwrap();
            assert_refused(&library, "", "no sticky bit; set TMPDIR");
        }
        set_mode(0o1777).unwrap();
        assert_eq!(load(&library, "").name(), "variant");
    });
}

#[test]
fn a_missing_temporary_folder_is_named() {
    isolated(|| {
        let (library, folder) = (variant(&[]), env::temp_dir());
        fs::remove_dir(&folder).unwrap();
        assert_refused(
            &library,
            "",
            &format!("temporary folder {}", folder.display()),
        );
        fs::create_dir(folder).unwrap();
    });
}

#[test]
fn only_copies_abandoned_long_ago_are_swept_away() {
    isolated(|| {
        let plant = |name: &str, hours| {
            let path = env::temp_dir().join(name);
            let time = SystemTime::now() - Duration::from_hours(hours);
            File::create(&path).unwrap().set_modified(time).unwrap();
            path
        };
        let abandoned = plant("pool-plugin-private-copy-1.so", 2);
        let kept = [
            plant("pool-plugin-private-copy-2.so", 0),
            plant("pool-plugin-mine.so", 2),
        ];

        load(&variant(&[]), "");
        assert!(!abandoned.exists());
        for path in kept {
            fs::remove_file(path).expect("it is still there");
        }
    });
}
