//! What one sandbox may use.

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) const MEBIBYTE: u64 = 1 << 20;

/// What one sandbox may use, all its processes taken together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The time that a command gets when it asks for none.
    pub command_seconds: u64,
    /// The most time that a command can ask for, if that is more than `command_seconds`.
    pub max_command_seconds: u64,
    /// Memory, with the files in `/tmp` and `/dev/shm`.
    pub memory_mib: u64,
    /// Processes and threads.
    pub processes: u64,
    /// Space in all writable shared folders.
    pub disk_mib: u64,
    /// What is kept of each of a command's two output streams, and of a search.
    pub output_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            command_seconds: 300,
            max_command_seconds: 3600,
            memory_mib: 4096,
            processes: 512,
            disk_mib: 5120,
            output_bytes: 30_000,
        }
    }
}

impl Limits {
    pub(crate) fn memory_bytes(&self) -> u64 {
        self.memory_mib.saturating_mul(MEBIBYTE)
    }

    pub(crate) fn disk_bytes(&self) -> u64 {
        self.disk_mib.saturating_mul(MEBIBYTE)
    }

    pub(crate) fn command_time(&self, asked: Option<Duration>) -> Duration {
        // Capped so that adding it to an instant cannot overflow.
        let seconds = |count: u64| Duration::from_secs(count.min(u32::MAX.into()));
        match asked.filter(|time| !time.is_zero()) {
            Some(time) => time.min(seconds(self.max_command_seconds.max(self.command_seconds))),
            None => seconds(self.command_seconds),
        }
    }

    /// Refuses limits under which not even the shell could work.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let floors = [
            ("command_seconds", self.command_seconds, 1),
            ("memory_mib", self.memory_mib, 32),
            ("processes", self.processes, 8),
            ("disk_mib", self.disk_mib, 1),
            ("output_bytes", self.output_bytes as u64, 256),
        ];
        match floors.into_iter().find(|(_, value, floor)| value < floor) {
            Some((name, value, floor)) => {
                Err(format!("the limit `{name}` is {value} and must be at least {floor}"))
            }
            None => Ok(()),
        }
    }
}
