//! The supervisor: process 1 of a sandbox.
//!
//! One thread waits on the host's socket, the shell's output and the deaths of children. It wakes
//! on a timer only while something could be using resources. Searches get threads of their own, so
//! that they never hold up the watchdog.

mod capture;
mod disk;
mod files;
mod lockdown;
mod processes;
mod search;
mod seccomp;
mod shell;
mod watchdog;

use std::io::{self, IoSlice, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};

pub(crate) use self::lockdown::CgroupDescriptors;
use self::processes::Bystanders;
pub(crate) use self::shell::SCRIPT_LINK;
use self::shell::Shell;
pub(crate) use self::watchdog::SCRATCH_FOLDERS;
use self::watchdog::Watchdog;
use crate::error::Context;
use crate::protocol::{self, Frame, PROXY_PORT, Reply, Request, Setup};
use crate::{Ending, FileFault, Limits};

pub(crate) const ROLE: &str = "--as-sandbox-supervisor";
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) fn serve() -> io::Result<()> {
    let cgroups = lockdown::enter()?;
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let setup: Setup = protocol::read_frame(&mut socket)?.message;
    files::verify_mounts(&setup.mounts)?;
    std::env::set_current_dir(&setup.working_folder)
        .context(format_args!("enter {}", setup.working_folder))?;

    let children = SigSet::from(Signal::SIGCHLD);
    children.thread_set_mask()?;
    let flags = SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK;
    let supervisor = Supervisor {
        children: SignalFd::with_flags(&children, flags)?,
        replies: Replies(Arc::new(Mutex::new(socket.try_clone()?))),
        shell: Shell::start(&setup, cgroups.entrances, cgroups.memory_events.is_some())?,
        watchdog: Watchdog::new(&setup, cgroups.memory_events),
        limits: setup.limits,
        running: None,
        unreported: None,
        next_check: None,
    };
    announce(&socket, setup.network)?;
    supervisor.run(socket)
}

/// Says that the sandbox is ready. The proxy's socket is made here, in the sandbox's network, and
/// handed to the host, which accepts on it directly.
fn announce(socket: &UnixStream, network: bool) -> io::Result<()> {
    let listen = || TcpListener::bind((Ipv4Addr::LOCALHOST, PROXY_PORT));
    let listener = network.then(listen).transpose().context("listen for the proxy")?;
    let descriptor = listener.as_ref().map(|listener| [listener.as_raw_fd()]);
    let rights = descriptor.as_ref().map(|descriptor| ControlMessage::ScmRights(descriptor));
    let ready = [IoSlice::new(&[1])];
    sendmsg::<()>(socket.as_raw_fd(), &ready, rights.as_slice(), MsgFlags::empty(), None)?;
    Ok(())
}

#[derive(Clone)]
struct Replies(Arc<Mutex<UnixStream>>);

impl Replies {
    fn send(&self, number: u64, reply: &Reply, body: &[u8]) -> io::Result<()> {
        let frame = protocol::encode(number, reply, body)?;
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write_all(&frame)
    }

    fn answer(&self, number: u64, result: Result<Vec<u8>, Reply>) -> io::Result<()> {
        match result {
            Ok(body) => self.send(number, &Reply::Done, &body),
            Err(failure) => self.send(number, &failure, &[]),
        }
    }
}

struct Running {
    number: u64,
    deadline: Instant,
    bystanders: Bystanders,
}

struct Supervisor {
    children: SignalFd,
    replies: Replies,
    shell: Shell,
    watchdog: Watchdog,
    limits: Limits,
    running: Option<Running>,
    /// A limit that background jobs broke between commands.
    unreported: Option<Ending>,
    /// `None` while nothing can run.
    next_check: Option<Instant>,
}

impl Supervisor {
    fn run(mut self, mut socket: UnixStream) -> io::Result<()> {
        loop {
            let (has_request, has_signal) = self.wait(&socket)?;
            if has_signal {
                while self.children.read_signal()?.is_some() {}
                self.stay_alert();
            }
            if let Some(code) = self.shell.advance()
                && self.running.is_some()
            {
                let breach = self.enforce_limits();
                self.finish(breach.unwrap_or(Ending::Exited(code)))?;
            }
            if has_request {
                self.handle(protocol::read_frame(&mut socket)?)?;
            }
            let now = Instant::now();
            if self.running.as_ref().is_some_and(|running| running.deadline <= now) {
                self.abort()?;
            }
            if self.next_check.is_some_and(|time| time <= now) {
                self.check()?;
            }
        }
    }

