//! The cgroups of one sandbox, made only inside the part of the hierarchy that is ours.
//!
//! The supervisor stays outside them, so that the kernel never picks it when memory runs out. It
//! gets open descriptors, through which each new shell joins.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};

use crate::Limits;
use crate::supervisor::CgroupDescriptors;

const ROOT: &str = "/sys/fs/cgroup";

/// Removed when dropped.
#[derive(Default)]
pub(super) struct Cgroups {
    folders: Vec<PathBuf>,
    entrances: Vec<File>,
    memory_events: Option<File>,
}

impl Cgroups {
    /// Makes what can be made. The supervisor's watchdog stands in for the rest.
    pub(super) fn create(limits: &Limits) -> Self {
        let mut cgroups = Self::default();
        let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let memory = limits.memory_bytes().to_string();
        if let Some(parent) = own_folder(&memberships, "memory") {
            let _ = cgroups.add_version_1_memory(&parent, &memory);
            // Each sandbox gets one share of the processor, however many processes it has.
            if let Some(parent) = own_folder(&memberships, "cpu") {
                let _ = cgroups.make(&parent).and_then(|folder| cgroups.admit(&folder, "tasks"));
            }
        } else if let Some(own) = own_folder(&memberships, "") {
            let _ = cgroups.add_version_2(&own, &memory);
        }
        cgroups
    }

    pub(super) fn descriptors(&self) -> CgroupDescriptors {
        CgroupDescriptors {
            entrances: self.entrances.iter().map(File::as_raw_fd).collect(),
            memory_events: self.memory_events.as_ref().map(File::as_raw_fd),
        }
    }

    fn add_version_1_memory(&mut self, parent: &Path, memory: &str) -> io::Result<()> {
        let folder = self.make(parent)?;
        set(&folder, "memory.limit_in_bytes", memory)?;
        // Absent where swap is not accounted for.
        let _ = set(&folder, "memory.memsw.limit_in_bytes", memory);
        let events = inheritable(File::open(folder.join("memory.oom_control"))?)?;
        // Unlike `cgroup.procs`, `tasks` lets a thread move itself without a system-wide lock.
        self.admit(&folder, "tasks")?;
        self.memory_events = Some(events);
        Ok(())
    }

    /// A version 2 cgroup that holds processes cannot limit its children. So this needs the host
    /// to run in a leaf of a delegated cgroup, as systemd's `DelegateSubgroup=host` arranges.
    fn add_version_2(&mut self, own: &Path, memory: &str) -> io::Result<()> {
        let parent = own.parent().filter(|_| own.ends_with("host"));
        let parent = parent.ok_or(io::ErrorKind::Unsupported)?;
        set(parent, "cgroup.subtree_control", "+memory")?;
        let _ = set(parent, "cgroup.subtree_control", "+cpu");
        let folder = self.make(parent)?;
        set(&folder, "memory.max", memory)?;
        let _ = set(&folder, "memory.swap.max", "0");
        let events = inheritable(File::open(folder.join("memory.events"))?)?;
        self.admit(&folder, "cgroup.procs")?;
        self.memory_events = Some(events);
        Ok(())
    }

    fn make(&mut self, parent: &Path) -> io::Result<PathBuf> {
        // The time tells apart hosts in different process namespaces.
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let folder = parent.join(format!("bottega-{}-{now:x}", std::process::id()));
        fs::create_dir(&folder)?;
        self.folders.push(folder.clone());
        Ok(folder)
    }

    fn admit(&mut self, folder: &Path, members: &str) -> io::Result<()> {
        let entrance = OpenOptions::new().write(true).open(folder.join(members))?;
        self.entrances.push(inheritable(entrance)?);
        Ok(())
    }
}

impl Drop for Cgroups {
    fn drop(&mut self) {
        for folder in &self.folders {
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Our cgroup for a version 1 controller or, given no name, in version 2.
fn own_folder(memberships: &str, controller: &str) -> Option<PathBuf> {
    memberships.lines().find_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let is_wanted = controllers.split(',').any(|name| name == controller);
        is_wanted.then(|| Path::new(ROOT).join(controller).join(path.trim_start_matches('/')))
    })
}

/// Never creates the file, so a folder that is no cgroup cannot pass for one.
fn set(folder: &Path, name: &str, value: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(folder.join(name))?;
    io::Write::write_all(&mut file, value.as_bytes())
}

fn inheritable(file: File) -> io::Result<File> {
    fcntl(&file, FcntlArg::F_SETFD(FdFlag::empty()))?;
    Ok(file)
}
