use std::path::Path;

use bottega_skill::{Code, Discovery, default_roots, discover};
use tempfile::TempDir;

use crate::support::{Zip, codes, fifo, link, write};

fn add_skill(root: &Path, folder: &str) {
    let name = folder.rsplit('/').next().unwrap();
    write(root, &format!("{folder}/SKILL.md"), format!("---\nname: {name}\ndescription: a\n---"));
}

fn search(root: &Path, paths: &[&str]) -> Discovery {
    discover(&paths.iter().map(|path| root.join(path)).collect::<Vec<_>>())
}

fn relative<'a>(root: &Path, path: &'a Path) -> &'a str {
    path.strip_prefix(root).unwrap().to_str().unwrap()
}

fn found<'a>(root: &Path, discovery: &'a Discovery) -> Vec<&'a str> {
    discovery.skills.iter().map(|skill| relative(root, &skill.path)).collect()
}

#[test]
fn each_real_folder_is_listed_once_and_loops_end() {
    let folder = TempDir::new().unwrap();
    let root = folder.path();
    for path in ["tree/z", "tree/.claude/skills/a", "tree/z/inner", "tree/node_modules/b", "far/c"]
    {
        add_skill(root, path);
    }
    link(root, "tree/alias", "z");
    link(root, "tree/c", "../far/c");
    link(root, "tree/deep/loop", "..");
    link(root, "root", "tree");
    write(root, "packed.skill", Zip::skill().bytes());

    let discovery = search(root, &["packed.skill", "root", "tree", "far/c/SKILL.md"]);
    assert_eq!(
        found(root, &discovery),
        ["packed.skill", "root/.claude/skills/a", "root/c", "root/z"]
    );
    assert!(discovery.skipped.is_empty());
}

#[test]
fn every_failure_is_reported_and_hides_nothing() {
    let folder = TempDir::new().unwrap();
    let root = folder.path();
    add_skill(root, "tree/good");
    write(root, "tree/skill.md", "# How to write a skill");
    write(root, "tree/broken/SKILL.md", "---\n");
    link(root, "tree/dangling", "nowhere");
    link(root, "tree/half/SKILL.md", "nowhere");
    link(root, "tree/itself", "itself");
    write(root, "tree/pipe/other", "");
    fifo(&root.join("tree/pipe/SKILL.md"));

    let discovery = search(root, &["missing", "tree"]);
    assert_eq!(found(root, &discovery), ["tree/good"]);
    let skipped = discovery.skipped.iter();
    let skipped =
        skipped.map(|skip| (relative(root, &skip.path), skip.error.diagnostics()[0].code));
    assert_eq!(
        skipped.collect::<Vec<_>>(),
        [
            ("missing", Code::Unreadable),
            ("tree", Code::FrontmatterMissing),
            ("tree/broken", Code::FrontmatterUnclosed),
            ("tree/dangling", Code::LinkDangling),
            ("tree/half", Code::LinkDangling),
            ("tree/itself", Code::LinkDangling),
            ("tree/pipe", Code::Unreadable),
        ]
    );
}

#[test]
fn skills_that_share_a_name_are_both_listed() {
    let folder = TempDir::new().unwrap();
    let root = folder.path();
    add_skill(root, "user/a");
    add_skill(root, "project/a");
    let discovery = search(root, &["user", "project"]);
    assert_eq!(found(root, &discovery), ["user/a", "project/a"]);
    let warnings = [0, 1].map(|index| codes(discovery.skills[index].manifest.warnings()));
    assert_eq!(warnings, [vec![], vec![Code::NameTaken]]);
}

#[test]
fn default_roots_run_from_the_user_to_the_repository_root() {
    let folder = TempDir::new().unwrap();
    let root = &folder.path().canonicalize().unwrap();
    let expected = [
        "home/.claude/skills",
        "home/.agents/skills",
        "repo/a/.agents/skills",
        "repo/.claude/skills",
    ];
    for skills in expected.iter().chain(&[".claude/skills", "repo/a/b/c/.claude/skills"]) {
        write(root, &format!("{skills}/file"), "");
    }
    write(root, "repo/.git", "");
    link(root, "repo/.agents/skills", "../.claude/skills");

    let home = root.join("home");
    let expected = expected.map(|path| root.join(path));
    assert_eq!(default_roots(&root.join("repo/a/b"), Some(&home)), expected);
    assert_eq!(default_roots(&home, Some(&home)), expected[..2]);
}
