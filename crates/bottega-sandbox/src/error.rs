//! What can go wrong, and what to do about it.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

/// A failure of the sandbox itself. A command that fails is an [`Ending`](crate::Ending).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This system lacks or forbids something that is needed.
    #[error("{obstacle}: {detail}")]
    Unavailable { obstacle: Obstacle, detail: String },
    #[error("the sandbox did not start: {0}")]
    Start(String),
    /// The sandbox is gone. Its shared folders remain for the next one.
    #[error("the sandbox has stopped: {0}")]
    Stopped(String),
    /// The request was refused, and the sandbox goes on. The message is fit for the model.
    #[error("{0}")]
    Invalid(String),
    /// The message is fit for the model.
    #[error("{path}: {kind}")]
    File { path: String, kind: FileFault },
    #[error("could not install {what}: {detail}")]
    Install { what: &'static str, detail: String },
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// How to get what is missing, where that is known.
    pub fn remedy(&self) -> Option<String> {
        match self {
            Self::Unavailable { obstacle, .. } => Some(obstacle.remedy().to_owned()),
            _ => None,
        }
    }
}

/// Why a file could not be read, written or listed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum FileFault {
    #[error("no such file or folder")]
    NotFound,
    #[error("is a folder, not a file")]
    IsFolder,
    #[error("is too large ({size} bytes)")]
    TooLarge { size: u64 },
    #[error("{0}")]
    Other(String),
}

impl From<io::Error> for FileFault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound,
            io::ErrorKind::IsADirectory => Self::IsFolder,
            _ => Self::Other(error.to_string()),
        }
    }
}

/// A known reason why sandboxes, or Python in them, cannot work on this system.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    #[error("running code needs Linux")]
    NotLinux,
    #[error("bubblewrap is not installed")]
    BubblewrapMissing,
    #[error("bubblewrap is too old")]
    BubblewrapTooOld,
    #[error("the kernel is too old")]
    KernelTooOld,
    #[error("user namespaces are turned off")]
    UserNamespacesOff,
    #[error("AppArmor restricts user namespaces")]
    AppArmor,
    #[error("a seccomp profile forbids namespaces")]
    SeccompProfile,
    #[error("a security policy forbids mounts")]
    MountsForbidden,
    #[error("parts of /proc are masked")]
    MaskedProc,
    #[error("the sandbox's user cannot reach a path")]
    UnreachablePath,
    #[error("the system has no suitable Python")]
    PythonMissing,
    #[error("the system has no npm")]
    NpmMissing,
}

impl Obstacle {
    pub(crate) fn error(self, detail: impl Display) -> Error {
        Error::Unavailable { obstacle: self, detail: detail.to_string() }
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::NotLinux => {
                "Run Bottega on Linux: in a virtual machine, in WSL 2 or on a server."
            }
            Self::BubblewrapMissing | Self::BubblewrapTooOld => {
                "Install bubblewrap 0.6 or later: `sudo apt-get install bubblewrap` or \
                 `sudo dnf install bubblewrap`."
            }
            Self::KernelTooOld => "Use Linux 5.14 or later.",
            Self::UserNamespacesOff => {
                "Run `sudo sysctl -w user.max_user_namespaces=65536` and, where that setting \
                 exists, `sudo sysctl -w kernel.unprivileged_userns_clone=1`. Put both in \
                 /etc/sysctl.d/ to keep them."
            }
            Self::AppArmor => {
                "Let bubblewrap use them: write `abi <abi/4.0>, profile bwrap /usr/bin/bwrap \
                 flags=(unconfined) { userns, }` to /etc/apparmor.d/bwrap and run \
                 `sudo apparmor_parser -r /etc/apparmor.d/bwrap`."
            }
            Self::SeccompProfile | Self::MountsForbidden | Self::MaskedProc => {
                "In Docker, start the container with `--security-opt seccomp=unconfined \
                 --security-opt apparmor=unconfined --security-opt systempaths=unconfined`. \
                 Under systemd, leave RestrictNamespaces, SystemCallFilter, ProtectKernelTunables \
                 and ProtectKernelLogs off."
            }
            Self::UnreachablePath => {
                "Run Bottega as an ordinary user, or keep its program, data and cache in folders \
                 that every user may enter, or give it CAP_SYS_ADMIN."
            }
            Self::PythonMissing => {
                "Install Python 3.10 or later as /usr/bin/python3, with venv: \
                 `sudo apt-get install python3 python3-venv` or `sudo dnf install python3`."
            }
            Self::NpmMissing => {
                "Install Node.js and npm, or put them on PATH: `sudo apt-get install npm` or \
                 `sudo dnf install npm`."
            }
        }
    }
}

/// Says what was being done, since the system's errors name neither the call nor the path.
pub(crate) trait Context<T> {
    fn context(self, action: impl Display) -> io::Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn context(self, action: impl Display) -> io::Result<T> {
        self.map_err(|error| {
            let error = error.into();
            io::Error::new(error.kind(), format!("could not {action}: {error}"))
        })
    }
}
