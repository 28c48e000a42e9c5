//! Sandboxes for agents: a persistent shell, file access, limits and filtered egress.
//!
//! A [`Host`] starts a [`Sandbox`] from a [`Spec`]. Three processes stand behind each sandbox:
//!
//! - the *keeper*, outside, sets up what bubblewrap cannot and cleans up after it;
//! - bubblewrap makes the namespaces and mounts;
//! - the *supervisor*, process 1 inside, owns the shell and serves the host's requests.
//!
//! The keeper and the supervisor are the calling program itself: see [`supervise_if_asked`].

// Elsewhere than on Linux the types remain, and what only a running sandbox uses is idle.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(target_os = "linux")]
mod bubblewrap;
mod cache;
mod connection;
mod egress;
mod error;
mod file_entry;
mod folder;
mod host;
mod limits;
mod memory_folder;
mod node;
mod packages;
mod protocol;
mod python;
mod sandbox;
mod settings_files;
mod spec;
#[cfg(target_os = "linux")]
mod supervisor;
mod variables;

pub use egress::{Egress, HostPattern, Hosts, InvalidPattern, PrivateException, Refusal};
pub use error::{Error, FileFault, Obstacle};
pub use file_entry::FileEntry;
pub use folder::{Layers, SharedFolder};
pub use host::Host;
pub use limits::Limits;
pub use memory_folder::memory_folder;
pub use packages::{PackageLayer, Packages};
pub use python::PythonRuntime;
pub use sandbox::{Command, Ending, Output, Sandbox};
pub use spec::{Mount, Spec};
pub use variables::Variables;

/// Serves and exits if this process was started as a sandbox's keeper or supervisor.
///
/// Call it first in `main`, before any thread or runtime starts.
pub fn supervise_if_asked() {
    #[cfg(target_os = "linux")]
    {
        let served = match std::env::args_os().nth(1) {
            Some(role) if role == bubblewrap::keeper::ROLE => bubblewrap::keeper::serve(),
            Some(role) if role == supervisor::ROLE => supervisor::serve(),
            _ => return,
        };
        if let Err(error) = &served {
            use std::io::Write;
            // The host reads this while the sandbox starts; later nobody listens.
            let _ = writeln!(std::io::stderr(), "{error}");
        }
        std::process::exit(i32::from(served.is_err()));
    }
}

/// The same cases on every run, so that a failure can be repeated.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
