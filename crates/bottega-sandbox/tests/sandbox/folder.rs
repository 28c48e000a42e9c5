//! Shared folders and mount points, after a command has done its worst to them.

use std::io::read_to_string;

use bottega_sandbox::{Mount, SharedFolder};

use crate::support::{Fixture, python, refused, stdout};

fn paths(folder: &SharedFolder) -> Vec<String> {
    folder.files().unwrap().into_iter().map(|file| file.path).collect()
}

#[tokio::test]
async fn what_the_host_puts_or_adopts_can_be_changed_inside() {
    let fixture = Fixture::new();
    let workspace = &fixture.workspace;
    workspace.put("in/put.txt", &mut &b"1"[..]).unwrap();
    std::fs::create_dir(workspace.path().join("clone")).unwrap();
    std::fs::write(workspace.path().join("clone/file"), "2").unwrap();
    workspace.adopt().unwrap();
    let script = "echo a >>in/put.txt && echo b >>clone/file && touch in/new clone/new";
    stdout(&fixture.start().await, script).await;
    assert_eq!(paths(workspace), ["clone/file", "clone/new", "in/new", "in/put.txt"]);
    assert_eq!(read_to_string(workspace.open("in/put.txt").unwrap()).unwrap(), "1a\n");
    assert_eq!(workspace.files().unwrap()[0].size, 3);
}

#[tokio::test]
async fn the_host_never_follows_a_link_or_waits_on_a_fifo() {
    let fixture = Fixture::new();
    let workspace = &fixture.workspace;
    let outside = fixture.folder_with("outside", "key", "secret");
    let owner =
        |path: &std::path::Path| std::os::unix::fs::MetadataExt::uid(&path.metadata().unwrap());
    let script =
        "ln -s ../outside/key file; mkfifo fifo; for n in 1 2 3; do ln -s ../outside $n; done";
    stdout(&fixture.start().await, script).await;

    assert!(paths(workspace).is_empty());
    for path in ["file", "1/key", "fifo", "../outside/key", "/etc/passwd", ""] {
        assert!(workspace.open(path).is_err(), "{path}");
    }
    workspace.adopt().unwrap();
    for path in ["file", "1/key", "fifo"] {
        workspace.put(path, &mut &b"new"[..]).unwrap();
    }
    assert!(workspace.put("../escape", &mut &b""[..]).is_err());
    assert!(paths(&workspace.subfolder("2").unwrap()).is_empty());
    workspace.clone().remove().unwrap();
    assert_eq!(std::fs::read(outside.join("key")).unwrap(), b"secret");
    assert_eq!(owner(&outside.join("key")), owner(fixture.data.path()));
}

#[tokio::test]
async fn closed_modes_and_great_depth_stop_nothing() {
    let fixture = Fixture::new();
    let workspace = &fixture.workspace;
    let sandbox = fixture.start().await;
    let deep = "import os\nfor _ in range(25000): os.mkdir('d'); os.chdir('d')\nopen('far', 'w')";
    stdout(&sandbox, &python(deep)).await;
    stdout(&sandbox, "mkdir -p a/b; echo x >a/b/file; chmod 0 a/b/file a/b a .").await;
    sandbox.stop().await;

    assert_eq!(paths(workspace), ["a/b/file"]);
    assert_eq!(read_to_string(workspace.open("a/b/file").unwrap()).unwrap(), "x\n");
    stdout(&fixture.start().await, "chmod 0 a/b a .").await;
    workspace.clone().remove().unwrap();
    assert!(!workspace.path().exists());
    workspace.clone().remove().unwrap();
}

#[tokio::test]
async fn nothing_left_at_a_mount_point_redirects_the_mount() {
    for leftover in [
        "ln -s /usr skills; ln -s ../outside repo; ln -s /etc in; ln -s .. own",
        "echo work >skills; mkfifo repo; mkdir -p in/file/deeper; touch own",
        "mkdir skills repo in own; ln -s /etc/passwd in/file; chmod 0 skills repo in own .",
    ] {
        let mut fixture = Fixture::new();
        let outside = fixture.folder_with("outside", "key", "secret");
        let skills = fixture.folder_with("skills", "SKILL.md", "skill");
        let repository = SharedFolder::create(fixture.data.path().join("repository")).unwrap();
        let own = fixture.workspace.subfolder("own").unwrap();
        let sandbox = fixture.start().await;
        stdout(&sandbox, &format!("rmdir own; {leftover}")).await;
        sandbox.stop().await;

        fixture.spec.mounts.splice(
            0..0,
            [
                Mount::read_only(&skills, "/workspace/repo/.claude/skills"),
                Mount::read_only(&skills, "/workspace/skills"),
                Mount::read_only(skills.join("SKILL.md"), "/workspace/in/file"),
                Mount::writable(&repository, "/workspace/repo"),
                Mount::writable(&own, "/mnt/own"),
            ],
        );
        let sandbox = fixture.start().await;
        let script =
            "cat skills/SKILL.md in/file repo/.claude/skills/*; ls /mnt/own; touch repo/new";
        assert_eq!(stdout(&sandbox, script).await, "skillskillskill", "{leftover}");
        refused(&sandbox, "touch skills/new", "Read-only").await;
        assert_eq!(paths(&repository), ["new"]);
        assert_eq!(std::fs::read_dir(outside).unwrap().count(), 1);
        if leftover.contains("work") {
            assert_eq!(stdout(&sandbox, "cat skills.moved-*").await, "work");
        }
    }
}

#[test]
fn a_folder_is_removed_while_something_else_removes_a_part_of_it() {
    let scratch = tempfile::tempdir().unwrap();
    for round in 0..30 {
        let path = scratch.path().join(round.to_string());
        let folder = SharedFolder::create(&path).unwrap();
        let part = path.join("part");
        for number in 0..40 {
            folder.put(&format!("part/{number}/inner/file"), &mut &b""[..]).unwrap();
        }
        std::thread::scope(|threads| {
            threads.spawn(|| std::fs::remove_dir_all(&part));
            folder.remove().unwrap();
        });
        assert!(!path.exists());
    }
}
