//! The Python runtime: a virtual environment with the packages that skills expect.
//!
//! `requirements.in` names them. `requirements.txt` pins their whole closure for every supported
//! Python, and its first lines give the command that makes it.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;

use crate::cache::{self, Draft};
use crate::error::Context;
use crate::spec::owned;
use crate::{Error, Mount, Obstacle, Spec};

/// The one interpreter that sandboxes can see: a version manager's lives in somebody's home.
const INTERPRETER: &str = "/usr/bin/python3";
const GUEST: &str = "/opt/python";
const PINNED: &str = include_str!("requirements.txt");

/// Python with the pinned packages, built once into a cache folder and mounted read-only.
#[derive(Debug, Clone)]
pub struct PythonRuntime {
    cache_folder: PathBuf,
}

impl PythonRuntime {
    pub fn new(cache_folder: &Path) -> Self {
        Self { cache_folder: cache_folder.to_owned() }
    }

    /// The packages to tell the model of, by their names on the package index.
    pub fn packages() -> Vec<&'static str> {
        include_str!("requirements.in").lines().filter(|line| !line.starts_with('#')).collect()
    }

    /// Whether the standard library or one of the packages has a top-level module of this name.
    pub fn has_module(name: &str) -> bool {
        include_str!("modules.txt").split_ascii_whitespace().any(|module| module == name)
    }

    pub fn is_ready(&self) -> bool {
        self.folder().is_dir()
    }

    /// Adds the runtime to a sandbox if it is ready, and tells whether it was.
    pub fn apply(&self, spec: &mut Spec) -> bool {
        let folder = self.folder();
        if !folder.is_dir() {
            return false;
        }
        // A package layer brings the runtime with it.
        if spec.mounts.iter().any(|mount| mount.guest == GUEST) {
            return true;
        }
        spec.mounts.push(Mount::read_only(folder, GUEST));
        spec.path.push(format!("{GUEST}/bin"));
        // Left alone, each numeric library starts a thread for every processor of the host.
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = processors.min(4).to_string();
        let defaults = [
            ("LOKY_MAX_CPU_COUNT", &*threads),
            ("MPLBACKEND", "Agg"),
            ("OMP_NUM_THREADS", &threads),
            ("OPENBLAS_NUM_THREADS", &threads),
            // Keeps `__pycache__` out of the files that are returned.
            ("PYTHONDONTWRITEBYTECODE", "1"),
            // Keeps what a script printed before it was killed.
            ("PYTHONUNBUFFERED", "1"),
        ];
        spec.env.splice(0..0, owned(defaults));
        true
    }

    /// Builds the runtime unless it is there, reporting each step as a line of text.
    pub async fn build(&self, on_progress: impl Fn(&str) + Send + Sync) -> Result<(), Error> {
        let on_wait = || on_progress("Waiting for another build of the Python runtime");
        let Some(draft) = Draft::begin(&self.folder(), on_wait).await? else { return Ok(()) };
        let built = populate(&std::path::absolute(&draft.path)?, &on_progress).await;
        draft.finish(built).await
    }

    /// Changes with the pins and with the system's Python, whose real name holds its version.
    pub(crate) fn key() -> String {
        let interpreter = fs::canonicalize(INTERPRETER).unwrap_or_default();
        cache::key(&[&*interpreter.to_string_lossy(), std::env::consts::ARCH, PINNED])
    }

    fn folder(&self) -> PathBuf {
        self.cache_folder.join("python").join(Self::key())
    }
}

