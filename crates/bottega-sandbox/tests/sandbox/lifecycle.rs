//! Starting, failing to start, idling, and leaving nothing behind.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use bottega_sandbox::{Command, Error, Host, Mount, Obstacle, Sandbox};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Fixture, bubblewrap_without, eventually, host, stdout};

/// Makes this test program play a host, in a process that a test can kill or examine alone.
const PLAY_HOST: &str = "SANDBOX_TEST_PLAY_HOST";

fn read(process: i32, file: &str) -> String {
    std::fs::read_to_string(format!("/proc/{process}/{file}")).unwrap_or_default()
}

fn parent(process: i32) -> i32 {
    let status = read(process, "status");
    status.lines().find_map(|line| line.strip_prefix("PPid:\t")).unwrap().parse().unwrap()
}

/// What one sandbox has on the host.
struct Traces {
    /// A background job, the shell, the supervisor, bubblewrap and the keeper.
    processes: [i32; 5],
    cgroups: Vec<PathBuf>,
}

impl Traces {
    /// Starts a job that can be found from outside by the returned name.
    async fn mark(fixture: &Fixture, sandbox: &Sandbox) -> String {
        let name = format!("job{}", fixture.data.path().file_name().unwrap().display());
        stdout(sandbox, &format!("(exec -a {name} sleep 1000) &")).await;
        name
    }

    async fn find(name: &str) -> Self {
        let mut job = None;
        eventually("the job started", || {
            let entries = std::fs::read_dir("/proc").unwrap().flatten();
            let mut processes =
                entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
            job = processes.find(|process| read(*process, "cmdline").starts_with(name));
            job.is_some()
        })
        .await;
        let line: Vec<_> =
            std::iter::successors(job, |child| Some(parent(*child))).take(5).collect();
        let memberships = read(line[0], "cgroup");
        let cgroups = memberships.lines().filter(|line| line.contains("/bottega-")).map(|line| {
            let [_, controller, path] = line.splitn(3, ':').collect::<Vec<_>>().try_into().unwrap();
            PathBuf::from(format!("/sys/fs/cgroup/{controller}{path}"))
        });
        let traces = Self { processes: line.try_into().unwrap(), cgroups: cgroups.collect() };
        assert!(traces.cgroups.iter().all(|cgroup| cgroup.exists()));
        traces
    }

    fn are_gone(&self) -> bool {
        self.processes.iter().all(|process| read(*process, "cmdline").is_empty())
            && !self.cgroups.iter().any(|cgroup| cgroup.exists())
    }
}

fn play_host(test: &str) -> std::process::Child {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", test, "--nocapture"]).env(PLAY_HOST, "1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

#[tokio::test]
async fn check_passes_here_and_with_an_older_bubblewrap() {
    host().check().await.unwrap();
    let (_folder, old) = bubblewrap_without("--size|--disable-userns");
    old.check().await.unwrap();
}

#[tokio::test]
async fn what_is_missing_is_named_with_its_remedy() {
    let (_folder, ancient) = bubblewrap_without("--size|--perms");
    let absent = host().with_bubblewrap("/no/such/bwrap".into());
    for (host, expected) in
        [(absent, Obstacle::BubblewrapMissing), (ancient, Obstacle::BubblewrapTooOld)]
    {
        let error = host.check().await.unwrap_err();
        assert!(
            matches!(error, Error::Unavailable { obstacle, .. } if obstacle == expected),
            "{error}"
        );
        assert!(error.remedy().unwrap().contains("install bubblewrap"));
    }
    for program in ["/no/such/supervisor", "/bin/true"] {
        let error = Host::new(program.into()).check().await.unwrap_err();
        assert!(error.to_string().contains(program), "{error}");
    }
    for (mount, named) in [
        (Mount::read_only("/no/such/skill", "/skill"), "/no/such/skill"),
        (Mount::read_only("/usr", "/workspace/../etc"), "/workspace/../etc"),
    ] {
        let mut fixture = Fixture::new();
        fixture.spec.mounts.push(mount);
        let error = host().start(fixture.spec.clone()).await.unwrap_err();
        assert!(error.to_string().contains(named), "{error}");
    }
}

#[tokio::test]
async fn a_sandbox_outlives_the_thread_that_started_it() {
    let fixture = Fixture::new();
    let runtime = tokio::runtime::Handle::current();
    let spec = fixture.spec.clone();
    let thread = std::thread::spawn(move || runtime.block_on(host().start(spec)).unwrap());
    eventually("the thread ended", || thread.is_finished()).await;
    assert_eq!(stdout(&thread.join().unwrap(), "sleep 0.1; echo alive").await, "alive");
}

#[tokio::test]
async fn stopping_or_dropping_leaves_nothing() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    let traces = Traces::find(&Traces::mark(&fixture, &sandbox).await).await;
    sandbox.stop().await;
    assert!(traces.are_gone());

    let sandbox = fixture.start().await;
    let traces = Traces::find(&Traces::mark(&fixture, &sandbox).await).await;
    drop(sandbox);
    eventually("all was gone", || traces.are_gone()).await;
}

