//! Each way of saving the file is noticed.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::TryRecvError;
use std::thread;
use std::time::Duration;

use pool_config::{ErrorKind, Pools};

use crate::support::*;

fn watched() -> (File, Watched) {
    let file = File::new(web(1));
    let watched = Watched::new(Pools::builder(&file.path));
    (file, watched)
}

#[test]
fn writing_in_place_and_saving_by_rename_are_noticed_again_and_again() {
    let (file, watched) = watched();
    for threads in [2, 5] {
        file.write(&web(threads));
        watched.expect_threads(threads);

        fs::write(file.beside(".pools.toml.tmp"), web(threads + 1)).unwrap();
        fs::rename(file.beside(".pools.toml.tmp"), &file.path).unwrap();
        watched.expect_threads(threads + 1);

        fs::rename(&file.path, file.beside("pools.toml~")).unwrap();
        file.write(&web(threads + 2));
        watched.expect_threads(threads + 2);
    }
}

#[test]
fn a_broken_or_deleted_file_is_reported_and_its_repair_is_applied() {
    let (file, watched) = watched();
    file.write("[pools.web]\nthreads = ");
    assert_eq!(watched.next().unwrap_err().kind(), ErrorKind::Invalid);
    fs::remove_file(&file.path).unwrap();
    while watched.next().unwrap_err().kind() != ErrorKind::Io {}
    assert!(watched.pools.last_reload().unwrap().result.is_err());
    assert_eq!(max_threads(&watched.pools, "web"), 1);
    file.write(&web(2));
    watched.expect_threads(2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_is_not_read_until_its_writer_closes_it_though_its_first_part_is_valid() {
    use std::io::Write;
    let (file, watched) = watched();
    let mut writer = fs::File::create(&file.path).unwrap();
    writer.write_all(b"[pools.web]\nthreads = 2").unwrap();
    let early = watched.reloads.recv_timeout(Duration::from_secs(1));
    assert!(early.is_err(), "{early:?}");
    writer.write_all(b"4\n").unwrap();
    drop(writer);
    watched.next().unwrap();
    assert_eq!(max_threads(&watched.pools, "web"), 24);
}

#[test]
fn a_busy_neighbour_neither_causes_nor_delays_a_reload() {
    let (file, watched) = watched();
    let done = AtomicBool::new(false);
    let (unprompted, reload) = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                fs::write(file.beside("service.log"), "noise").unwrap();
                thread::sleep(Duration::from_millis(1));
            }
        });
        let unprompted = watched.reloads.recv_timeout(Duration::from_millis(500));
        file.write(&web(2));
        let reload = watched.reloads.recv_timeout(WATCHDOG);
        done.store(true, Ordering::Relaxed);
        (unprompted, reload)
    });
    // Other systems may report the file's creation late.
    assert!(unprompted.is_err() || cfg!(not(target_os = "linux")));
    assert!(reload.is_ok());
}

#[test]
fn a_listener_that_panics_stops_neither_the_next_one_nor_the_watch() {
    let file = File::new(web(1));
    let panicking = Pools::builder(&file.path).on_reload(|_| panic!("a listener's own bug"));
    let watched = Watched::new(panicking);
    for threads in [2, 3] {
        file.write(&web(threads));
        watched.expect_threads(threads);
    }
}

#[test]
fn dropping_the_pools_ends_the_watch() {
    let (_file, Watched { pools, reloads }) = watched();
    drop(pools);
    reloads.try_iter().for_each(drop);
    assert_eq!(reloads.try_recv(), Err(TryRecvError::Disconnected));
}

#[cfg(unix)]
mod links_and_folders {
    use std::os::unix::fs::symlink;

    use super::*;

    /// Makes the folder `name` with a `pools.toml` in it.
    fn release(file: &File, name: &str, threads: usize) {
        fs::create_dir(file.beside(name)).unwrap();
        fs::write(file.beside(name).join("pools.toml"), web(threads)).unwrap();
    }

    fn point(file: &File, link: &str, target: &str) {
        symlink(target, file.beside("new-link")).unwrap();
        fs::rename(file.beside("new-link"), file.beside(link)).unwrap();
    }

    #[test]
    fn a_link_is_followed_to_each_new_target() {
        let (file, watched) = watched();
        release(&file, "v2", 2);
        point(&file, "pools.toml", "v2/../v2/pools.toml");
        watched.expect_threads(2);
        fs::write(file.beside("v2/pools.toml"), web(3)).unwrap();
        watched.expect_threads(3);

        point(&file, "pools.toml", "pools.toml");
        assert_eq!(watched.next().unwrap_err().kind(), ErrorKind::Io);
        point(&file, "pools.toml", "v4/pools.toml");
        assert_eq!(watched.next().unwrap_err().kind(), ErrorKind::Io);
        release(&file, "v4", 4);
        watched.expect_threads(4);
    }

    /// As when a single file is mounted into a container.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_write_by_way_of_another_folder_is_noticed() {
        let (file, watched) = watched();
        fs::create_dir(file.beside("host")).unwrap();
        for threads in [2, 4] {
            let outside = file.beside(&format!("host/{threads}.toml"));
            fs::write(&outside, web(threads)).unwrap();
            fs::hard_link(&outside, file.beside("new")).unwrap();
            fs::rename(file.beside("new"), &file.path).unwrap();
            watched.expect_threads(threads);
            fs::write(&outside, web(threads + 1)).unwrap();
            watched.expect_threads(threads + 1);
        }
    }

    /// As Kubernetes updates a mounted ConfigMap: the file's own link never changes.
    #[test]
    fn swapping_a_link_on_the_way_to_the_file_is_noticed() {
        let file = File::new("");
        release(&file, "..1", 1);
        point(&file, "..data", "..1");
        point(&file, "pools.toml", "..data/pools.toml");
        let watched = Watched::new(Pools::builder(&file.path));
        for n in 2..=3 {
            release(&file, &format!("..{n}"), n);
            point(&file, "..data", &format!("..{n}"));
            fs::remove_dir_all(file.beside(&format!("..{}", n - 1))).unwrap();
            watched.expect_threads(n);
        }
    }

    #[test]
    fn replacing_the_whole_folder_is_noticed() {
        let file = File::new("");
        release(&file, "conf", 1);
        let watched = Watched::new(Pools::builder(file.beside("conf/pools.toml")));
        release(&file, "next", 2);
        fs::rename(file.beside("conf"), file.beside("old")).unwrap();
        fs::rename(file.beside("next"), file.beside("conf")).unwrap();
        watched.expect_threads(2);
        fs::write(file.beside("conf/pools.toml"), web(3)).unwrap();
        watched.expect_threads(3);

        fs::remove_dir_all(file.beside("conf")).unwrap();
        assert_eq!(watched.next().unwrap_err().kind(), ErrorKind::Io);
        release(&file, "conf", 4);
        watched.expect_threads(4);
        fs::write(file.beside("conf/pools.toml"), web(5)).unwrap();
        watched.expect_threads(5);
    }
}
