//! A module for each command.

pub(crate) mod admin;
pub(crate) mod apply;
pub(crate) mod check;
pub(crate) mod doctor;
pub(crate) mod eval;
pub(crate) mod install;
pub(crate) mod list;
pub(crate) mod manual;
pub(crate) mod mcp;
pub(crate) mod new;
pub(crate) mod pack;
pub(crate) mod prompt;
pub(crate) mod scan;
pub(crate) mod search;

pub(crate) mod run;
pub(crate) mod serve;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// A token that Ctrl-C or SIGTERM cancels. A second Ctrl-C ends the process at once.
fn cancelled_by_signal() -> std::io::Result<CancellationToken> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let token = CancellationToken::new();
    let cancel = token.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        cancel.cancel();
        interrupt.recv().await;
        std::process::exit(INTERRUPTED.into());
    });
    Ok(token)
}

/// What a shell reports of a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

fn log_to_stderr() {
    crate::logging::start(crate::logging::Format::Text);
}
