//! A running sandbox, as the host uses it.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::process::Child;
use tokio::sync::Mutex;

use crate::connection::Connection;
use crate::protocol::{Frame, MAX_BODY_BYTES, MAX_LISTING_BYTES, Reply, Request, SearchKind};
use crate::spec::validate_env;
use crate::{Error, FileFault, Limits};

/// How long the supervisor may take, beyond a command's own time, before it is given up.
const PATIENCE: Duration = Duration::from_mins(1);
/// Room in a reply for the notes that the supervisor adds to output.
const NOTE_BYTES: u64 = 4096;
const MAX_SCRIPT_BYTES: usize = 64 << 20;

/// A script for the sandbox's shell.
#[derive(Debug, Clone, Default)]
pub struct Command {
    pub script: String,
    /// `None` or zero means [`Limits::command_seconds`].
    pub timeout: Option<Duration>,
    /// Exported before the script.
    pub env: Vec<(String, String)>,
}

impl Command {
    pub fn new(script: impl Into<String>) -> Self {
        Self { script: script.into(), ..Self::default() }
    }
}

/// What a command wrote, cut in the middle if it was long, and how it ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub ending: Ending,
}

/// How a command ended. The sandbox is usable after each of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// The shell's `$?`: 128 plus the signal's number for a command that was killed.
    Exited(i32),
    TimedOut,
    MemoryLimit {
        mib: u64,
    },
    ProcessLimit {
        processes: u64,
    },
    DiskLimit {
        mib: u64,
    },
}

impl Ending {
    /// The exit code that a shell would show, with `timeout`'s for a time-out.
    pub fn code(self) -> i32 {
        match self {
            Self::Exited(code) => code,
            Self::TimedOut => 124,
            _ => 137,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(formatter, "The command exited with code {code}."),
            Self::TimedOut => formatter.write_str(
                "The command ran out of time and was killed. Run long work in the background, \
                 with its output sent to a file.",
            ),
            Self::MemoryLimit { mib } => write!(
                formatter,
                "The sandbox went over its memory limit of {mib} MiB, and processes were killed. \
                 Files in /tmp and /dev/shm count as memory."
            ),
            Self::ProcessLimit { processes } => write!(
                formatter,
                "The sandbox went over its limit of {processes} processes and threads, and all \
                 were killed."
            ),
            Self::DiskLimit { mib } => write!(
                formatter,
                "The sandbox reached its disk limit of {mib} MiB, and its processes were killed. \
                 Delete files before writing more."
            ),
        }
    }
}

/// A running sandbox. Dropping it kills everything in it.
pub struct Sandbox {
    connection: Connection,
    /// Exits when nothing of the sandbox is left.
    process: Child,
    limits: Limits,
    /// There is one shell, so commands take turns. File access does not wait for them.
    shell: Mutex<()>,
}

impl Sandbox {
    pub(crate) fn new(connection: Connection, process: Child, limits: Limits) -> Self {
        Self { connection, process, limits, shell: Mutex::new(()) }
    }

    /// Runs a script in the persistent shell. Dropping the future kills the command.
    pub async fn run(&self, command: Command) -> Result<Output, Error> {
        let Command { script, timeout, env } = command;
        validate_env(&env)?;
        if script.len() > MAX_SCRIPT_BYTES || script.contains('\0') {
            return Err(Error::Invalid(format!(
                "a command may hold up to {MAX_SCRIPT_BYTES} bytes, and no NUL character"
            )));
        }
        let timeout = self.limits.command_time(timeout);
        let request = Request::Run { timeout, env };
        let max_bytes = self.max_text_bytes().saturating_mul(2);
        let _turn = self.shell.lock().await;
        let reply =
            self.connection.ask(&request, script.as_bytes(), max_bytes, timeout + PATIENCE).await?;
        match reply.message {
            Reply::Ran { ending, stdout_bytes } if stdout_bytes <= reply.body.len() => {
                let (stdout, stderr) = reply.body.split_at(stdout_bytes);
                Ok(Output { stdout: text(stdout), stderr: text(stderr), ending })
            }
            other => Err(self.failure(other, "")),
        }
    }