async fn populate(folder: &Path, on_progress: &(impl Fn(&str) + Sync)) -> Result<(), Error> {
    const SUITABLE: &str =
        "import sys, ensurepip, venv; assert sys.version_info >= (3, 10), sys.version";
    run(python(INTERPRETER).args(["-c", SUITABLE]), |_| {})
        .await
        .map_err(|error| Obstacle::PythonMissing.error(error))?;
    let failed =
        |error: io::Error| Error::Install { what: "the Python runtime", detail: error.to_string() };

    on_progress("Creating the Python environment");
    run(python(INTERPRETER).args(["-m", "venv"]).arg(folder), |_| {}).await.map_err(failed)?;
    let requirements = folder.join("requirements.txt");
    fs::write(&requirements, PINNED)?;

    // It runs outside any sandbox, which is safe because installing a wheel runs none of its code.
    let mut install = python(folder.join("bin/python"));
    install.args(["-m", "pip", "install", "--only-binary=:all:", "--no-deps", "--no-compile"]);
    install.args(["--no-input", "--no-user", "--disable-pip-version-check", "--requirement"]);
    let report = |line: &str| match line.split_once(' ') {
        Some(("Collecting", rest)) => {
            on_progress(&format!("Fetching {}", rest.split(' ').next().unwrap_or(rest)));
        }
        Some(("Installing", _)) => on_progress("Installing the packages"),
        _ => {}
    };
    run(install.arg(requirements), report).await.map_err(failed)?;

    // The mount is read-only, so what is not compiled now is compiled at every import.
    on_progress("Compiling the packages");
    let mut compile = python(INTERPRETER);
    compile.args(["-m", "compileall", "-qq", "-f", "-j0", "-x", "/tests/"]);
    // Hashes, unlike times, survive a copy of the cache.
    compile.args(["--invalidation-mode", "unchecked-hash"]).arg(folder.join("lib"));
    // It fails on the odd file that is not meant to be imported.
    let _ = run(&mut compile, |_| {}).await;

    let folder = folder.to_owned();
    let finish = move || relocate(&folder).and_then(|()| open_to_all(&folder));
    Ok(cache::blocking(finish).await.context("finish the Python runtime")?)
}

fn python(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    // Isolated from the user's own packages, and from pip settings that would install elsewhere.
    command.arg("-I").env_remove("PIP_TARGET").env_remove("PIP_PREFIX").env_remove("PIP_ROOT");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    command
}

/// Runs a program. Its failure is described by the last lines of its standard error.
async fn run(command: &mut Command, on_line: impl Fn(&str)) -> io::Result<()> {
    let program = command.as_std().get_program().display().to_string();
    let mut child = command.spawn().context(format_args!("run {program}"))?;
    let pipes = child.stdout.take().zip(child.stderr.take());
    let (stdout, mut stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    let follow = async {
        let mut lines = BufReader::new(stdout).split(b'\n');
        while let Some(line) = lines.next_segment().await? {
            on_line(&String::from_utf8_lossy(&line));
        }
        Ok(())
    };
    let mut errors = Vec::new();
    tokio::try_join!(follow, stderr.read_to_end(&mut errors))?;
    if child.wait().await?.success() {
        return Ok(());
    }
    Err(io::Error::other(last_lines(&String::from_utf8_lossy(&errors))))
}

/// The end of an installer's messages, where it says what went wrong.
pub(crate) fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(12)..].join("\n")
}

/// Makes the environment's scripts name the place where sandboxes see it.
fn relocate(folder: &Path) -> io::Result<()> {
    let built_at = folder.to_string_lossy();
    for entry in fs::read_dir(folder.join("bin"))? {
        let entry = entry?;
        if entry.file_type()?.is_file()
            && let Ok(text) = fs::read_to_string(entry.path())
        {
            fs::write(entry.path(), text.replace(&*built_at, GUEST))?;
        }
    }
    Ok(())
}

/// Sandboxes may run as another user, whatever the builder's umask was.
fn open_to_all(path: &Path) -> io::Result<()> {
    let metadata = path.symlink_metadata()?;
    if metadata.is_symlink() {
        return Ok(());
    }
    let mode = if metadata.permissions().mode() & 0o100 == 0 { 0o644 } else { 0o755 };
    fs::set_permissions(path, fs::Permissions::from_mode(mode))?;
    if metadata.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| open_to_all(&entry?.path()))?;
    }
    Ok(())
}
