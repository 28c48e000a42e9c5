//! The keeper: the process that stands outside one sandbox for as long as it lives.
//!
//! It does what a large, threaded host cannot do cheaply between `fork` and `exec`. It is the
//! permanent parent that `--die-with-parent` needs. And because it outlives a host that is killed,
//! it can remove the sandbox's cgroups.
//!
//! Its standard input brings the [`Plan`] and is then the lifeline: when that closes, the sandbox
//! is killed. Its standard output is the supervisor's socket, which it passes on.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::{SigSet, Signal, killpg};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::stat::{Mode, umask};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::arguments::{self, Bind};
use super::cgroup::Cgroups;
use crate::error::Context;
use crate::folder::sandbox_owner;
use crate::{Limits, protocol};

pub(crate) const ROLE: &str = "--as-sandbox-keeper";
/// Hidden under the staged sources in the keeper's own mount namespace. Bubblewrap needs it anyway.
const STAGE: &str = "/tmp";

#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub bubblewrap: OsString,
    /// Leaves out the options that came after 0.6.
    pub old_bubblewrap: bool,
    pub use_cgroups: bool,
    pub binds: Vec<Bind>,
    pub working_folder: String,
    pub limits: Limits,
}

pub(crate) fn serve() -> io::Result<()> {
    // Away from the host's terminal, which the sandbox must not reach, and from its Ctrl-C.
    nix::unistd::setsid()?;
    nix::sys::prctl::set_child_subreaper(true)?;
    umask(Mode::from_bits_truncate(0o022));
    let mut plan: Plan = protocol::read_frame(&mut io::stdin())?.message;
    let program = std::env::current_exe()?.into();
    plan.binds.push(Bind { host: program, guest: arguments::SUPERVISOR.into(), writable: false });

    // Blocked, so that being told to stop still leaves time to clean up.
    let endings = SigSet::from_iter([Signal::SIGCHLD, Signal::SIGTERM, Signal::SIGINT]);
    endings.thread_block()?;
    let endings = SignalFd::with_flags(&endings, SfdFlags::SFD_CLOEXEC)?;

    let cgroups = if plan.use_cgroups { Cgroups::create(&plan.limits) } else { Cgroups::default() };
    let group = start_bubblewrap(plan, &cgroups)?;
    // Only the supervisor may hold these now, so that the host notices when it is gone.
    let nothing = File::open("/dev/null")?;
    nix::unistd::dup2_stdout(&nothing)?;
    nix::unistd::dup2_stderr(&nothing)?;

    let lifeline = io::stdin();
    let mut watched =
        [lifeline.as_fd(), endings.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
    while poll(&mut watched, PollTimeout::NONE) == Err(Errno::EINTR) {}
    // The group holds bubblewrap and the supervisor, which is reaped only after all else inside.
    let _ = killpg(group, Signal::SIGKILL);
    while nix::sys::wait::wait() != Err(Errno::ECHILD) {}
    drop(cgroups);
    Ok(())
}

fn start_bubblewrap(mut plan: Plan, cgroups: &Cgroups) -> io::Result<Pid> {
    // Started as root, a sandbox would keep its capabilities and ignore the process limit.
    let owner = sandbox_owner();
    if owner.is_some() {
        stage(&mut plan.binds)?;
    }
    let (mut command, _descriptors) = arguments::command(&plan)?;
    if let Some(owner) = owner {
        command.uid(owner).gid(owner);
    }
    let child = command
        .arg(serde_json::to_string(&cgroups.descriptors())?)
        .stdin(io::stdout().as_fd().try_clone_to_owned()?)
        .stdout(Stdio::null())
        .current_dir("/")
        .process_group(0)
        .spawn()
        .context(format_args!("start {}", plan.bubblewrap.display()))?;
    Ok(Pid::from_raw(child.id().cast_signed()))
}

/// Binds each source where the sandbox's user can reach it, since its parents may be root's alone.
fn stage(binds: &mut [Bind]) -> io::Result<()> {
    const NONE: Option<&str> = None;
    let isolated = unshare(CloneFlags::CLONE_NEWNS)
        .and_then(|()| mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_SLAVE, NONE));
    if isolated.is_err() {
        // Root in a container may lack the right. Paths that are open to all still work.
        return Ok(());
    }
    let open = |bind: &Bind| {
        let source = OpenOptions::new().read(true).custom_flags(nix::libc::O_PATH).open(&bind.host);
        source.context(format_args!("open {}", bind.host.display()))
    };
    let sources = binds.iter().map(open).collect::<io::Result<Vec<_>>>()?;
    mount(Some("tmpfs"), STAGE, Some("tmpfs"), MsFlags::empty(), Some("mode=755"))
        .context("mount a staging folder")?;
    for (index, (bind, source)) in binds.iter_mut().zip(sources).enumerate() {
        let staged = format!("{STAGE}/{index}");
        if source.metadata()?.is_dir() {
            fs::create_dir(&staged)?;
        } else {
            File::create(&staged)?;
        }
        let source = format!("/proc/self/fd/{}", source.as_raw_fd());
        mount(Some(&*source), &*staged, NONE, MsFlags::MS_BIND | MsFlags::MS_REC, NONE)
            .context(format_args!("stage {}", bind.host.display()))?;
        bind.host = staged.into();
    }
    Ok(())
}
