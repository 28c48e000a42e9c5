//! What the tests share.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bottega_sandbox::{Command, Ending, Host, Limits, Mount, Output, Sandbox, SharedFolder, Spec};
use tempfile::TempDir;

/// Names a copy of the supervisor, for a user who cannot reach the one that was built.
pub(crate) const SUPERVISOR: &str = "SANDBOX_TEST_SUPERVISOR";

pub(crate) fn supervisor() -> PathBuf {
    std::env::var_os(SUPERVISOR).unwrap_or(env!("CARGO_BIN_EXE_test-supervisor").into()).into()
}

pub(crate) fn host() -> Host {
    Host::new(supervisor()).with_variables(bottega_sandbox::Variables::default())
}

/// Copies in another process: a descriptor open for writing here could leak into a neighbouring
/// test's child, and the copy could then not be run.
pub(crate) fn install_program(from: &Path, to: &Path) {
    assert!(std::process::Command::new("install").args([from, to]).status().unwrap().success());
}

/// A private data folder with a workspace in it.
pub(crate) struct Fixture {
    pub data: TempDir,
    pub workspace: SharedFolder,
    pub spec: Spec,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        let private = PermissionsExt::from_mode(0o700);
        let data = tempfile::Builder::new().permissions(private).tempdir().unwrap();
        let workspace = SharedFolder::create(data.path().join("workspace")).unwrap();
        let mounts = vec![Mount::writable(&workspace, "/workspace")];
        Self { data, workspace, spec: Spec { mounts, ..Spec::default() } }
    }

    pub(crate) fn with_limits(limits: Limits) -> Self {
        let mut fixture = Self::new();
        fixture.spec.limits = limits;
        fixture
    }

    /// Makes a folder in the data folder, as for a read-only mount, with one file in it.
    pub(crate) fn folder_with(&self, name: &str, file: &str, contents: &str) -> PathBuf {
        let folder = self.data.path().join(name);
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join(file), contents).unwrap();
        for path in [&folder, &folder.join(file)] {
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
        }
        folder
    }

    pub(crate) async fn start(&self) -> Sandbox {
        self.start_on(&host()).await
    }

    pub(crate) async fn start_on(&self, host: &Host) -> Sandbox {
        host.start(self.spec.clone()).await.unwrap()
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        let _ = self.workspace.clone().remove();
    }
}

pub(crate) async fn run(sandbox: &Sandbox, script: &str) -> Output {
    let timeout = Some(Duration::from_mins(2));
    sandbox.run(Command { timeout, ..Command::new(script) }).await.unwrap()
}

/// The trimmed output of a script that must succeed.
pub(crate) async fn stdout(sandbox: &Sandbox, script: &str) -> String {
    let output = run(sandbox, script).await;
    assert_eq!(output.ending, Ending::Exited(0), "{script}: {output:?}");
    output.stdout.trim().to_owned()
}

/// Asserts that a script fails with `message` in its errors.
pub(crate) async fn refused(sandbox: &Sandbox, script: &str, message: &str) {
    let output = run(sandbox, script).await;
    let has_failed = output.ending != Ending::Exited(0);
    assert!(has_failed && output.stderr.contains(message), "{script}: {output:?}");
}

pub(crate) fn python(program: &str) -> String {
    format!("python3 - <<'END'\n{program}\nEND")
}

/// Waits for something that must come about. The bound only keeps a failure from hanging.
pub(crate) async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it never happened that {what}");
}

/// A bubblewrap that refuses these options, as one does that is too old to know them.
pub(crate) fn bubblewrap_without(options: &str) -> (TempDir, Host) {
    // Not under /tmp, which root's launch hides while it stages the mounts.
    let open = PermissionsExt::from_mode(0o755);
    let folder = tempfile::Builder::new().permissions(open).tempdir_in("/var/tmp").unwrap();
    let [source, program] = ["source", "bwrap"].map(|name| folder.path().join(name));
    let script = format!(
        "#!/bin/sh\nfor word; do case $word in {options})\n\
         echo \"bwrap: Unknown option $word\" >&2; exit 1;; esac; done\nexec bwrap \"$@\"\n"
    );
    std::fs::write(&source, script).unwrap();
    install_program(&source, &program);
    (folder, host().with_bubblewrap(program))
}
