//! The persistent shell.
//!
//! Bash reads from a socket, but never a command's text: it is told to source a file, so nothing
//! in a script can unbalance its input. After each command it saves its variables, functions and
//! folder (see `prelude.bash`). When a command ends the shell, the next shell resumes from there.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use nix::errno::Errno;
use nix::libc;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::socket::{MsgFlags, recv};
use nix::unistd::Pid;

use super::capture::Capture;
use super::processes::{self, Bystanders};
use crate::error::Context;
use crate::protocol::Setup;
use crate::spec::quoted;

/// The name that bash gives a command in its messages, and the descriptor that it leads to.
pub(crate) const SCRIPT_LINK: (&str, &str) = ("/run/command", "/proc/self/fd/250");
/// The script's descriptor. The output and the state follow it, above any that scripts use.
const FIRST_DESCRIPTOR: RawFd = 250;
const MAX_STATE_BYTES: u64 = 16 << 20;
/// Lets a sandbox go just over its process limit, so that the watchdog can tell and say so.
const SPARE_PROCESSES: u64 = 16;
/// Under load, commands give way to the host and to the supervisors.
const NICENESS: i32 = 5;
/// Prefixes of the variables that bash keeps itself, which would stop working if restored.
const OWN_VARIABLES: [&str; 12] = [
    "BASH",
    "DIRSTACK",
    "EPOCH",
    "FUNCNAME",
    "GROUPS",
    "LINENO",
    "PIPESTATUS",
    "PWD",
    "RANDOM",
    "SECONDS",
    "SRANDOM",
    "__bottega",
];

pub(super) struct Shell {
    env: Vec<(String, String)>,
    resource_limits: Vec<(Resource, u64)>,
    cgroup_entrances: Arc<[File]>,
    script: File,
    state: File,
    output: [Capture; 2],
    process: Option<Pid>,
    /// `None` once the shell has closed its end, which it does on `exec` too.
    control: Option<UnixStream>,
    /// The number of the command whose status is awaited.
    awaited: u64,
}

impl Shell {
    pub(super) fn start(
        setup: &Setup,
        cgroup_entrances: Vec<File>,
        has_memory_cgroup: bool,
    ) -> io::Result<Self> {
        let limits = setup.limits;
        let mut resource_limits = vec![
            (Resource::RLIMIT_CORE, 0),
            (Resource::RLIMIT_FSIZE, limits.disk_bytes()),
            (Resource::RLIMIT_NPROC, limits.processes.saturating_add(SPARE_PROCESSES)),
        ];
        if !has_memory_cgroup {
            // Only a backstop for the watchdog: it also counts what is reserved and never used.
            let bytes = limits.memory_bytes().saturating_mul(2).max(1 << 30);
            resource_limits.push((Resource::RLIMIT_DATA, bytes));
        }
        let memory_file = |name| memfd_create(name, MFdFlags::MFD_CLOEXEC).map(File::from);
        let mut shell = Self {
            env: setup.env.clone(),
            resource_limits,
            cgroup_entrances: cgroup_entrances.into(),
            script: memory_file("script")?,
            state: memory_file("state")?,
            output: [Capture::new(limits.output_bytes)?, Capture::new(limits.output_bytes)?],
            process: None,
            control: None,
            awaited: 0,
        };
        shell.spawn()?;
        Ok(shell)
    }

    pub(super) fn process(&self) -> Option<Pid> {
        self.process
    }

    /// The descriptors whose input [`Self::advance`] reads.
    pub(super) fn sources(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        let output = self.output.iter().map(|capture| capture.reader.as_fd());
        output.chain(self.control.as_ref().map(AsFd::as_fd))
    }

    pub(super) fn submit(
        &mut self,
        number: u64,
        env: &[(String, String)],
        script: &[u8],
    ) -> io::Result<()> {
        replace_contents(&self.script, script)?;
        let mut input = String::new();
        for (name, value) in env {
            let _ = writeln!(input, "export {name}={}", quoted(value));
        }
        // Bash undoes these redirections afterwards, and with them the script's own.
        let _ = writeln!(input, ". {} </dev/null >&251 2>&252", SCRIPT_LINK.0);
        let _ = writeln!(input, "__bottega_finish {number}");
        self.awaited = number;
        self.send(&input).or_else(|_| {
            self.spawn()?;
            self.send(&input)
        })
    }

    /// Reads output and reaps children. Gives the command's exit code once it has ended.
    pub(super) fn advance(&mut self) -> Option<i32> {
        self.output.iter_mut().for_each(Capture::drain);
        let reported = self.read_status();
        let exited = processes::reap(self.process);
        if exited.is_some() {
            (self.process, self.control) = (None, None);
        }
        reported.or(exited)
    }

    /// Standard output and standard error since they were last taken.
    pub(super) fn take_output(&mut self) -> [Vec<u8>; 2] {
        self.output.each_mut().map(Capture::take)
    }

    /// Kills the shell and every process but the bystanders.
    pub(super) fn kill(&mut self, bystanders: &Bystanders) {
        bystanders.kill_the_rest();
        (self.process, self.control) = (None, None);
    }

