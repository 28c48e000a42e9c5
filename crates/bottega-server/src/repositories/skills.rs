//! Finding the skills of a fresh clone, before any agent has touched it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bottega_agent::prompt::Listing;
use bottega_skill::{Bundle, FolderRules, MANIFEST_FILE, Policy};
use serde::{Deserialize, Serialize};

/// The skills that are taken from one repository, at its root and below.
const MAX_SKILLS: usize = 1000;
/// A lenient parse takes a description of any length, and every request would pay for it.
const MAX_DESCRIPTION_CHARACTERS: usize = 4096;

/// The skills of one `.claude/skills`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shelf {
    /// The folder in the sandbox that holds the `.claude`.
    pub folder: String,
    /// Whether that is the repository's root, whose skills are announced from the start.
    pub is_root: bool,
    pub skills: Vec<Listing>,
}

/// The shelves of the clone at `root`, which is mounted at `mount`, and what was wrong with any skill.
pub(crate) fn scan(root: &Path, mount: &str) -> io::Result<(Vec<Shelf>, Vec<String>)> {
    let root = root.canonicalize()?;
    let mut scan = Scan { root: &root, mount, room: MAX_SKILLS, left_out: 0, faults: Vec::new() };
    let mut shelves = Vec::new();
    for holder in holders(&root)? {
        let skills = scan.shelf(&holder.join(".claude/skills"))?;
        if !skills.is_empty() {
            shelves.push(Shelf {
                folder: scan.in_sandbox(&holder),
                is_root: holder == root,
                skills,
            });
        }
    }
    if scan.left_out > 0 {
        scan.faults.push(format!(
            "{mount} has {} more skills than the {MAX_SKILLS} that are taken from a repository",
            scan.left_out
        ));
    }
    Ok((shelves, scan.faults))
}

/// The folders that have a `.claude`, the root first. No link is followed.
fn holders(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut found, mut pending) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if entry.file_name() == ".claude" {
                found.push(folder.clone());
            } else if entry.file_type()?.is_dir() && entry.file_name() != ".git" {
                pending.push(entry.path());
            }
        }
    }
    found.sort();
    Ok(found)
}

struct Scan<'a> {
    root: &'a Path,
    mount: &'a str,
    room: usize,
    left_out: usize,
    faults: Vec<String>,
}

impl Scan<'_> {
    fn shelf(&mut self, path: &Path) -> io::Result<Vec<Listing>> {
        let Some(real) = self.folder_within(path) else { return Ok(Vec::new()) };
        let mut names: Vec<_> =
            fs::read_dir(real)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<_>>()?;
        names.sort();
        Ok(names.iter().filter_map(|name| self.skill(&path.join(name))).collect())
    }

    fn skill(&mut self, path: &Path) -> Option<Listing> {
        self.folder_within(path)?.join(MANIFEST_FILE).symlink_metadata().ok()?;
        if self.room == 0 {
            self.left_out += 1;
            return None;
        }
        self.room -= 1;
        let folder = self.in_sandbox(path);
        match Bundle::from_folder_with(
            path,
            FolderRules { boundary: Some(self.root), leaves_out: None },
            Policy::Lenient,
        ) {
            Ok(bundle) => Some(Listing {
                location: format!("{folder}/{MANIFEST_FILE}"),
                name: bundle.name().to_owned(),
                description: bundle
                    .description()
                    .chars()
                    .take(MAX_DESCRIPTION_CHARACTERS)
                    .collect(),
            }),
            Err(error) => {
                let cause = error.to_string().replace(&*self.root.to_string_lossy(), self.mount);
                self.faults.push(format!("the skill at {folder} was left out: {cause}"));
                None
            }
        }
    }

    /// Where `path` leads, if that is a folder of the clone. A link to anywhere else is reported.
    fn folder_within(&mut self, path: &Path) -> Option<PathBuf> {
        let real = path.canonicalize().ok().filter(|real| real.starts_with(self.root));
        if real.is_none()
            && path
                .ancestors()
                .take_while(|part| *part != self.root)
                .any(|part| self.is_stray_link(part))
        {
            self.faults.push(format!(
                "{} was left out: it is a link to nothing in the repository",
                self.in_sandbox(path)
            ));
        }
        real.filter(|real| real.is_dir())
    }

    fn is_stray_link(&self, path: &Path) -> bool {
        path.is_symlink() && !path.canonicalize().is_ok_and(|real| real.starts_with(self.root))
    }

    fn in_sandbox(&self, path: &Path) -> String {
        let inside = path.strip_prefix(self.root).unwrap_or(path);
        Path::new(self.mount).join(inside).to_string_lossy().trim_end_matches('/').to_owned()
    }
}