    /// Kills every process and forgets the shell's folder, variables and functions.
    pub async fn restart_shell(&self) -> Result<(), Error> {
        let _turn = self.shell.lock().await;
        self.fetch(&Request::RestartShell, "", 0).await.map(drop)
    }

    /// Reads a regular file of at most `max_bytes`.
    pub async fn read_file(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, Error> {
        let max_bytes = max_bytes.min(MAX_BODY_BYTES);
        self.fetch(&Request::Read { path: path.to_owned(), max_bytes }, path, max_bytes).await
    }

    /// Creates or replaces a file, with its parents, and tells whether it existed.
    pub async fn write_file(&self, path: &str, contents: &[u8]) -> Result<bool, Error> {
        let size = contents.len() as u64;
        if size > MAX_BODY_BYTES {
            return Err(Error::File { path: path.to_owned(), kind: FileFault::TooLarge { size } });
        }
        let request = Request::Write { path: path.to_owned() };
        match self.connection.ask(&request, contents, 0, PATIENCE).await?.message {
            Reply::Written { existed } => Ok(existed),
            other => Err(self.failure(other, path)),
        }
    }

    /// The sorted names in a folder. Those of folders end in `/`.
    pub async fn list_folder(&self, path: &str) -> Result<Vec<String>, Error> {
        let request = Request::List { path: path.to_owned() };
        let names = self.fetch(&request, path, MAX_LISTING_BYTES as u64).await?;
        Ok(String::from_utf8_lossy(&names).split_terminator('\0').map(str::to_owned).collect())
    }

    /// The files under `path` that match a `**` pattern, newest first, as text for the model.
    pub async fn glob(&self, pattern: &str, path: Option<&str>) -> Result<String, Error> {
        self.search(SearchKind::Glob, pattern, path).await
    }

    /// The lines under `path` that match a regular expression, each as `file:number:line`.
    pub async fn grep(&self, pattern: &str, path: Option<&str>) -> Result<String, Error> {
        self.search(SearchKind::Grep, pattern, path).await
    }

    pub fn is_alive(&self) -> bool {
        self.connection.is_open()
    }

    /// Kills everything in the sandbox and waits until it is gone.
    pub async fn stop(mut self) {
        self.connection.close("it was stopped");
        let _ = tokio::time::timeout(PATIENCE, self.process.wait()).await;
    }

    async fn search(
        &self,
        kind: SearchKind,
        pattern: &str,
        path: Option<&str>,
    ) -> Result<String, Error> {
        let path = path.unwrap_or(".");
        let request = Request::Search { kind, pattern: pattern.to_owned(), path: path.to_owned() };
        Ok(text(&self.fetch(&request, path, self.max_text_bytes()).await?))
    }

    async fn fetch(&self, request: &Request, path: &str, max_bytes: u64) -> Result<Vec<u8>, Error> {
        match self.connection.ask(request, &[], max_bytes, PATIENCE).await? {
            Frame { message: Reply::Done, body, .. } => Ok(body),
            Frame { message, .. } => Err(self.failure(message, path)),
        }
    }

    fn max_text_bytes(&self) -> u64 {
        NOTE_BYTES.saturating_add(self.limits.output_bytes as u64)
    }

    fn failure(&self, reply: Reply, path: &str) -> Error {
        match reply {
            Reply::Fault(kind) => Error::File { path: path.to_owned(), kind },
            Reply::Refused(reason) => Error::Invalid(reason),
            _ => self.connection.close("its supervisor gave the wrong kind of reply"),
        }
    }
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Sandbox").field("alive", &self.is_alive()).finish_non_exhaustive()
    }
}

/// NUL is replaced along with invalid UTF-8, since PostgreSQL cannot store it in text or JSON.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace('\0', "\u{fffd}")
}