    pub(super) fn reset(&mut self) -> io::Result<()> {
        self.kill(&Bystanders::default());
        self.take_output();
        self.state.set_len(0)
    }

    /// Tells whether nothing can run until the next command, so that nothing needs watching.
    ///
    /// A shell that is alone is stopped to make sure. Should it resume, `SIGCHLD` says so.
    pub(super) fn put_to_sleep(&self) -> bool {
        match &processes::list()[..] {
            [] => true,
            [only] if Some(only.id) == self.process => {
                let _ = kill(only.id, Signal::SIGSTOP);
                only.is_stopped
            }
            _ => false,
        }
    }

    fn send(&mut self, input: &str) -> io::Result<()> {
        let shell = self.process.zip(self.control.as_mut());
        let (process, control) = shell.ok_or(io::ErrorKind::BrokenPipe)?;
        kill(process, Signal::SIGCONT)?;
        control.write_all(input.as_bytes())
    }

    fn read_status(&mut self) -> Option<i32> {
        let mut buffer = [0; 256];
        match recv(self.control.as_ref()?.as_raw_fd(), &mut buffer, MsgFlags::MSG_DONTWAIT) {
            Ok(count @ 1..) => String::from_utf8_lossy(&buffer[..count]).lines().find_map(|line| {
                let (number, code) = line.split_once(' ')?;
                code.parse().ok().filter(|_| number.parse() == Ok(self.awaited))
            }),
            Err(Errno::EAGAIN | Errno::EINTR) => None,
            _ => {
                self.control = None;
                None
            }
        }
    }

    fn spawn(&mut self) -> io::Result<()> {
        if let Some(unresponsive) = self.process.take() {
            let _ = kill(unresponsive, Signal::SIGKILL);
        }
        self.clean_state()?;
        let (mut control, theirs) = UnixStream::pair()?;
        control.set_write_timeout(Some(Duration::from_secs(5)))?;
        // Bash takes a system call for each byte that it reads from a socket.
        let lines = include_str!("prelude.bash").split_inclusive('\n').map(str::trim_start);
        control.write_all(
            lines.filter(|line| !line.starts_with('#')).collect::<String>().as_bytes(),
        )?;

        let mut command = Command::new("/bin/bash");
        command.arg0("bash").args(["--noprofile", "--norc"]).env_clear().envs(self.env.clone());
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        self.confine(&mut command);
        let process = command.spawn().context("start bash")?.id();
        self.process = Some(Pid::from_raw(process.cast_signed()));
        self.control = Some(control);
        Ok(())
    }

    /// Sets what the shell passes on to every command, and the supervisor must stay clear of.
    #[allow(unsafe_code)]
    fn confine(&self, command: &mut Command) {
        let [stdout, stderr] = self.output.each_ref().map(|capture| capture.writer.as_raw_fd());
        let descriptors = [self.script.as_raw_fd(), stdout, stderr, self.state.as_raw_fd()];
        let entrances = Arc::clone(&self.cgroup_entrances);
        let limits = self.resource_limits.clone();
        let confine = move || {
            // A session of its own, so that `kill 0` reaches nothing outside the sandbox.
            nix::unistd::setsid()?;
            SigSet::empty().thread_set_mask()?;
            for mut entrance in entrances.iter() {
                entrance.write_all(b"0")?;
            }
            for &(resource, wanted) in &limits {
                let limit = wanted.min(getrlimit(resource)?.1);
                setrlimit(resource, limit, limit)?;
            }
            for (target, source) in (FIRST_DESCRIPTOR..).zip(descriptors) {
                // SAFETY: `self` keeps the source open, and nothing in the child uses the target.
                Errno::result(unsafe { libc::dup2(source, target) })?;
            }
            // SAFETY: it takes and returns a plain number.
            unsafe { libc::nice(NICENESS) };
            Ok(())
        };
        // SAFETY: the closure only makes system calls; it neither allocates nor locks.
        unsafe { command.pre_exec(confine) };
    }

    /// Keeps of the saved state what a new shell can take over.
    fn clean_state(&self) -> io::Result<()> {
        let mut saved = Vec::new();
        if self.state.metadata()?.len() <= MAX_STATE_BYTES {
            io::Seek::rewind(&mut &self.state)?;
            (&self.state).take(MAX_STATE_BYTES).read_to_end(&mut saved)?;
        }
        let is_own_variable = |line: &[u8]| {
            let mut words = line.split(|byte| *byte == b' ');
            let name = words.next().filter(|word| *word == b"declare").and_then(|_| words.nth(1));
            name.is_some_and(|name| {
                OWN_VARIABLES.iter().any(|own| name.starts_with(own.as_bytes()))
            })
        };
        let lines = saved.split_inclusive(|byte| *byte == b'\n');
        let kept: Vec<_> = lines.filter(|line| !is_own_variable(line)).collect();
        replace_contents(&self.state, &kept.concat())
    }
}

fn replace_contents(file: &File, contents: &[u8]) -> io::Result<()> {
    file.set_len(0)?;
    file.write_all_at(contents, 0)
}
