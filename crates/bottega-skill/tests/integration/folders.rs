use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bottega_skill::{Bundle, Code, Policy};
use tempfile::TempDir;

use crate::support::{MANIFEST, codes, fifo, link, part, paths, refusal, upload_with, write};

fn skill() -> (TempDir, PathBuf) {
    let root = TempDir::new().unwrap();
    write(root.path(), "demo/SKILL.md", MANIFEST);
    let folder = root.path().join("demo");
    (root, folder)
}

fn load(folder: &Path) -> Result<Bundle, bottega_skill::Error> {
    Bundle::from_path(folder, Policy::Lenient)
}

#[test]
fn secrets_and_dependencies_are_left_out_and_named() {
    let (_root, folder) = skill();
    for path in [".env", "a/.env.local", "node_modules/b/c.js", "py/pyvenv.cfg", ".git/HEAD"] {
        write(&folder, path, "");
    }
    link(&folder, ".venv", "/usr");
    link(&folder, "settings", ".env");
    fifo(&folder.join("pipe"));

    let bundle = load(&folder).unwrap();
    assert_eq!(paths(&bundle), ["SKILL.md"]);
    let named: Vec<_> = bundle.warnings().iter().map(|warning| warning.file.as_str()).collect();
    assert_eq!(named, [".env", ".venv", "node_modules", "pipe", "py", "a/.env.local", "settings"]);
}

#[test]
fn links_within_the_skill_become_copies() {
    let (_root, folder) = skill();
    write(&folder, "docs/a.md", "text");
    link(&folder, "absolute.md", folder.join("docs/a.md"));
    link(&folder, "more", "../demo/docs");
    link(&folder, "deep/up", "..");
    let bundle = load(&folder).unwrap();
    assert_eq!(paths(&bundle), ["SKILL.md", "absolute.md", "docs/a.md", "more/a.md"]);
    assert_eq!(codes(bundle.warnings()), [Code::LeftOut]);
}

#[test]
fn links_out_of_the_skill_are_refused() {
    for target in ["../secret", "..", "../missing", "/"] {
        let (root, folder) = skill();
        write(root.path(), "secret", "key");
        link(&folder, "link", target);
        assert_eq!(refusal(load(&folder)), Code::LinkOutside, "{target}");
    }
}

#[test]
fn a_manifest_linked_from_elsewhere_loads_only_locally() {
    let (root, _folder) = skill();
    link(root.path(), "linked/demo/SKILL.md", "../../demo/SKILL.md");
    let linked = root.path().join("linked/demo");
    assert_eq!(codes(load(&linked).unwrap().warnings()), [Code::ManifestLinksOutside]);
    assert_eq!(refusal(Bundle::from_folder(&linked, Policy::Strict)), Code::ManifestLinksOutside);
}

#[test]
fn a_path_may_be_the_manifest_or_a_folder_above() {
    let (root, folder) = skill();
    write(&folder, "docs/a.md", "");
    write(root.path(), "README.md", "");
    for path in [folder.join("SKILL.md"), folder.join("docs/.."), root.path().to_owned()] {
        let bundle = load(&path).unwrap();
        assert_eq!(paths(&bundle), ["SKILL.md", "docs/a.md"]);
        assert_eq!(bundle.folder_name(), Some("demo"));
    }
    fifo(&root.path().join("pipe"));
    assert_eq!(refusal(load(&root.path().join("pipe"))), Code::Unreadable);
    assert_eq!(refusal(load(&root.path().join("README.md"))), Code::ManifestMissing);
    assert_eq!(refusal(load(&folder.join("docs/SKILL.md"))), Code::ManifestMissing);
}

#[test]
fn unpacking_sets_modes_and_lets_scripts_run() {
    let bundle = upload_with([part("a/b/run", "#!/bin/sh\n"), part("a/data", "#")]).unwrap();
    let root = TempDir::new().unwrap();
    let folder = root.path().join("new/demo");
    bundle.unpack(&folder).unwrap();
    let mode = |path| fs::metadata(folder.join(path)).unwrap().permissions().mode() & 0o7777;
    assert_eq!(["", "a", "a/b", "a/b/run"].map(mode), [0o755; 4]);
    assert_eq!(["SKILL.md", "a/data"].map(mode), [0o644; 2]);
}

#[test]
fn unpacking_never_goes_through_what_is_already_there() {
    let bundle = upload_with([part("a/b", "")]).unwrap();
    let (root, outside) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    link(root.path(), "a", outside.path());
    assert!(bundle.unpack(root.path()).is_err());
    assert!(bundle.unpack(&root.path().join("a")).is_err());
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}