#[tokio::test]
async fn a_sandbox_that_dies_says_so() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    let traces = Traces::find(&Traces::mark(&fixture, &sandbox).await).await;
    assert!(sandbox.is_alive());
    kill(Pid::from_raw(traces.processes[2]), Signal::SIGKILL).unwrap();
    eventually("its death was noticed", || !sandbox.is_alive() && traces.are_gone()).await;
    assert!(matches!(sandbox.run(Command::new("true")).await, Err(Error::Stopped(_))));
}

#[tokio::test]
async fn a_killed_host_leaves_nothing() {
    if std::env::var_os(PLAY_HOST).is_some() {
        let fixture = Fixture::new();
        let sandbox = fixture.start().await;
        let name = Traces::mark(&fixture, &sandbox).await;
        drop(fixture);
        println!("\n{name}");
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let mut host = play_host("lifecycle::a_killed_host_leaves_nothing");
    let mut lines = BufReader::new(host.stdout.take().unwrap()).lines().map(Result::unwrap);
    let traces = Traces::find(&lines.find(|line| line.starts_with("job")).unwrap()).await;
    host.kill().unwrap();
    host.wait().unwrap();
    eventually("all was gone", || traces.are_gone()).await;
}

#[tokio::test]
async fn no_descriptor_is_left_open() {
    if std::env::var_os(PLAY_HOST).is_none() {
        let output = play_host("lifecycle::no_descriptor_is_left_open").wait_with_output().unwrap();
        return assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"));
    }
    let count = || Path::new("/proc/self/fd").read_dir().unwrap().count();
    let mut fixture = Fixture::new();
    fixture.spec.network = Some(bottega_sandbox::Egress::default());
    let before = count();
    fixture.start().await.stop().await;
    drop(fixture.start().await);
    eventually("all were closed", || {
        // The runtime reaps dropped children only when it wakes.
        count() <= before
    })
    .await;
}

#[tokio::test]
async fn an_idle_sandbox_is_never_scheduled() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    let traces = Traces::find(&Traces::mark(&fixture, &sandbox).await).await;
    stdout(&sandbox, "kill $!; wait").await;
    let switches = || {
        let statuses = traces.processes.map(|process| read(process, "status")).concat();
        statuses.lines().filter(|line| line.contains("ctxt_switches")).collect::<String>()
    };
    // Several of the watchdog's intervals in a row pass without a single wake.
    let (mut last, mut unchanged) = (switches(), 0);
    eventually("it fell idle", || {
        unchanged =
            if std::mem::replace(&mut last, switches()) == last { unchanged + 1 } else { 0 };
        unchanged > 50
    })
    .await;
    assert_eq!(stdout(&sandbox, "echo awake").await, "awake");
}
