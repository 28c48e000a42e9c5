//! All printing: data to stdout, and messages to stderr.

use std::io::{self, Write};

use bottega_docs_core::{Error, Result};
use serde::Serialize;

pub(crate) fn print(data: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(data.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader such as `head` may leave once it has enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::unexpected(format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_json(data: &impl Serialize) -> Result<()> {
    let json =
        serde_json::to_string_pretty(data).map_err(|error| Error::unexpected(error.to_string()))?;
    print(&(json + "\n"))
}

pub(crate) fn note(message: &str) {
    // There is nowhere left to report that stderr is closed.
    let _ = writeln!(io::stderr(), "{message}");
}

pub(crate) fn report(error: &Error) {
    note(&format!("error: {error}"));
    if let Some(hint) = &error.hint {
        note(&format!("hint: {hint}"));
    }
}
