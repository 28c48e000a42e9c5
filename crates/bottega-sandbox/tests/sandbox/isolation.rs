//! What a sandbox cannot see or do.

use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;

use bottega_sandbox::{Host, Mount};
use nix::libc;

use crate::support::{
    Fixture, bubblewrap_without, host, install_program, python, refused, stdout, supervisor,
};

#[tokio::test]
async fn only_the_shared_and_scratch_folders_are_writable() {
    let mut fixture = Fixture::new();
    let skill = fixture.folder_with("skill", "run", "#!/bin/sh\necho ran");
    fixture.spec.mounts.push(Mount::read_only(skill, "/skills/one"));
    let sandbox = fixture.start().await;
    assert_eq!(stdout(&sandbox, "/skills/one/run").await, "ran");
    for folder in ["/", "/usr", "/etc", "/dev", "/run", "/skills", "/skills/one"] {
        refused(&sandbox, &format!("touch {folder}/new"), "Read-only").await;
    }
    assert!(sandbox.write_file("/skills/one/run", b"").await.is_err());
    stdout(&sandbox, "touch new /tmp/new /var/tmp/new /dev/shm/new ~/new").await;
}

#[tokio::test]
async fn a_skills_scripts_run_by_their_first_line() {
    let mut fixture = Fixture::new();
    let scripts = [
        ("bash", "#!/bin/bash\necho ran"),
        ("env", "#!/usr/bin/env python3\nprint('ran')"),
        ("python", "#!/usr/bin/python3\nprint('ran')"),
    ];
    for (name, text) in scripts {
        let skill = fixture.folder_with(name, "run", text);
        fixture.spec.mounts.push(Mount::read_only(skill, format!("/skills/{name}")));
    }
    let sandbox = fixture.start().await;
    assert_eq!(stdout(&sandbox, "for run in /skills/*/run; do $run; done").await, "ran\nran\nran");
}

/// As under a `/root` of mode 0700, which the user that root's sandboxes run as cannot enter.
#[tokio::test]
async fn the_program_and_its_data_may_be_in_a_private_folder() {
    let fixture = Fixture::new();
    assert_eq!(fixture.data.path().metadata().unwrap().mode() & 0o777, 0o700);
    let program = fixture.data.path().join("program");
    install_program(&supervisor(), &program);
    stdout(&fixture.start_on(&Host::new(program)).await, "touch new").await;
    fixture.workspace.open("new").unwrap();
}

#[tokio::test]
async fn there_is_no_network() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    refused(&sandbox, &format!("echo >/dev/tcp/127.0.0.1/{port}"), "refused").await;
    // Some kernels put idle tunnel devices in every namespace, but no route leads to them.
    assert_eq!(stdout(&sandbox, "grep -vc -e ^Iface -e ^lo /proc/net/route; true").await, "0");
    let namespace = std::fs::read_link("/proc/self/ns/net").unwrap();
    assert_ne!(stdout(&sandbox, "readlink /proc/self/ns/net").await, namespace.to_string_lossy());
}

#[tokio::test]
async fn the_hosts_files_and_environment_are_out_of_sight() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    let data = fixture.data.path().display().to_string();
    for path in ["/root", "/home", "/sys", "/etc/shadow", "/etc/ssl/private", "/var/lib", &data] {
        refused(&sandbox, &format!("ls {path}"), "No such file").await;
    }
    let names = stdout(&sandbox, "echo $(env | cut -d= -f1 | sort)").await;
    assert_eq!(names, "HOME LANG PATH PWD SHELL SHLVL TERM USER _");
    assert_eq!(stdout(&sandbox, "uname -n; cut -d: -f1 /etc/passwd").await, "sandbox\nsandbox");
}

#[tokio::test]
async fn other_processes_and_sandboxes_are_out_of_sight() {
    let (first, second) = (Fixture::new(), Fixture::new());
    let neighbour = first.start().await;
    let sandbox = second.start().await;
    stdout(&neighbour, "touch mine /tmp/mine /dev/shm/mine; sleep 1000 &").await;
    assert_eq!(stdout(&sandbox, "cat /proc/[0-9]*/comm").await, "supervisor\nbash");
    assert_eq!(stdout(&sandbox, "find /workspace /tmp /dev/shm -name mine").await, "");
    for kind in ["cgroup", "ipc", "mnt", "net", "pid", "user", "uts"] {
        let script = format!("readlink /proc/self/ns/{kind}");
        assert_ne!(stdout(&sandbox, &script).await, stdout(&neighbour, &script).await);
    }
}

#[tokio::test]
async fn commands_have_no_privileges() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    assert_eq!(stdout(&sandbox, "touch file; id -un").await, "sandbox");
    let file = fixture.workspace.open("file").unwrap().metadata().unwrap();
    assert!(file.uid() != 0 && file.gid() != 0);
    for process in ["1", "self"] {
        let status = stdout(&sandbox, &format!("cat /proc/{process}/status")).await;
        let mut sets = status.lines().filter(|line| line.starts_with("Cap")).peekable();
        assert!(sets.peek().is_some() && sets.all(|set| set.ends_with("0000000000000000")));
        assert!(status.contains("NoNewPrivs:\t1") && status.contains("Seccomp:\t2"), "{status}");
    }
    refused(&sandbox, ": </dev/tty", "No such device").await;
}

#[tokio::test]
async fn the_filter_refuses_namespaces_and_needless_calls() {
    let (_folder, old) = bubblewrap_without("--size|--disable-userns");
    for host in [host(), old] {
        let fixture = Fixture::new();
        let sandbox = fixture.start_on(&host).await;
        refused(&sandbox, "unshare --user true", "not permitted").await;
        // Without the filter each of these would succeed or fail with another error.
        for (number, first, error) in [
            (libc::SYS_clone, libc::CLONE_NEWUSER | libc::CLONE_FS, libc::EPERM),
            (libc::SYS_clone3, 0, libc::ENOSYS),
            (libc::SYS_ptrace, -1, libc::EPERM),
            (libc::SYS_keyctl, -1, libc::EPERM),
            (libc::SYS_io_uring_setup, 0, libc::ENOSYS),
            (libc::SYS_shmget, 0, libc::ENOSYS),
            (libc::SYS_prlimit64, 1, libc::EPERM),
            (libc::SYS_socket, libc::AF_PACKET, libc::EAFNOSUPPORT),
        ] {
            let call =
                format!("ctypes.CDLL(None, use_errno=True).syscall({number}, {first}, 0, 0, 0)");
            let program = format!("import ctypes\nprint({call}, ctypes.get_errno())");
            assert_eq!(
                stdout(&sandbox, &python(&program)).await,
                format!("-1 {error}"),
                "{number}"
            );
        }
    }
}

#[tokio::test]
async fn commands_cannot_reach_the_supervisor() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    for script in ["readlink -v /proc/1/fd/0", "cat /proc/1/mem", "cat /proc/1/environ"] {
        refused(&sandbox, script, "Permission denied").await;
    }
    let inherited = stdout(&sandbox, "find /proc/self/fd/ -type l -printf '%l\\n'").await;
    assert!(!inherited.contains("socket") && !inherited.contains("cgroup"), "{inherited}");
    stdout(&sandbox, "for signal in {1..64}; do kill -$signal 1; done").await;
    assert_eq!(stdout(&sandbox, "echo alive").await, "alive");
}
