//! Each limit holds, says so, and leaves the sandbox usable.

use std::time::Duration;

use bottega_sandbox::{Command, Ending, Error, Limits};

use crate::support::{Fixture, bubblewrap_without, eventually, host, python, refused, run, stdout};

#[tokio::test]
async fn a_command_gets_the_default_time_and_no_more_than_the_most() {
    let limits = Limits { command_seconds: 1, max_command_seconds: 1, ..Limits::default() };
    let fixture = Fixture::with_limits(limits);
    let sandbox = fixture.start().await;
    for timeout in [None, Some(Duration::MAX)] {
        let output = sandbox.run(Command { timeout, ..Command::new("sleep 1000") }).await.unwrap();
        assert_eq!(output.ending, Ending::TimedOut);
    }
}

#[tokio::test]
async fn memory_of_every_kind_counts_together() {
    let hold = |taking: &str| python(&format!("import mmap, os, time\n{taking}\ntime.sleep(1000)"));
    for host in [host(), host().without_cgroups()] {
        let fixture = Fixture::with_limits(Limits { memory_mib: 128, ..Limits::default() });
        let sandbox = fixture.start_on(&host).await;
        for script in [
            hold("held = b'x' * (200 << 20)"),
            hold("os.fork(); os.fork(); held = b'x' * (50 << 20)"),
            hold("m = mmap.mmap(-1, 200 << 20)\nfor _ in range(200): m.write(b'x' * (1 << 20))"),
            hold("f = os.memfd_create('')\nfor _ in range(200): os.write(f, b'x' * (1 << 20))"),
            format!("head -c 60M /dev/zero >/tmp/file; {}", hold("held = b'x' * (80 << 20)")),
        ] {
            let output = run(&sandbox, &script).await;
            assert_eq!(output.ending, Ending::MemoryLimit { mib: 128 }, "{script}: {output:?}");
        }
        stdout(&sandbox, "rm /tmp/file").await;
        // Pages that a fork shares count once.
        let forks =
            "import os, time\nheld = b'x' * (60 << 20)\nos.fork(); os.fork(); time.sleep(0.3)";
        stdout(&sandbox, &python(forks)).await;
    }
}

#[tokio::test]
async fn scratch_folders_cannot_wedge_the_sandbox() {
    let fixture = Fixture::with_limits(Limits { memory_mib: 64, ..Limits::default() });
    let sandbox = fixture.start().await;
    for folder in ["/tmp", "/dev/shm"] {
        refused(&sandbox, &format!("cat /dev/zero >{folder}/file"), "No space left").await;
    }
    stdout(&sandbox, "rm /tmp/file /dev/shm/file").await;

    let (_folder, old) = bubblewrap_without("--size|--disable-userns");
    let sandbox = fixture.start_on(&old).await;
    let output = run(&sandbox, "head -c 100M /dev/zero >/tmp/file").await;
    assert_eq!(output.ending, Ending::MemoryLimit { mib: 64 });
    assert_eq!(stdout(&sandbox, "ls /tmp").await, "home");
}

#[tokio::test]
async fn a_fork_bomb_is_killed_and_takes_nothing_from_a_neighbour() {
    let limits = Limits { processes: 40, ..Limits::default() };
    let first = Fixture::with_limits(limits);
    let second = Fixture::with_limits(limits);
    let sandbox = first.start().await;
    let neighbour = second.start().await;
    let threads = "import threading, time\n\
        while True: threading.Thread(target=time.sleep, args=[1000]).start()";
    let bomb = "bomb() { bomb | bomb; }; bomb";
    for script in [bomb, "while :; do sleep 1000 & done", &python(threads)] {
        let within = "for _ in {1..35}; do sleep 0.2 & done; wait";
        let (output, calm) = tokio::join!(run(&sandbox, script), run(&neighbour, within));
        assert_eq!(output.ending, Ending::ProcessLimit { processes: 40 }, "{script}");
        assert_eq!((calm.ending, &*calm.stderr), (Ending::Exited(0), ""));
        assert_eq!(stdout(&sandbox, "cat /proc/[0-9]*/comm").await, "supervisor\nbash");
    }
}

#[tokio::test]
async fn a_full_workspace_can_be_cleared() {
    for script in [
        "cat /dev/zero >file",
        "for n in {1..9}; do head -c 1M /dev/zero >$n; done; sleep 1000",
        "mkdir hidden; exec 3>hidden/1 4>hidden/2; chmod 0 hidden; \
         head -c 3M /dev/zero >&3; head -c 3M /dev/zero >&4; sleep 1000",
        "exec 3>1 4>2; rm 1 2; head -c 3M /dev/zero >&3; head -c 3M /dev/zero >&4; sleep 1000",
        "touch {1..2000}; sleep 1000",
    ] {
        let fixture = Fixture::with_limits(Limits { disk_mib: 4, ..Limits::default() });
        let sandbox = fixture.start().await;
        assert_eq!(run(&sandbox, script).await.ending, Ending::DiskLimit { mib: 4 }, "{script}");
        let too_much = sandbox.write_file("more", &vec![1; 4 << 20]).await;
        assert!(too_much.unwrap_err().to_string().contains("disk limit of 4 MiB"));
        stdout(&sandbox, "sleep 0.2").await;
        sandbox.stop().await;

        let sandbox = fixture.start().await;
        stdout(&sandbox, "sleep 0.2; chmod -R u+rwx .; rm -rf ./*; head -c 1M /dev/zero >1").await;
        sandbox.write_file("more", &vec![1; 1 << 20]).await.unwrap();
    }
}

#[tokio::test]
async fn background_jobs_are_watched_between_commands() {
    let fixture = Fixture::with_limits(Limits { disk_mib: 4, ..Limits::default() });
    let sandbox = fixture.start().await;
    let job = "mkfifo gate; (read <gate; head -c 3M /dev/zero | tee 1 >2; sleep 1000) & echo $!";
    let job = stdout(&sandbox, job).await;
    std::fs::write(fixture.workspace.path().join("gate"), "\n").unwrap();
    let written = || fixture.workspace.files().unwrap().iter().map(|file| file.size).sum::<u64>();
    eventually("the job wrote", || written() >= 4 << 20).await;
    let killed = async {
        while sandbox.list_folder(&format!("/proc/{job}")).await.is_ok() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_mins(1), killed).await.unwrap();
    let output = run(&sandbox, "true").await;
    assert!(
        output.ending == Ending::Exited(0) && output.stderr.contains("disk limit"),
        "{output:?}"
    );
}

#[tokio::test]
async fn limits_are_read_strictly_and_checked() {
    let limits: Limits = serde_json::from_str(r#"{"processes": 0}"#).unwrap();
    assert_eq!(limits, Limits { processes: 0, ..Limits::default() });
    assert!(serde_json::from_str::<Limits>(r#"{"memory": 1}"#).is_err());
    let started = host().start(Fixture::with_limits(limits).spec.clone()).await;
    assert!(matches!(started, Err(Error::Start(reason)) if reason.contains("processes")));
}
