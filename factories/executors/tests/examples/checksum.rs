//! The checksum example, against the system's `sha256sum`.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::{TempDir, tempdir};

use crate::process::{example, finish, within_watchdog};

fn checksum(root: &Path) -> Command {
    let mut command = example("checksum");
    command.arg(root);
    command
}

fn run(command: &mut Command) -> Output {
    finish(command.spawn().unwrap())
}

/// Bytes as text that shows them all, for a readable failure.
fn shown(bytes: &[u8]) -> String {
    bytes.escape_ascii().to_string()
}

fn sha256sum(files: &[PathBuf]) -> String {
    let sums = Command::new("sha256sum").args(files).output().unwrap();
    assert!(sums.status.success(), "{sums:?}");
    shown(&sums.stdout)
}

fn write(folder: &Path, name: &[u8], size: usize) -> PathBuf {
    let path = folder.join(OsStr::from_bytes(name));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(
        &path,
        Vec::from_iter(name.iter().copied().cycle().take(size)),
    )
    .unwrap();
    path
}

/// A small file, and then one that would take far longer to hash than the watchdog allows.
fn endless_tree() -> (TempDir, PathBuf) {
    let root = tempdir().unwrap();
    let small = write(root.path(), b"a", 10);
    let sparse = File::create(root.path().join("b")).unwrap();
    sparse.set_len(1 << 40).unwrap();
    (root, small)
}

#[test]
fn it_prints_what_sha256sum_does_whatever_the_names() {
    let root = tempdir().unwrap();
    let files: [(&[u8], usize); 11] = [
        (b" leading space", 1),
        (b"*star", 2),
        (b"-", 3),
        (b".hidden", 4),
        (b"back\\slash", 5),
        (b"carriage\rreturn", 6),
        (b"empty", 0),
        (b"in/a\nfolder/one chunk", 65_536),
        (b"in/several chunks", 200_001),
        ("ünï\tcode".as_bytes(), 7),
        (b"\xff not utf-8", 8),
    ];
    let files = files.map(|(name, size)| write(root.path(), name, size));
    let ended = run(&mut checksum(root.path()));
    assert_eq!(shown(&ended.stdout), sha256sum(&files));
    assert_eq!(shown(&ended.stderr), "");
    assert!(ended.status.success());
}

#[test]
fn more_files_than_are_in_flight_come_out_in_order() {
    let root = tempdir().unwrap();
    let file = |n: usize| write(root.path(), format!("{n:04}").as_bytes(), n % 50);
    let files = Vec::from_iter((0..5000).map(file));
    assert!(shown(&run(&mut checksum(root.path())).stdout) == sha256sum(&files));
}

#[test]
fn links_and_special_files_are_passed_over_unless_named() {
    let root = tempdir().unwrap();
    let file = write(root.path(), b"file", 10);
    let [link, cycle] = ["link", "cycle"].map(|name| root.path().join(name));
    symlink(&file, &link).unwrap();
    symlink(root.path(), &cycle).unwrap();
    symlink("nowhere", root.path().join("dangling")).unwrap();
    UnixListener::bind(root.path().join("socket")).unwrap();

    for (argument, hashed) in [
        (root.path(), &file),
        (&file, &file),
        (&link, &link),
        (&cycle, &cycle.join("file")),
    ] {
        let ended = run(&mut checksum(argument));
        assert_eq!(shown(&ended.stdout), sha256sum(&[hashed.into()]));
        assert!(ended.status.success(), "{ended:?}");
    }
}

#[test]
fn an_unreadable_file_is_reported_and_the_rest_are_hashed() {
    let root = tempdir().unwrap();
    let readable = [b"a", b"z"].map(|name| write(root.path(), name, 10));
    // Permissions do not stop root, but nobody can open a path of more than 4,096 bytes.
    let name = "\x1b".repeat(255);
    let shallow = root.path().join("shallow");
    write(&shallow, name.as_bytes(), 10);
    let mut deep = root.path().to_owned();
    while deep.as_os_str().len() < 3900 {
        deep.push("m".repeat(100));
    }
    fs::create_dir_all(&deep).unwrap();
    fs::rename(shallow, &deep).unwrap();

    let ended = run(&mut checksum(root.path()));
    assert_eq!(shown(&ended.stdout), sha256sum(&readable));
    let complaint = String::from_utf8(ended.stderr).unwrap();
    let expected = format!("checksum: {:?}: File name too long", deep.join(name));
    assert!(complaint.starts_with(&expected), "{complaint}");
    assert_eq!(ended.status.code(), Some(1));
}

#[test]
fn a_missing_folder_or_argument_is_an_error() {
    let root = tempdir().unwrap();
    let ended = run(&mut checksum(&root.path().join("absent")));
    assert!(
        shown(&ended.stderr).contains("absent\\\": No such file"),
        "{ended:?}"
    );
    assert_eq!(ended.status.code(), Some(1));
    assert_eq!(run(&mut example("checksum")).status.code(), Some(2));
    assert_eq!(
        run(checksum(root.path()).arg("more")).status.code(),
        Some(2)
    );
}

#[test]
fn ctrl_c_stops_it_in_the_middle_of_a_file() {
    let (root, small) = endless_tree();
    let mut child = checksum(root.path()).spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    let (first, stdout) = within_watchdog(move || {
        let mut first = Vec::new();
        stdout.read_until(b'\n', &mut first).unwrap();
        (first, stdout)
    });
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();

    let ended = finish(child);
    assert_eq!(ended.status.code(), Some(130));
    assert_eq!(shown(&ended.stderr), "checksum: interrupted\\n");
    assert_eq!(shown(&first), sha256sum(&[small]));
    assert_eq!(io::read_to_string(stdout).unwrap(), "");
}

#[test]
fn it_stops_quietly_when_its_reader_has_left() {
    let (root, _) = endless_tree();
    // Unlike closing a pipe, this holds even if another test's fork has copied the descriptor.
    let (reader, writer) = UnixStream::pair().unwrap();
    reader.shutdown(Shutdown::Read).unwrap();
    let ended = run(checksum(root.path()).stdout(OwnedFd::from(writer)));
    assert_eq!(shown(&ended.stderr), "");
    assert_eq!(ended.status.code(), Some(141));
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let (root, _) = endless_tree();
    let full = File::options().write(true).open("/dev/full").unwrap();
    let ended = run(checksum(root.path()).stdout(full));
    assert!(
        shown(&ended.stderr).contains("cannot write the output: No space"),
        "{ended:?}"
    );
    assert_eq!(ended.status.code(), Some(1));
}