    /// Sleeps until there is work, and tells whether a request and whether a signal came.
    fn wait(&self, socket: &UnixStream) -> io::Result<(bool, bool)> {
        let deadline = self.running.as_ref().map(|running| running.deadline);
        let timeout = deadline.into_iter().chain(self.next_check).min().map(|time| {
            let left = time.saturating_duration_since(Instant::now()).as_millis() + 1;
            u16::try_from(left).unwrap_or(u16::MAX)
        });
        let sources =
            [socket.as_fd(), self.children.as_fd()].into_iter().chain(self.shell.sources());
        let mut watched: Vec<_> = sources.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        match poll(&mut watched, PollTimeout::from(timeout)) {
            Ok(_) => Ok((watched[0].any() == Some(true), watched[1].any() == Some(true))),
            Err(Errno::EINTR) => Ok((false, false)),
            Err(error) => Err(error.into()),
        }
    }

    fn handle(&mut self, frame: Frame<Request>) -> io::Result<()> {
        let Frame { number, message, body } = frame;
        let result = match message {
            Request::Run { timeout, env } => match self.begin(number, timeout, &env, &body) {
                Ok(()) => return Ok(()),
                Err(error) => Err(Reply::Refused(format!("the command did not start: {error}"))),
            },
            Request::Cancel => {
                let is_running = self.running.as_ref().is_some_and(|run| run.number == number);
                return if is_running { self.abort() } else { Ok(()) };
            }
            Request::RestartShell => {
                self.shell.reset()?;
                Ok(Vec::new())
            }
            Request::Read { path, max_bytes } => {
                files::read(&path, max_bytes).map_err(Reply::Fault)
            }
            Request::Write { path } => Err(match self.write(&path, &body) {
                Ok(existed) => Reply::Written { existed },
                Err(fault) => Reply::Fault(fault),
            }),
            Request::List { path } => files::list(&path).map_err(Reply::Fault),
            Request::Search { kind, pattern, path } => {
                let replies = self.replies.clone();
                let max_bytes = self.limits.output_bytes;
                let search =
                    move || replies.answer(number, search::run(kind, &pattern, &path, max_bytes));
                match std::thread::Builder::new().spawn(search) {
                    Ok(_) => return Ok(()),
                    Err(error) => Err(Reply::Refused(format!("the search did not start: {error}"))),
                }
            }
        };
        self.replies.answer(number, result)
    }

    fn write(&mut self, path: &str, contents: &[u8]) -> Result<bool, FileFault> {
        let growth = (contents.len() as u64).saturating_sub(files::size(path));
        if !self.watchdog.disk.reserve(growth) {
            let mib = self.limits.disk_mib;
            return Err(FileFault::Other(format!(
                "writing it would go over the disk limit of {mib} MiB; delete files first"
            )));
        }
        files::write(path, contents)
    }

    fn begin(
        &mut self,
        number: u64,
        timeout: Duration,
        env: &[(String, String)],
        script: &[u8],
    ) -> io::Result<()> {
        // What background jobs did in the meantime is not this command's fault.
        self.unreported = self.enforce_limits().or(self.unreported);
        let bystanders = Bystanders::note(self.shell.process());
        self.shell.submit(number, env, script)?;
        self.running = Some(Running { number, deadline: Instant::now() + timeout, bystanders });
        self.stay_alert();
        Ok(())
    }

    /// Kills the running command, and spares the background jobs of earlier ones.
    fn abort(&mut self) -> io::Result<()> {
        if let Some(running) = &self.running {
            self.shell.kill(&running.bystanders);
        }
        self.finish(Ending::TimedOut)
    }

    fn finish(&mut self, ending: Ending) -> io::Result<()> {
        let Some(running) = self.running.take() else { return Ok(()) };
        let [mut output, errors] = self.shell.take_output();
        let stdout_bytes = output.len();
        if let Some(earlier) = self.unreported.take() {
            writeln!(output, "[Before this command: {earlier}]")?;
        }
        output.extend(errors);
        self.replies.send(running.number, &Reply::Ran { ending, stdout_bytes }, &output)
    }

    fn check(&mut self) -> io::Result<()> {
        match self.enforce_limits() {
            Some(breach) if self.running.is_some() => self.finish(breach)?,
            breach => self.unreported = breach.or(self.unreported),
        }
        self.next_check = None;
        if self.running.is_some() || !self.shell.put_to_sleep() {
            self.stay_alert();
        }
        Ok(())
    }

    fn enforce_limits(&mut self) -> Option<Ending> {
        let breach = self.watchdog.check()?;
        self.shell.kill(&Bystanders::default());
        self.watchdog.recover();
        Some(breach)
    }

    fn stay_alert(&mut self) {
        self.next_check.get_or_insert_with(|| Instant::now() + CHECK_INTERVAL);
    }
}
