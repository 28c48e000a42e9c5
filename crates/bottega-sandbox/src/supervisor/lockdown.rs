//! The supervisor's first steps, before any command can exist.

use std::fs::File;
use std::io;
use std::os::fd::{FromRawFd, RawFd};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use serde::{Deserialize, Serialize};

use super::seccomp;
use crate::error::Context;

/// The descriptors that lead into the sandbox's cgroups, as the supervisor's one argument.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CgroupDescriptors {
    /// A process joins by writing `0` to each.
    pub entrances: Vec<RawFd>,
    /// Counts the kernel's kills, and is there only if a cgroup limits memory.
    pub memory_events: Option<RawFd>,
}

#[derive(Default)]
pub(super) struct Cgroups {
    pub entrances: Vec<File>,
    pub memory_events: Option<File>,
}

pub(super) fn enter() -> io::Result<Cgroups> {
    // Anywhere else, its signals to "every process" would reach the user's own programs.
    if std::process::id() != 1 {
        return Err(io::Error::other("the supervisor runs only as process 1 of a sandbox"));
    }
    let descriptors = serde_json::from_str(&std::env::args().nth(2).unwrap_or_default())?;
    let cgroups = claim_descriptors(&descriptors)?;
    // Commands run as the same user. This keeps them from its memory and its socket.
    nix::sys::prctl::set_dumpable(false)?;
    seccomp::install().context("install the seccomp filter")?;
    Ok(cgroups)
}

/// Takes the cgroups' descriptors and closes any other that the host let slip through.
fn claim_descriptors(wanted: &CgroupDescriptors) -> io::Result<Cgroups> {
    const OWN: &str = "/proc/self/fd";
    let mut open = Vec::<RawFd>::new();
    for entry in std::fs::read_dir(OWN)? {
        open.extend(entry?.file_name().to_string_lossy().parse::<RawFd>());
    }
    // The listing's own descriptor was among them, and is closed by now.
    open.retain(|number| *number > 2 && std::fs::read_link(format!("{OWN}/{number}")).is_ok());

    let mut cgroups = Cgroups::default();
    for number in open {
        // SAFETY: it is open and was inherited, and nothing in this process has claimed it.
        #[allow(unsafe_code)]
        let file = unsafe { File::from_raw_fd(number) };
        fcntl(&file, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        if wanted.entrances.contains(&number) {
            cgroups.entrances.push(file);
        } else if wanted.memory_events == Some(number) {
            cgroups.memory_events = Some(file);
        }
    }
    Ok(cgroups)
}
