//! What a sandbox is to contain, whichever backend starts it.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::Context;
use crate::{Egress, Error, Limits, SharedFolder};

pub(crate) const HOME: &str = "/tmp/home";
pub(crate) const USER: &str = "sandbox";
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";

/// What a sandbox contains besides the host's `/usr`.
#[derive(Debug, Clone)]
pub struct Spec {
    /// In any order: one that lies inside another is mounted after it.
    pub mounts: Vec<Mount>,
    /// Where the shell starts, and what relative paths start from.
    pub working_folder: String,
    pub env: Vec<(String, String)>,
    /// Folders to put in front of `PATH`.
    pub path: Vec<String>,
    pub limits: Limits,
    /// `None` leaves the sandbox nothing but its own loopback interface.
    pub network: Option<Egress>,
}

impl Default for Spec {
    fn default() -> Self {
        Self {
            mounts: Vec::new(),
            working_folder: "/workspace".to_owned(),
            env: Vec::new(),
            path: Vec::new(),
            limits: Limits::default(),
            network: None,
        }
    }
}

/// A host file or folder, and where the sandbox sees it.
#[derive(Debug, Clone)]
pub struct Mount {
    source: Source,
    pub(crate) guest: String,
    pub(crate) writable: bool,
}

#[derive(Debug, Clone)]
enum Source {
    Trusted(PathBuf),
    Shared(SharedFolder),
}

impl Mount {
    /// Shows a file or folder that no sandbox can write to. Its contents must be readable by all.
    pub fn read_only(host: impl Into<PathBuf>, guest: impl Into<String>) -> Self {
        Self { source: Source::Trusted(host.into()), guest: guest.into(), writable: false }
    }

    pub fn writable(folder: &SharedFolder, guest: impl Into<String>) -> Self {
        Self { source: Source::Shared(folder.clone()), guest: guest.into(), writable: true }
    }

    /// Shows, read-only, a folder that sandboxes may have written to.
    pub fn shared_read_only(folder: &SharedFolder, guest: impl Into<String>) -> Self {
        Self { writable: false, ..Self::writable(folder, guest) }
    }

    pub(crate) fn host(&self) -> &Path {
        match &self.source {
            Source::Trusted(path) => path,
            Source::Shared(folder) => folder.path(),
        }
    }

    fn inspect(&self) -> io::Result<std::fs::Metadata> {
        match &self.source {
            Source::Trusted(path) => path.metadata(),
            Source::Shared(folder) => folder.restore()?.metadata(),
        }
    }
}

impl Spec {
    /// Checks the spec and sorts its mounts, outer ones first.
    pub(crate) fn normalize(&mut self) -> Result<(), Error> {
        self.limits.validate().map_err(Error::Start)?;
        validate_env(&self.env)?;
        for path in self.mounts.iter().map(|mount| &mount.guest).chain([&self.working_folder]) {
            let is_plain = path.starts_with('/')
                && !path.contains('\0')
                && path.split('/').all(|name| name != "." && name != "..");
            if !is_plain {
                return Err(Error::Start(format!("{path:?} is not a plain absolute path")));
            }
        }
        self.mounts.sort_by(|left, right| Path::new(&left.guest).cmp(Path::new(&right.guest)));
        Ok(())
    }

    /// Clears whatever earlier commands left in the way of the mounts, and describes their sources.
    pub(crate) fn prepare_mounts(&self) -> io::Result<Vec<std::fs::Metadata>> {
        let mut sources = Vec::new();
        for (index, mount) in self.mounts.iter().enumerate() {
            let source =
                mount.inspect().context(format_args!("open {}", mount.host().display()))?;
            let nearest = self.mounts[..index].iter().rev().find_map(|outer| {
                Some((&outer.source, Path::new(&mount.guest).strip_prefix(&outer.guest).ok()?))
            });
            if let Some((Source::Shared(outer), inside)) = nearest {
                outer
                    .make_mount_point(&inside.to_string_lossy(), source.is_dir())
                    .context(format_args!("make room for {}", mount.guest))?;
            }
            sources.push(source);
        }
        Ok(sources)
    }

    /// The shell's whole environment. Of two entries with one name the later wins.
    pub(crate) fn environment(&self) -> Vec<(String, String)> {
        let folders: Vec<_> = self.path.iter().map(String::as_str).chain([SYSTEM_PATH]).collect();
        let path = folders.join(":");
        let defaults = [
            ("HOME", HOME),
            ("LANG", "C.UTF-8"),
            ("PATH", &path),
            ("SHELL", "/bin/bash"),
            ("TERM", "dumb"),
            ("USER", USER),
        ];
        owned(defaults).chain(self.env.iter().cloned()).collect()
    }
}

pub(crate) fn owned<'a>(
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> impl Iterator<Item = (String, String)> {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned()))
}

/// One word of bash that stands for exactly this text.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

pub(crate) fn validate_env(env: &[(String, String)]) -> Result<(), Error> {
    for (name, value) in env {
        let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_name || value.contains('\0') {
            return Err(Error::Invalid(format!("the variable {name:?} cannot be exported")));
        }
    }
    Ok(())
}
