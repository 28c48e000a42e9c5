//! Listing, reaping and killing the sandbox's processes.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::folder::Identity;

/// For `kill`: all in this process namespace but process 1.
const EVERYONE: Pid = Pid::from_raw(-1);
/// How long killed processes get to disappear. One that is stuck in the kernel dies later.
const DYING_TIME: Duration = Duration::from_secs(10);

pub(super) struct Process {
    pub id: Pid,
    parent: Pid,
    pub is_stopped: bool,
    pub threads: u64,
    /// Counts in full the pages that it shares with other processes.
    pub memory_bytes: u64,
}

/// Every process but the supervisor.
pub(super) fn list() -> Vec<Process> {
    let describe = |id: Pid| {
        let status = read(id, "status")?;
        Some(Process {
            id,
            parent: Pid::from_raw(field(&status, "PPid:")?.parse().ok()?),
            is_stopped: field(&status, "State:")? == "T",
            threads: field(&status, "Threads:")?.parse().ok()?,
            memory_bytes: kibibyte_fields(&status, &["RssAnon:", "RssShmem:", "VmSwap:"]),
        })
    };
    ids().filter_map(describe).collect()
}

fn ids() -> impl Iterator<Item = Pid> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter(|id| *id != 1).map(Pid::from_raw)
}

/// Reads a file about a process, whose name need not be UTF-8.
pub(super) fn read(id: Pid, file: &str) -> Option<String> {
    let bytes = std::fs::read(format!("/proc/{id}/{file}")).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The first word after `name`, on the line that starts with it.
pub(super) fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()
}

/// The sum of some fields, in bytes.
pub(super) fn kibibyte_fields(text: &str, names: &[&str]) -> u64 {
    names.iter().filter_map(|name| field(text, name)?.parse::<u64>().ok()).sum::<u64>() * 1024
}

/// The size of the files that are open but in no folder, chosen by former name and by device.
pub(super) fn nameless_file_bytes(is_wanted: impl Fn(&str, u64) -> bool) -> u64 {
    let listings = ids().filter_map(|id| std::fs::read_dir(format!("/proc/{id}/fd")).ok());
    let mut sizes = HashMap::new();
    for path in listings.flatten().flatten().map(|entry| entry.path()) {
        if let Ok(file) = path.metadata()
            && file.nlink() == 0
            && path.read_link().is_ok_and(|name| is_wanted(&name.to_string_lossy(), file.dev()))
        {
            sizes.insert(Identity::from(&file), file.blocks() * 512);
        }
    }
    sizes.values().sum()
}

/// Reaps every dead child, and gives the exit code of `wanted` if it was one of them.
pub(super) fn reap(wanted: Option<Pid>) -> Option<i32> {
    let mut code = None;
    loop {
        let mut status = 0;
        // SAFETY: `status` is a valid place to write. The wrapper in `nix` would lose a child that
        // died of a real-time signal.
        #[allow(unsafe_code)]
        let id = unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG | libc::__WALL) };
        if id <= 0 {
            return code;
        }
        if wanted == Some(Pid::from_raw(id)) {
            let exited = libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status));
            code = Some(exited.unwrap_or(128 + libc::WTERMSIG(status)));
        }
    }
}

/// The background jobs that were there before a command began.
#[derive(Default)]
pub(super) struct Bystanders(HashSet<Pid>);

impl Bystanders {
    pub(super) fn note(shell: Option<Pid>) -> Self {
        Self(ids().filter(|id| Some(*id) != shell).collect())
    }

    /// Kills all but the bystanders and their descendants, and waits until they are gone.
    pub(super) fn kill_the_rest(&self) {
        // This one call cannot be outrun by forking, and makes the list below complete.
        let _ = kill(EVERYONE, Signal::SIGSTOP);
        let mut spared = self.0.clone();
        let mut doomed = list();
        loop {
            let before = spared.len();
            let is_spared = |process: &mut Process| {
                self.0.contains(&process.id) || spared.contains(&process.parent)
            };
            let found: Vec<_> = doomed.extract_if(.., is_spared).collect();
            spared.extend(found.iter().map(|process| process.id));
            if spared.len() == before {
                break;
            }
        }
        if spared.is_empty() {
            let _ = kill(EVERYONE, Signal::SIGKILL);
        }
        let deadline = Instant::now() + DYING_TIME;
        loop {
            doomed.retain(|process| kill(process.id, Signal::SIGKILL).is_ok());
            if doomed.is_empty() || Instant::now() > deadline {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
            reap(None);
        }
        let _ = kill(EVERYONE, Signal::SIGCONT);
    }
}
