use std::io::Cursor;

use bottega_skill::{Bundle, Code, Policy};
use zip::write::SimpleFileOptions;

use crate::support::{MANIFEST, Zip, codes, patch_last_record, paths, record, refusal};

fn patched(zip: Zip, offset: usize, value: &[u8]) -> Result<Bundle, bottega_skill::Error> {
    let mut bytes = zip.bytes();
    patch_last_record(&mut bytes, offset, value);
    Bundle::from_zip(&bytes, Policy::Strict)
}

#[test]
fn a_repeated_name_must_repeat_its_contents() {
    let twice = |second| {
        patched(Zip::skill().file("demo/a", "1").file("demo/b", second), record::NAME, b"demo/a")
    };
    assert_eq!(paths(&twice("1").unwrap()), ["SKILL.md", "a"]);
    assert!(twice("2").unwrap_err().to_string().starts_with("a: duplicate entry"));
}

#[test]
fn damage_and_unsupported_features_are_named() {
    for (offset, value, mention) in [
        (record::FLAGS, &[1, 0], "encrypted"),
        (record::METHOD, &[12, 0], "compression method"),
        (record::CHECKSUM, &[0, 0], "damaged"),
        (record::SIZE, &[1, 0], "damaged"),
    ] {
        let error = patched(Zip::skill(), offset, value).unwrap_err();
        assert!(error.to_string().contains(mention), "{error}");
    }
    assert_eq!(refusal(Bundle::from_zip(b"", Policy::Strict)), Code::ZipDamaged);
    assert_eq!(refusal(Zip::empty().load()), Code::ManifestMissing);
}

#[test]
fn entries_may_not_share_their_data() {
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let zip = Zip::skill().file_with("demo/a", [0; 4096], stored).overlap("demo/a", "demo/b");
    assert_eq!(refusal(zip.load()), Code::ZipDamaged);
}

#[test]
fn zip64_and_code_page_437_are_read() {
    let zip64 = SimpleFileOptions::default().large_file(true);
    let zip = Zip::empty().file_with("SKILL.md", MANIFEST, zip64).file("cafe", "");
    assert_eq!(paths(&patched(zip, record::NAME, b"caf\x82").unwrap()), ["SKILL.md", "café"]);
}

#[test]
fn links_within_the_skill_become_copies() {
    let zip = Zip::empty()
        .link("demo/SKILL.md", "docs/main.md")
        .file("demo/docs/main.md", MANIFEST)
        .link("demo/docs/again.md", "../SKILL.md")
        .link("demo/more", "./docs/")
        .link("demo/gone", "missing")
        .link("demo/loop", "loop")
        .link("elsewhere", "/etc");
    let bundle = zip.load().unwrap();
    assert_eq!(
        paths(&bundle),
        ["SKILL.md", "docs/again.md", "docs/main.md", "more/again.md", "more/main.md"]
    );
    assert!(bundle.files().iter().all(|file| file.contents() == MANIFEST.as_bytes()));
    assert_eq!(codes(bundle.warnings()), [Code::LeftOut; 2]);
}

#[test]
fn links_out_of_the_skill_are_refused() {
    for target in ["/etc/passwd", "../other", "a/../../other", "C:\\a"] {
        let zip = Zip::skill().file("other", "").link("demo/link", target);
        assert_eq!(refusal(zip.load()), Code::LinkOutside, "{target}");
    }
}

#[test]
fn a_written_zip_is_reproducible_and_keeps_modes() {
    let options = SimpleFileOptions::default().unix_permissions(0o700);
    let one = Zip::empty().file_with("run: é", "x", options).file("SKILL.md", MANIFEST);
    let other = Zip::skill().file_with("demo/run: é", "x", options.unix_permissions(0o4775));
    let bytes = one.load().unwrap().to_zip().unwrap();
    assert_eq!(bytes, other.load().unwrap().to_zip().unwrap());

    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    assert_eq!(archive.len(), 2);
    for (name, mode) in [("demo/SKILL.md", 0o100_644), ("demo/run: é", 0o100_755)] {
        let file = archive.by_name(name).unwrap();
        assert_eq!(file.unix_mode(), Some(mode));
        assert_eq!(file.last_modified(), Some(zip::DateTime::default()));
    }
}
