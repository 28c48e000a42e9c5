//! Ctrl-C, SIGTERM and a terminal that closes.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// A token that any of them cancels. A second Ctrl-C ends the process at once.
pub(crate) fn cancelled_by_signal() -> std::io::Result<CancellationToken> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let hangup = (!is_hangup_ignored()).then(|| signal(SignalKind::hangup())).transpose()?;
    let token = CancellationToken::new();
    let cancel = token.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
                        _ = terminate.recv() => {}
            Some(()) = async { hangup?.recv().await } => {}
        }
        cancel.cancel();
        interrupt.recv().await;
        std::process::exit(INTERRUPTED.into());
    });
    Ok(token)
}

/// As it is under `nohup`, which a handler would undo. Where that cannot be told, it is left alone.
fn is_hangup_ignored() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    // SIGHUP is the first signal, and so the lowest bit.
    ignored
        .and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .is_none_or(|mask| mask & 1 == 1)
}

/// What a shell reports of a program that Ctrl-C ended.
pub(crate) const INTERRUPTED: u8 = 130;
