//! What the host and the supervisor say to each other.
//!
//! The host sends a [`Setup`]. The supervisor answers with one byte once it is ready, which carries
//! the proxy's listening socket if there is to be one. Then each [`Request`] gets one [`Reply`]
//! with the same number, in any order. A frame is a [`Prefix`], a JSON message and a raw body.

use std::io::{self, Read};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Ending, FileFault, Limits};

/// The loopback port of the proxy, inside the sandbox.
pub(crate) const PROXY_PORT: u16 = 3128;
/// The most that a file or a script may hold.
pub(crate) const MAX_BODY_BYTES: u64 = 1 << 30;
/// The most that the names in a folder's listing may hold.
pub(crate) const MAX_LISTING_BYTES: usize = 8 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    pub working_folder: String,
    pub env: Vec<(String, String)>,
    pub limits: Limits,
    pub mounts: Vec<Mounted>,
    pub network: bool,
}

/// What the supervisor must find at a mount point.
#[derive(Serialize, Deserialize)]
pub(crate) struct Mounted {
    pub guest: String,
    pub identity: crate::folder::Identity,
    pub writable: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// The body is the script.
    Run {
        timeout: Duration,
        env: Vec<(String, String)>,
    },
    /// Ends the `Run` of the same number, if it is still going. It has no reply of its own.
    Cancel,
    RestartShell,
    Read {
        path: String,
        max_bytes: u64,
    },
    /// The body is the contents.
    Write {
        path: String,
    },
    List {
        path: String,
    },
    Search {
        kind: SearchKind,
        pattern: String,
        path: String,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum SearchKind {
    Glob,
    Grep,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    /// The body is the standard output and then the standard error.
    Ran {
        ending: Ending,
        stdout_bytes: usize,
    },
    /// The body is what was asked for.
    Done,
    Written {
        existed: bool,
    },
    Fault(FileFault),
    Refused(String),
}

pub(crate) struct Frame<T> {
    pub number: u64,
    pub message: T,
    pub body: Vec<u8>,
}

pub(crate) struct Prefix {
    pub number: u64,
    pub message_bytes: u64,
    pub body_bytes: u64,
}

impl Prefix {
    pub(crate) fn decode(words: [[u8; 8]; 3]) -> Self {
        let [number, message_bytes, body_bytes] = words.map(u64::from_le_bytes);
        Self { number, message_bytes, body_bytes }
    }
}

pub(crate) fn encode(number: u64, message: &impl Serialize, body: &[u8]) -> io::Result<Vec<u8>> {
    let message = serde_json::to_vec(message)?;
    let prefix = [number, message.len() as u64, body.len() as u64].map(u64::to_le_bytes);
    Ok([prefix.as_flattened(), &message, body].concat())
}

/// Reads a frame from the host, which is trusted to keep it small.
pub(crate) fn read_frame<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<Frame<T>> {
    let mut words = [[0; 8]; 3];
    from.read_exact(words.as_flattened_mut())?;
    let prefix = Prefix::decode(words);
    let mut read = |length: u64| {
        let mut bytes = vec![0; usize::try_from(length).map_err(io::Error::other)?];
        from.read_exact(&mut bytes).map(|()| bytes)
    };
    let message = serde_json::from_slice(&read(prefix.message_bytes)?)?;
    Ok(Frame { number: prefix.number, message, body: read(prefix.body_bytes)? })
}
