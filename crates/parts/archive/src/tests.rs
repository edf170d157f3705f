use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use tar::{Builder, EntryType, Header};

use crate::{Copied, Error, Target};

/// With names that the library would refuse to write.
fn archive(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut archive = Builder::new(Vec::new());
    for (kind, name, link) in entries {
        let content = if kind.is_file() { "planted" } else { "" };
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name_literal(link).unwrap();
        header.set_entry_type(*kind);
        header.set_mode(0o4755);
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

fn unpack(archive: &[u8], folder: &Path) -> Result<Copied, Error> {
    Target { path: folder.into(), name: Some("copy".into()) }.unpack(archive, drop)
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn an_archive_chooses_neither_the_name_of_the_copy_nor_a_setuid_bit() {
    let folder = tempfile::tempdir().unwrap();
    unpack(&archive(&[(EntryType::Regular, ".bashrc", "")]), folder.path()).unwrap();
    assert_eq!(names_in(folder.path()), ["copy"]);
    assert_eq!(folder.path().join("copy").metadata().unwrap().permissions().mode() & 0o7700, 0o700);
}

#[test]
fn a_file_that_is_cut_short_leaves_the_old_one() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("copy"), "old").unwrap();
    unpack(&archive(&[(EntryType::Regular, "a", "")])[..515], folder.path()).unwrap_err();
    assert_eq!(names_in(folder.path()), ["copy"]);
    assert_eq!(fs::read(folder.path().join("copy")).unwrap(), b"old");
}

#[test]
fn a_name_of_megabytes_is_not_read() {
    let mut archive = Builder::new(Vec::new());
    let mut header = Header::new_gnu();
    header.set_size(0);
    archive.append_data(&mut header, "a".repeat(2 << 20), &[][..]).unwrap();
    let error = unpack(&archive.into_inner().unwrap(), tempfile::tempdir().unwrap().path()).unwrap_err();
    assert!(error.to_string().contains("over 1 MiB"), "{error}");
}

fn entry() -> impl Strategy<Value = (EntryType, &'static str, &'static str)> {
    use EntryType::{Directory, Link, Regular, Symlink};
    let names =
        &["t", "t/a", "t/a", "t/a/b", "t/a/kept", "t/kept", "t/../kept", "t/a/../../x", "..", "../x", "./x", "u/x"];
    let links = &[".", "..", "../..", "../kept", "kept", "a"];
    (select(&[Regular, Directory, Symlink, Symlink, Link][..]), select(&names[..]), select(&links[..]))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 600, ..Default::default() })]

    /// The second meets the links that the first has left.
    #[test]
    fn no_two_archives_write_outside_the_copy(archives in [prop::collection::vec(entry(), 1..4), prop::collection::vec(entry(), 1..4)]) {
        let outer = tempfile::tempdir()?;
        let folder = outer.path().join("x/y/target");
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("kept"), "mine")?;
        for entries in archives {
            let _ = unpack(&archive(&entries), &folder);
        }
        prop_assert_eq!(fs::read(folder.join("kept"))?, b"mine");
        prop_assert!(names_in(&folder).iter().all(|name| name == "copy" || name == "kept"));
        prop_assert_eq!([names_in(&outer.path().join("x")), names_in(&outer.path().join("x/y"))], [["y"], ["target"]]);
    }
}
