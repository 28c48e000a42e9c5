//! Keeping the start and the end of a stream of any length.

use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Read};

use nix::fcntl::{FcntlArg, OFlag, fcntl};

/// The largest pipe that an unprivileged process can make by default.
const MAX_PIPE_BYTES: usize = 1 << 20;

/// A pipe that outlives each shell, so that background jobs can always write to it.
pub(super) struct Capture {
    pub reader: PipeReader,
    pub writer: PipeWriter,
    kept_bytes: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut_bytes: usize,
}

impl Capture {
    pub(super) fn new(kept_bytes: usize) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let (head, tail) = (Vec::new(), VecDeque::new());
        Ok(Self { reader, writer, kept_bytes, head, tail, cut_bytes: 0 })
    }

    /// Reads all that was written so far, but does not keep pace with a writer for ever.
    pub(super) fn drain(&mut self) {
        let mut buffer = [0; 16 << 10];
        for _ in 0..MAX_PIPE_BYTES / buffer.len() {
            let Ok(count @ 1..) = self.reader.read(&mut buffer) else { return };
            let half = self.kept_bytes / 2;
            let (head, tail) = buffer[..count].split_at(count.min(half - self.head.len()));
            self.head.extend(head);
            self.tail.extend(tail);
            let excess = self.tail.len().saturating_sub(self.kept_bytes - half);
            self.tail.drain(..excess);
            self.cut_bytes = self.cut_bytes.saturating_add(excess);
        }
    }

    pub(super) fn take(&mut self) -> Vec<u8> {
        self.drain();
        // Some programs leave their output non-blocking, which would make the next one lose some.
        let _ = fcntl(&self.writer, FcntlArg::F_SETFL(OFlag::empty()));
        let mut bytes = std::mem::take(&mut self.head);
        if let cut @ 1.. = std::mem::take(&mut self.cut_bytes) {
            bytes.extend(format!("\n[... {cut} bytes cut ...]\n").bytes());
        }
        bytes.extend(std::mem::take(&mut self.tail));
        bytes
    }
}
