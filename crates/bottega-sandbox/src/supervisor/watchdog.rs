//! Noticing that the sandbox, as a whole, has gone over a limit.

use std::fs::File;
use std::os::unix::fs::FileExt;

use nix::sys::statvfs::statvfs;

use super::disk::Disk;
use super::processes::{self, Process};
use crate::folder::tree;
use crate::protocol::Setup;
use crate::{Ending, Limits};

/// The memory file systems, each with the divisor of the memory limit that gives its size.
pub(crate) const SCRATCH_FOLDERS: [(&str, u64); 2] = [("/tmp", 2), ("/dev/shm", 4)];
/// About what the kernel keeps for each file in them.
const INODE_BYTES: u64 = 1024;

pub(super) struct Watchdog {
    limits: Limits,
    pub disk: Disk,
    /// Where a cgroup limits memory the kernel does the killing, and counts it here.
    memory_events: Option<File>,
    kills_seen: u64,
}

impl Watchdog {
    pub(super) fn new(setup: &Setup, memory_events: Option<File>) -> Self {
        Self { limits: setup.limits, disk: Disk::new(setup), memory_events, kills_seen: 0 }
    }

    pub(super) fn check(&mut self) -> Option<Ending> {
        let limits = self.limits;
        let processes = processes::list();
        if processes.iter().map(|process| process.threads).sum::<u64>() > limits.processes {
            Some(Ending::ProcessLimit { processes: limits.processes })
        } else if self.is_over_memory(&processes) {
            Some(Ending::MemoryLimit { mib: limits.memory_mib })
        } else if self.disk.has_grown_past_limit() {
            Some(Ending::DiskLimit { mib: limits.disk_mib })
        } else {
            None
        }
    }

    /// Makes sure, after a kill, that the next command can run and is not blamed.
    pub(super) fn recover(&mut self) {
        self.kills_seen = self.kernel_kills().unwrap_or(0);
        self.disk.accept_present_use();
        // Files alone can get here only by their number, or where bubblewrap cannot set a size.
        if scratch_bytes() > self.limits.memory_bytes() / 5 * 4 {
            for (folder, _) in SCRATCH_FOLDERS {
                let _ = tree::open_root(folder).and_then(tree::empty);
            }
            let _ = std::fs::create_dir(crate::spec::HOME);
        }
    }

    fn is_over_memory(&self, processes: &[Process]) -> bool {
        if let Some(kills) = self.kernel_kills() {
            return kills > self.kills_seen;
        }
        // Files from `memfd_create` are in no process's memory until they are mapped.
        let files =
            scratch_bytes() + processes::nameless_file_bytes(|name, _| name.starts_with("/memfd:"));
        let is_over = |measure: fn(&Process) -> u64| {
            files + processes.iter().map(measure).sum::<u64>() > self.limits.memory_bytes()
        };
        // The exact measure walks page tables, so it is taken only when the rough one is over.
        is_over(|process| process.memory_bytes) && is_over(proportional_bytes)
    }

    fn kernel_kills(&self) -> Option<u64> {
        let mut buffer = [0; 512];
        let count = self.memory_events.as_ref()?.read_at(&mut buffer, 0).ok()?;
        processes::field(str::from_utf8(&buffer[..count]).ok()?, "oom_kill ")?.parse().ok()
    }
}

/// Divides shared pages among the processes that share them, as after a `fork`.
fn proportional_bytes(process: &Process) -> u64 {
    processes::read(process.id, "smaps_rollup").map_or(process.memory_bytes, |maps| {
        processes::kibibyte_fields(&maps, &["Pss_Anon:", "Pss_Shmem:", "SwapPss:"])
    })
}

fn scratch_bytes() -> u64 {
    let systems = SCRATCH_FOLDERS.iter().filter_map(|(folder, _)| statvfs(*folder).ok());
    let used = systems.map(|system| {
        system.blocks().saturating_sub(system.blocks_free()) * system.fragment_size()
            + system.files().saturating_sub(system.files_free()) * INODE_BYTES
    });
    used.sum()
}
