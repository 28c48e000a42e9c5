//! The host's end of the socket to a supervisor, which is never trusted.
//!
//! Tasks of their own read and write, so a caller that goes away never leaves half a frame.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use crate::Error;
use crate::protocol::{self, Frame, Prefix, Reply, Request};

const MAX_MESSAGE_BYTES: u64 = 64 << 10;

/// Whatever keeps a sandbox alive: dropping it kills everything inside.
pub(crate) type Lifeline = Box<dyn Send>;

/// A stream to a supervisor, of whatever kind its backend has.
pub(crate) trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

pub(crate) struct Connection {
    state: Arc<Mutex<State>>,
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    next_number: AtomicU64,
}

enum State {
    Open { waiting: HashMap<u64, Waiter>, _held: (Lifeline, JoinSet<()>) },
    Closed(String),
}

struct Waiter {
    max_body_bytes: u64,
    reply: oneshot::Sender<Frame<Reply>>,
}

impl Connection {
    /// Takes over a ready supervisor's socket. The `tasks` end when the connection does.
    pub(crate) fn new(socket: Box<dyn Socket>, lifeline: Lifeline, mut tasks: JoinSet<()>) -> Self {
        let (reader, mut writer) = tokio::io::split(socket);
        let (outgoing, mut frames) = mpsc::unbounded_channel::<Vec<u8>>();
        let state = Arc::new(Mutex::new(State::Closed(String::new())));
        let shared = Arc::clone(&state);
        // Held from before the reader starts, so that it never sees the placeholder.
        let mut opening = lock(&state);
        tasks.spawn(async move {
            while let Some(frame) = frames.recv().await
                && writer.write_all(&frame).await.is_ok()
            {}
        });
        tasks.spawn(async move {
            let Err(error) = deliver_replies(BufReader::new(reader), &shared).await;
            match error.kind() {
                io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset => {
                    close(&shared, "its supervisor exited")
                }
                _ => close(&shared, &error.to_string()),
            };
        });
        *opening = State::Open { waiting: HashMap::new(), _held: (lifeline, tasks) };
        drop(opening);
        Self { state, outgoing, next_number: AtomicU64::new(1) }
    }

    /// Sends a request and awaits its reply. One that is late or too long ends the sandbox.
    pub(crate) async fn ask(
        &self,
        request: &Request,
        body: &[u8],
        max_body_bytes: u64,
        patience: Duration,
    ) -> Result<Frame<Reply>, Error> {
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        let frame = protocol::encode(number, request, body)?;
        let (reply, replied) = oneshot::channel();
        match &mut *lock(&self.state) {
            State::Open { waiting, .. } => waiting.insert(number, Waiter { max_body_bytes, reply }),
            State::Closed(reason) => return Err(Error::Stopped(reason.clone())),
        };
        // A writer that is gone means a broken socket, which the reader reports.
        let _ = self.outgoing.send(frame);
        let _cancel = matches!(request, Request::Run { .. }).then(|| CancelOnDrop(self, number));
        match tokio::time::timeout(patience, replied).await {
            Ok(Ok(frame)) => Ok(frame),
            _ => Err(self.close("its supervisor did not answer")),
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(*lock(&self.state), State::Open { .. })
    }

    /// Kills the sandbox. The error gives the first reason for which it was closed.
    pub(crate) fn close(&self, reason: &str) -> Error {
        close(&self.state, reason)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close("it was dropped");
    }
}

struct CancelOnDrop<'a>(&'a Connection, u64);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let Self(connection, number) = *self;
        let is_running = matches!(
            &*lock(&connection.state),
            State::Open { waiting, .. } if waiting.contains_key(&number)
        );
        if is_running && let Ok(frame) = protocol::encode(number, &Request::Cancel, &[]) {
            let _ = connection.outgoing.send(frame);
        }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn close(state: &Mutex<State>, reason: &str) -> Error {
    let mut state = lock(state);
    if let State::Closed(first) = &*state {
        return Error::Stopped(first.clone());
    }
    *state = State::Closed(reason.to_owned());
    Error::Stopped(reason.to_owned())
}

async fn deliver_replies(
    mut from: impl AsyncRead + Unpin,
    state: &Mutex<State>,
) -> io::Result<std::convert::Infallible> {
    loop {
        let mut words = [[0; 8]; 3];
        from.read_exact(words.as_flattened_mut()).await?;
        let Prefix { number, message_bytes, body_bytes } = Prefix::decode(words);
        let waiter = match &mut *lock(state) {
            State::Open { waiting, .. } => waiting.remove(&number),
            State::Closed(_) => None,
        };
        let waiter = waiter.ok_or_else(|| io::Error::other("its supervisor spoke unasked"))?;
        let message = read_bounded(&mut from, message_bytes, MAX_MESSAGE_BYTES).await?;
        let body = read_bounded(&mut from, body_bytes, waiter.max_body_bytes).await?;
        let message = serde_json::from_slice(&message)?;
        let _ = waiter.reply.send(Frame { number, message, body });
    }
}

async fn read_bounded(
    from: &mut (impl AsyncRead + Unpin),
    length: u64,
    limit: u64,
) -> io::Result<Vec<u8>> {
    if length > limit {
        return Err(io::Error::other("its supervisor sent more than was asked for"));
    }
    let mut bytes = vec![0; usize::try_from(length).map_err(io::Error::other)?];
    from.read_exact(&mut bytes).await?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn error_when_supervisor_sends(bytes: Vec<u8>) -> String {
        let (ours, mut theirs) = tokio::io::duplex(4096);
        let (lifeline, cut) = oneshot::channel::<()>();
        let connection = Connection::new(Box::new(ours), Box::new(lifeline), JoinSet::new());
        let patience = Duration::from_secs(if bytes.is_empty() { 0 } else { 60 });
        let (answer, ()) =
            tokio::join!(connection.ask(&Request::RestartShell, &[], 4, patience), async {
                theirs.read_u8().await.ok();
                theirs.write_all(&bytes).await.ok();
            });
        assert!(cut.await.is_err() && !connection.is_open());
        answer.err().unwrap().to_string()
    }

    #[tokio::test]
    async fn a_supervisor_that_breaks_the_protocol_is_killed() {
        let endless = [1, u64::MAX, 0].map(u64::to_le_bytes).concat();
        for (bytes, reason) in [
            (endless, "more than was asked"),
            (protocol::encode(1, &Reply::Done, b"12345").unwrap(), "more than was asked"),
            (protocol::encode(7, &Reply::Done, b"").unwrap(), "unasked"),
            (protocol::encode(1, &"nonsense", b"").unwrap(), "unknown variant"),
            (Vec::new(), "did not answer"),
        ] {
            let error = error_when_supervisor_sends(bytes).await;
            assert!(error.contains(reason), "{error}");
        }
    }
}
