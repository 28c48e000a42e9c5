//! Reading, writing, listing and searching through the supervisor.

use std::fmt::Debug;

use bottega_sandbox::{Error, FileFault};

use crate::support::{Fixture, stdout};

fn fault<T: Debug>(result: Result<T, Error>) -> FileFault {
    match result {
        Err(Error::File { kind, .. }) => kind,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn files_round_trip_from_the_working_folder() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    stdout(&sandbox, "cd /tmp").await;
    let large: Vec<u8> = (0..=255).cycle().take(3 << 20).collect();
    assert!(!sandbox.write_file("a/b/file", &large).await.unwrap());
    assert_eq!(sandbox.read_file("/workspace/a/b/file", u64::MAX).await.unwrap(), large);
    assert!(sandbox.write_file("a/b/file", b"short").await.unwrap());
    assert!(!sandbox.write_file("top", b"").await.unwrap());
    assert_eq!(stdout(&sandbox, "cat /workspace/a/b/file").await, "short");
    assert_eq!(sandbox.list_folder(".").await.unwrap(), ["a/", "top"]);

    assert_eq!(fault(sandbox.read_file("a/b/file", 4).await), FileFault::TooLarge { size: 5 });
    assert_eq!(fault(sandbox.read_file("missing", 9).await), FileFault::NotFound);
    assert_eq!(fault(sandbox.list_folder("missing").await), FileFault::NotFound);
    assert_eq!(fault(sandbox.read_file("a", 9).await), FileFault::IsFolder);
    assert_eq!(fault(sandbox.write_file("a", b"").await), FileFault::IsFolder);
}

#[tokio::test]
async fn links_resolve_inside_and_special_files_are_refused() {
    let fixture = Fixture::new();
    let secret = fixture.folder_with("private", "key", "secret").join("key");
    let sandbox = fixture.start().await;
    let script = format!("ln -s {} out; ln -s /etc/group in; mkfifo fifo", secret.display());
    stdout(&sandbox, &script).await;
    assert_eq!(sandbox.read_file("in", 99).await.unwrap(), b"sandbox:x:1000:\n");
    assert_eq!(fault(sandbox.read_file("out", 99).await), FileFault::NotFound);
    fault(sandbox.write_file("out", b"changed").await);
    assert_eq!(std::fs::read(secret).unwrap(), b"secret");

    let descriptors = (0..16).map(|number| format!("/proc/self/fd/{number}"));
    let special = ["fifo", "/dev/zero", "/proc/self/mem", "/proc/self/maps", "nul\0"];
    for path in descriptors.chain(special.map(String::from)) {
        fault(sandbox.read_file(&path, 99).await);
        fault(sandbox.write_file(&path, b"x").await);
    }
}

#[tokio::test]
async fn glob_lists_the_newest_first() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    let script = "mkdir -p a/b many; touch -d 2001-01-01 old.py; touch -d 2002-01-01 a/b/new.py \
        a/other.txt many/{1..300}; ln -s .. a/loop";
    stdout(&sandbox, script).await;
    for (pattern, path, expected) in [
        ("**/*.py", None, "/workspace/a/b/new.py\n/workspace/old.py"),
        ("*.py", None, "/workspace/old.py"),
        ("./a/*/*.{py,rs}", None, "/workspace/a/b/new.py"),
        ("*.txt", Some("a"), "/workspace/a/other.txt"),
        ("/workspace/a/**/new.py", Some("/tmp"), "/workspace/a/b/new.py"),
        ("*.rs", None, "No matches."),
    ] {
        assert_eq!(sandbox.glob(pattern, path).await.unwrap(), expected, "{pattern}");
    }
    let many = sandbox.glob("many/*", None).await.unwrap();
    assert!(many.lines().count() == 201 && many.contains("newest of 300 matches"), "{many}");
    assert!(matches!(sandbox.glob("[", None).await, Err(Error::Invalid(_))));
    assert_eq!(fault(sandbox.glob("*", Some("missing")).await), FileFault::NotFound);
}

#[tokio::test]
async fn grep_gives_matching_lines_within_bounds() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    let script = "printf 'one\\r\\ntwo\\r\\n' >.text; printf 'two\\0' >binary; mkfifo fifo; \
        mkdir .git; echo two >.git/x; echo two >ignored; echo ignored >.gitignore; \
        seq 100000 >/tmp/numbers; printf '%9000sneedle%9000s' >/tmp/long";
    stdout(&sandbox, script).await;
    assert_eq!(sandbox.grep("^tw.$", None).await.unwrap(), "/workspace/.text:2:two");
    assert_eq!(sandbox.grep("two", Some("ignored")).await.unwrap(), "/workspace/ignored:1:two");
    let many = sandbox.grep(r"\d", Some("/tmp/numbers")).await.unwrap();
    assert!(many.len() < 30_100 && many.contains("there are more matches"));
    let long = sandbox.grep("needle", Some("/tmp")).await.unwrap();
    assert!(long.len() < 600 && long.contains("needle"));
    assert!(matches!(sandbox.grep("(", None).await, Err(Error::Invalid(_))));
}
