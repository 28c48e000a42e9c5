//! The user's files going into the sandbox, and the agent's coming out.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use bottega_sandbox::{FileEntry, SharedFolder};
use bottega_server::free_name;
use bottega_skill::Digest;

use crate::failure::Failure;
use crate::terminal;

pub(crate) struct Exchange {
    workspace: SharedFolder,
    out: PathBuf,
    /// The name in the working folder of each file or folder that was given.
    inputs: Vec<String>,
    /// What each file of the working folder held at first.
    originals: HashMap<String, Digest>,
    outputs: Vec<SharedFolder>,
}

impl Exchange {
    pub(crate) fn begin(
        workspace: &SharedFolder,
        inputs: &[PathBuf],
        out: &Path,
    ) -> Result<Self, Failure> {
        if out.ancestors().find(|path| path.exists()).is_some_and(|path| !path.is_dir()) {
            return Err(Failure::at(out, "--out needs a folder, and a file is in the way"));
        }
        let mut exchange = Self {
            workspace: workspace.clone(),
            out: out.to_owned(),
            inputs: Vec::new(),
            originals: HashMap::new(),
            outputs: Vec::new(),
        };
        for path in inputs {
            let real = path.canonicalize().map_err(|error| Failure::at(path, error))?;
            let name =
                path.file_name().or(real.file_name()).unwrap_or("input".as_ref()).to_string_lossy();
            let name = free_name(&name, |name| exchange.inputs.iter().any(|taken| taken == name));
            exchange.copy_in(path, &name)?;
            exchange.inputs.push(name);
        }
        Ok(exchange)
    }

    pub(crate) fn inputs(&self) -> &[String] {
        &self.inputs
    }

    /// Notes a command's `$OUTPUT_DIR`.
    pub(crate) fn watch(&mut self, outputs: Option<SharedFolder>) {
        self.outputs.extend(outputs);
    }

    /// Copies out all that is new or changed, and gives the paths and sizes of the copies.
    pub(crate) fn deliver(&self) -> Result<Vec<(PathBuf, u64)>, Failure> {
        let mut made = Vec::new();
        for folder in self.outputs.iter().rev().chain([&self.workspace]) {
            made.extend(folder.files()?.into_iter().map(|entry| (folder, entry)));
        }
        // Of two different files with one name, the later keeps it.
        made.sort_by_key(|(_, entry)| (entry.path.clone(), Reverse(entry.modified)));
        let (mut seen, mut delivered) = (HashSet::new(), Vec::new());
        for (folder, FileEntry { path, size, .. }) in made {
            let digest = Digest::of_reader(folder.open(&path)?)?;
            let is_unchanged =
                *folder == self.workspace && self.originals.get(&path) == Some(&digest);
            if !is_unchanged && seen.insert((path.clone(), digest)) {
                let copy = self
                    .copy_out(folder, &path)
                    .map_err(|error| Failure::at(&self.out.join(&path), error))?;
                delivered.push((copy, size));
            }
        }
        Ok(delivered)
    }

    fn copy_in(&mut self, path: &Path, name: &str) -> Result<(), Failure> {
        let at = |error| Failure::at(path, error);
        if !path.is_dir() {
            self.workspace.put(name, &mut File::open(path).map_err(at)?).map_err(at)?;
            self.originals.insert(name.to_owned(), Digest::of_reader(self.workspace.open(name)?)?);
            return Ok(());
        }
        self.workspace.subfolder(name)?;
        for entry in fs::read_dir(path).map_err(at)? {
            let entry = entry.map_err(at)?;
            let kind = entry.file_type().map_err(at)?;
            let inner = entry.file_name().to_string_lossy().into_owned();
            // The user named the folder, not wherever its links lead, nor the secrets that lie in
            // it.
            if (kind.is_dir() || kind.is_file()) && !inner.starts_with(".env") {
                self.copy_in(&entry.path(), &format!("{name}/{inner}"))?;
            } else {
                terminal::warn(format_args!(
                    "left out {}; name it with --file to include it",
                    entry.path().display()
                ));
            }
        }
        Ok(())
    }

    fn copy_out(&self, folder: &SharedFolder, path: &str) -> io::Result<PathBuf> {
        let (parents, name) = path.rsplit_once('/').unwrap_or(("", path));
        let mut target = self.out.clone();
        fs::create_dir_all(&target)?;
        for parent in parents.split_terminator('/') {
            // Programs obey what is in folders such as `.git` and `.claude`, so the agent adds to
            // none.
            let parent =
                parent.strip_prefix('.').map_or(parent.to_owned(), |rest| format!("_{rest}"));
            let parent = free_name(&parent, |name| {
                target.join(name).symlink_metadata().is_ok_and(|found| !found.is_dir())
            });
            target.push(parent);
            fs::create_dir_all(&target)?;
        }
        target.push(free_name(name, |name| target.join(name).symlink_metadata().is_ok()));
        io::copy(&mut folder.open(path)?, &mut File::create_new(&target)?)?;
        Ok(target)
    }
}
