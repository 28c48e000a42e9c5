//! Tests against real bubblewrap. Run as root, they also run again as an ordinary user.

#![cfg(target_os = "linux")]
// Helper functions are test code too, though clippy exempts only the tests themselves.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod egress;
mod files;
mod folder;
mod isolation;
mod layers;
mod lifecycle;
mod limits;
mod packages;
mod python;
mod registry;
mod server;
mod shell;
mod support;

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;

/// Root and other users take different paths through the launch, the limits and file ownership.
#[tokio::test]
async fn the_suite_passes_as_an_ordinary_user() {
    const USER: u32 = 65_534;
    if !nix::unistd::geteuid().is_root() {
        // Then the rest of this very run is that suite.
        return;
    }
    // The build folder may be closed to other users.
    let home = tempfile::tempdir().unwrap();
    let [tests, supervisor] = ["tests", "supervisor"].map(|name| home.path().join(name));
    support::install_program(&std::env::current_exe().unwrap(), &tests);
    support::install_program(&support::supervisor(), &supervisor);
    python::runtime().await;
    share_runtime(home.path());
    std::os::unix::fs::chown(home.path(), Some(USER), Some(USER)).unwrap();
    std::fs::set_permissions(home.path(), PermissionsExt::from_mode(0o700)).unwrap();

    let output = std::process::Command::new(tests)
        .env_clear()
        .envs([("HOME", home.path()), ("TMPDIR", home.path()), (support::SUPERVISOR, &supervisor)])
        .env("PATH", "/usr/bin:/bin")
        .current_dir(home.path())
        .uid(USER)
        .gid(USER)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("isolation::"), "{report}");
}

/// Spares another user the download of a Python runtime of their own.
fn share_runtime(home: &Path) {
    let script = r#"umask 022; mkdir -p "$2"; cp -al "$1/python" "$2" || cp -af "$1/python" "$2""#;
    let mut copy = std::process::Command::new("sh");
    copy.args(["-c", script, "sh"]).arg(python::cache_folder()).arg(home.join(python::CACHE));
    assert!(copy.output().unwrap().status.success());
}
