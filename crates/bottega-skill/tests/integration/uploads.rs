use bottega_skill::{Bundle, Code, Digest, Policy, UploadedFile};

use crate::support::{MANIFEST, Zip, part, paths, refusal, upload_with};

fn upload(parts: Vec<UploadedFile>) -> Result<Bundle, bottega_skill::Error> {
    Bundle::from_upload(parts, Policy::Strict)
}

fn nameless(contents: impl Into<Vec<u8>>) -> UploadedFile {
    UploadedFile { name: None, contents: contents.into() }
}

#[test]
fn every_client_shape_gives_the_same_version() {
    let digest = upload_with([]).unwrap().digest();
    for (parts, folder) in [
        (vec![nameless(MANIFEST)], None),
        (vec![part("upload", MANIFEST)], None),
        (vec![part("./Skill.MD", MANIFEST)], None),
        (vec![part("repo\\demo\\SKILL.md", MANIFEST), part("repo/README.md", "")], Some("demo")),
        (vec![part("demo/SKILL.md", MANIFEST), part("demo/.git/SKILL.md", "")], Some("demo")),
        (vec![nameless(Zip::skill().bytes())], Some("demo")),
        (vec![part("../x/demo.skill", Zip::skill().bytes())], Some("demo")),
    ] {
        let bundle = upload(parts).unwrap();
        assert_eq!((bundle.digest(), bundle.folder_name()), (digest, folder));
    }
}

#[test]
fn only_a_lone_part_may_be_nameless_or_an_archive() {
    assert_eq!(refusal(upload_with([nameless("x")])), Code::PathInvalid);
    assert_eq!(refusal(upload(vec![])), Code::ManifestMissing);
    assert_eq!(refusal(upload(vec![part("demo.zip", "<html>")])), Code::ZipDamaged);
    let bundle = upload_with([part("a.zip", Zip::skill().bytes())]).unwrap();
    assert_eq!(paths(&bundle), ["SKILL.md", "a.zip"]);
}

#[test]
fn unsafe_paths_are_refused() {
    let (long_name, long_path) = ("é".repeat(128), "a/".repeat(512) + "b");
    for path in [
        "../a",
        "a/../b",
        "a\\..\\b",
        "/etc/a",
        "\\\\host\\a",
        "C:\\a",
        "c:a",
        "./C:/a",
        "a\0b",
        "a\nb",
        "a\u{1b}[0m",
        ".git/../a",
        &long_name,
        &long_path,
    ] {
        let error = upload_with([part(path, "")]).unwrap_err();
        assert_eq!(error.diagnostics()[0].code, Code::PathInvalid, "{path}");
        assert!(!error.to_string().contains(char::is_control), "{error}");
    }
}

#[test]
fn conflicting_paths_are_refused() {
    for parts in [
        vec![part("a", "1"), part("./a", "2")],
        vec![part("a", ""), part("a.txt", ""), part("a/b/c", "")],
        vec![part("SKILL.md/a", "")],
    ] {
        assert_eq!(refusal(upload_with(parts)), Code::PathConflict);
    }
    let spellings = vec![part("skill.md", MANIFEST), part("Skill.md", MANIFEST)];
    assert_eq!(refusal(upload(spellings)), Code::PathConflict);
}

#[test]
fn the_exact_spelling_wins_and_other_files_are_kept() {
    let parts = [part("skill.md", "notes"), part(".env", ""), part("a", "1"), part("a", "1")];
    assert_eq!(paths(&upload_with(parts).unwrap()), [".env", "SKILL.md", "a", "skill.md"]);
}

/// The value was worked out from the definition in the manual, apart from this crate.
#[test]
fn the_digest_is_as_documented() {
    let digest = upload_with([part("a/b.txt", "hi")]).unwrap().digest();
    let text = "755c69121382491830654ebb57edb329fbed90ab76784e908918dd693b5f5371";
    assert_eq!(digest.to_string(), text);
    assert_eq!(serde_json::to_value(digest).unwrap(), text);
    assert_eq!(serde_json::from_value::<Digest>(text.into()).unwrap(), digest);
    assert!(text[1..].parse::<Digest>().is_err());
}
