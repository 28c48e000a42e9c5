//! Finds the skills under local paths.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use crate::diagnostic::excerpt;
use crate::limits::too_many_bytes;
use crate::manifest::{choose_manifest, spelling_warning};
use crate::{Bundle, Code, Diagnostic, Error, MANIFEST_FILE, MAX_BUNDLE_BYTES};
use crate::{Manifest, Policy, disk};

/// Folders that hold other people's files or copies, never the skills being looked for.
const UNSEARCHED: [&str; 3] = [".git", "node_modules", "__MACOSX"];

/// Every skill that a search met: each is either loaded or reported.
#[derive(Clone, Debug, Default)]
pub struct Discovery {
    pub skills: Vec<Found>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug)]
pub struct Found {
    pub manifest: Manifest,
    /// The skill's folder or zip, for [`Bundle::from_path`].
    pub path: PathBuf,
}

/// A skill that did not load, a dangling link, or a folder that could not be searched.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub path: PathBuf,
    pub error: Error,
}

/// Finds skills under the lenient policy. Each path is a skill, a zip, or a tree to search.
///
/// Results follow the order of `paths`, and are sorted by path within each. Skills that share a
/// name are all listed, the later ones with a [`Code::NameTaken`] warning.
pub fn discover(paths: &[PathBuf]) -> Discovery {
    discover_within(paths, None)
}

/// As [`discover`], but a link to a folder beyond `boundary`, a canonical path, is not followed.
pub fn discover_within(paths: &[PathBuf], boundary: Option<&Path>) -> Discovery {
    let mut search = Search { boundary: boundary.map(Path::to_owned), ..Search::default() };
    for path in paths {
        let skills = search.results.skills.len();
        let skipped = search.results.skipped.len();
        search.search(disk::folder_of_manifest(path).unwrap_or(path));
        search.results.skills[skills..].sort_by(|left, right| left.path.cmp(&right.path));
        search.results.skipped[skipped..].sort_by(|left, right| left.path.cmp(&right.path));
    }
    warn_of_shared_names(&mut search.results.skills);
    search.results
}

/// The skill folders that exist for the user and then for the project, in order of precedence.
///
/// The project is `start` and each parent up to the repository's root, or `start` alone outside a
/// repository.
pub fn default_roots(start: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let start = start.canonicalize().unwrap_or_else(|_| start.to_owned());
    let levels = start.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let mut seen = HashSet::new();
    home.into_iter()
        .chain(start.ancestors().take(levels + 1))
        .flat_map(|folder| [".claude", ".agents"].map(|agent| folder.join(agent).join("skills")))
        .filter(|root| match root.canonicalize() {
            Ok(real) => real.is_dir() && seen.insert(real),
            // A dangling link is kept, for `discover` to report.
            Err(_) => root.is_symlink(),
        })
        .collect()
}

#[derive(Default)]
struct Search {
    results: Discovery,
    boundary: Option<PathBuf>,
    /// The real paths of the folders and zips already met.
    visited: HashSet<PathBuf>,
    /// Links wait for the real folders, so that a skill is listed under its own path if it can be.
    links: VecDeque<PathBuf>,
}

impl Search {
    fn search(&mut self, path: &Path) {
        match self.resolve(path) {
            Some(real) if real.is_dir() => self.walk(path.to_owned(), real),
            Some(real) if self.visited.insert(real.clone()) => {
                let bundle = Bundle::from_path(path, Policy::Lenient);
                self.record(path.to_owned(), bundle.map(Bundle::into_manifest));
            }
            _ => {}
        }
        while let Some(link) = self.links.pop_front() {
            if let Some(real) = self.resolve(&link).filter(|real| real.is_dir()) {
                self.walk(link, real);
            }
        }
    }

    fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        let report = |cause| self.record(path.to_owned(), Err(Error::unreadable(path, &cause)));
        let real = path.canonicalize().map_err(report).ok()?;
        self.boundary.as_ref().is_none_or(|boundary| real.starts_with(boundary)).then_some(real)
    }

    fn walk(&mut self, folder: PathBuf, real: PathBuf) {
        let mut pending = vec![(folder, real)];
        while let Some((folder, real)) = pending.pop() {
            if self.visited.insert(real.clone())
                && let Err(error) = self.visit(&folder, &real, &mut pending)
            {
                self.record(folder, Err(error));
            }
        }
    }

    /// Loads the folder's skill, or else queues what is in it.
    fn visit(
        &mut self,
        folder: &Path,
        real: &Path,
        pending: &mut Vec<(PathBuf, PathBuf)>,
    ) -> Result<(), Error> {
        let entries = disk::list(folder, usize::MAX)?.unwrap_or_default();
        let files = entries.iter().filter(|(_, file_type)| !file_type.is_dir());
        let manifest_name = choose_manifest(files.filter_map(|(name, _)| name.to_str()))?;
        if let Some(name) = manifest_name {
            let result = read_manifest(folder, name);
            // A page that is merely called `skill.md` must not hide the skills beside it.
            let is_page = name != MANIFEST_FILE
                && result.as_ref().is_err_and(|error| {
                    error.diagnostics().iter().any(|fault| fault.code == Code::FrontmatterMissing)
                });
            self.record(folder.to_owned(), result);
            if !is_page {
                return Ok(());
            }
        }
        for (name, file_type) in &entries {
            if UNSEARCHED.iter().any(|unsearched| name == unsearched) {
                continue;
            }
            if file_type.is_dir() {
                pending.push((folder.join(name), real.join(name)));
            } else if file_type.is_symlink() {
                self.links.push_back(folder.join(name));
            }
        }
        Ok(())
    }

    fn record(&mut self, path: PathBuf, result: Result<Manifest, Error>) {
        match result {
            Ok(manifest) => self.results.skills.push(Found { manifest, path }),
            Err(error) => self.results.skipped.push(Skipped { path, error }),
        }
    }
}

fn read_manifest(folder: &Path, name: &str) -> Result<Manifest, Error> {
    let bytes = disk::read(&folder.join(name), MAX_BUNDLE_BYTES)?;
    let bytes = bytes.ok_or_else(|| too_many_bytes(name))?;
    let folder_name = disk::folder_name(folder);
    let mut manifest = Manifest::parse(&bytes, folder_name.as_deref(), Policy::Lenient)?;
    manifest.add_warnings(spelling_warning(name));
    Ok(manifest)
}

fn warn_of_shared_names(skills: &mut [Found]) {
    let mut first_paths = HashMap::with_capacity(skills.len());
    for Found { manifest, path } in skills {
        let path = &*path;
        let first = *first_paths.entry(manifest.name().to_owned()).or_insert(path);
        if first != path {
            let name = excerpt(manifest.name());
            let first = excerpt(&first.to_string_lossy());
            let message = format!("the name `{name}` is already taken by the skill in {first}");
            let remedy = "Rename or remove one of the two";
            manifest.add_warnings([Diagnostic::new(
                Code::NameTaken,
                MANIFEST_FILE,
                message,
                remedy,
            )]);
        }
    }
}
