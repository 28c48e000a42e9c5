//! What a sandbox costs: its start against bare bubblewrap's, and each later tool call.
//!
//! The two sides of the comparison take turns, so that other load on the machine slows both.

#![allow(clippy::print_stdout)]

use std::error::Error;
use std::time::{Duration, Instant};

use bottega_sandbox::{Command, Ending, Host, Mount, Sandbox, SharedFolder, Spec};

const STARTS: usize = 200;
const CALLS: usize = 2000;
/// The least with which bash runs in namespaces of its own.
const BARE: &str = "--unshare-all --die-with-parent --ro-bind /usr /usr --symlink usr/bin /bin \
    --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev /bin/bash -c true";

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Samples(Vec<Duration>);

impl Samples {
    async fn time<T>(&mut self, work: impl Future<Output = T>) -> T {
        let start = Instant::now();
        let result = work.await;
        self.0.push(start.elapsed());
        result
    }

    /// Prints the samples' line of the table, and gives their median.
    fn report(mut self, name: &str) -> Duration {
        self.0.sort();
        let [median, slow] = [50, 90].map(|percent| self.0[self.0.len() * percent / 100]);
        println!("{name:<32} median {median:>9.2?}   90th percentile {slow:>9.2?}");
        median
    }
}

#[tokio::main]
async fn main() -> Outcome {
    let host = Host::new(env!("CARGO_BIN_EXE_test-supervisor").into());
    let data = tempfile::tempdir()?;
    let workspace = SharedFolder::create(data.path().join("workspace"))?;
    let spec = Spec { mounts: vec![Mount::writable(&workspace, "/workspace")], ..Spec::default() };
    compare_starts(&host, &spec).await?;
    time_calls(&host.start(spec).await?).await
}

async fn compare_starts(host: &Host, spec: &Spec) -> Outcome {
    let [mut bare, mut cold] = <[Samples; 2]>::default();
    for _ in 0..STARTS {
        bare.time(run_bare()).await?;
        cold.time(first_result(host, spec)).await?.stop().await;
    }
    let ratio = cold
        .report("cold sandbox to first result")
        .div_duration_f64(bare.report("bare bubblewrap"));
    println!("ratio {ratio:.2} (target: at most 3)\n");
    Ok(())
}

async fn time_calls(sandbox: &Sandbox) -> Outcome {
    let [mut commands, mut writes, mut reads] = <[Samples; 3]>::default();
    for _ in 0..CALLS {
        commands.time(run_true(sandbox)).await?;
        writes.time(sandbox.write_file("file", &[b'x'; 4096])).await?;
        reads.time(sandbox.read_file("file", 4096)).await?;
    }
    commands.report("later command");
    writes.report("write 4 KiB");
    reads.report("read 4 KiB");
    println!("whole round trips (target: under 2 ms)");
    Ok(())
}

async fn run_bare() -> Outcome {
    let mut command = tokio::process::Command::new("bwrap");
    let status = command.args(BARE.split_whitespace()).status().await?;
    if status.success() { Ok(()) } else { Err(format!("bwrap ended with {status}").into()) }
}

async fn first_result(host: &Host, spec: &Spec) -> Outcome<Sandbox> {
    let sandbox = host.start(spec.clone()).await?;
    run_true(&sandbox).await?;
    Ok(sandbox)
}

async fn run_true(sandbox: &Sandbox) -> Outcome {
    match sandbox.run(Command::new("true")).await?.ending {
        Ending::Exited(0) => Ok(()),
        ending => Err(ending.to_string().into()),
    }
}
