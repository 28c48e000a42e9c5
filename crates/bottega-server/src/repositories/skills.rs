//! Finding the skills of a fresh clone, before any agent has touched it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bottega_agent::prompt::Listing;
use bottega_scan::Verdict;
use bottega_skill::{Bundle, Digest, FolderRules, MANIFEST_FILE, Policy};
use bottega_store::Actor;
use serde::{Deserialize, Serialize};

use crate::gate::objection;
use crate::tasks::blocking;
use crate::{Error, Server};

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
    pub skills: Vec<(Listing, Digest)>,
}

impl Server {
    /// The shelves of the clone at `root`, which is mounted at `mount`, and what there is to say of
    /// any skill. One that is barred is deleted from the clone.
    pub(crate) async fn take_skills(
        &self,
        actor: &Actor,
        root: &Path,
        mount: &str,
    ) -> Result<(Vec<Shelf>, Vec<String>), Error> {
        let clone = Arc::new(Tree { root: root.canonicalize()?, mount: mount.to_owned() });
        let searched = clone.clone();
        let (found, mut faults) = blocking(move || searched.search()).await?;
        let mut shelves = Vec::new();
        let mut barred = Vec::new();
        let mut room = 0..MAX_SKILLS;
        let left_out =
            found.iter().map(|(_, skills)| skills.len()).sum::<usize>().saturating_sub(MAX_SKILLS);
        for (holder, paths) in found {
            let mut shelf = Shelf {
                folder: clone.in_sandbox(&holder),
                is_root: holder == clone.root,
                skills: Vec::new(),
            };
            for (path, _) in paths.into_iter().zip(&mut room) {
                let folder = clone.in_sandbox(&path);
                let reader = clone.clone();
                let read = path.clone();
                let bundle = match blocking(move || Ok::<_, Error>(reader.bundle(&read))).await? {
                    Ok(bundle) => Arc::new(bundle),
                    Err(cause) => {
                        faults.push(format!("the skill at {folder} was left out: {cause}"));
                        continue;
                    }
                };
                let scan = self.screen(actor, &bundle).await?;
                if scan.is_barred() {
                    faults.push(format!(
                        "the skill at {folder} was removed, with the git history that holds it: {}",
                        objection(&scan)
                    ));
                    barred.push(path);
                    continue;
                } else if scan.report.verdict > Verdict::Pass || self.review_model.is_some() {
                    self.store.scan_save(actor, &scan).await?;
                }
                let description =
                    bundle.description().chars().take(MAX_DESCRIPTION_CHARACTERS).collect();
                shelf.skills.push((
                    Listing {
                        location: format!("{folder}/{MANIFEST_FILE}"),
                        name: bundle.name().to_owned(),
                        description,
                    },
                    bundle.digest(),
                ));
            }
            shelves.extend(Some(shelf).filter(|shelf| !shelf.skills.is_empty()));
        }
        if left_out > 0 {
            faults.push(format!(
                "{mount} has {left_out} more skills than the {MAX_SKILLS} that are taken from a \
                 repository"
            ));
        }
        blocking(move || clone.remove(&barred)).await?;
        Ok((shelves, faults))
    }
}

struct Tree {
    /// Canonical.
    root: PathBuf,
    mount: String,
}

/// Each folder that has a `.claude`, with the folders of its skills.
type Found = Vec<(PathBuf, Vec<PathBuf>)>;

impl Tree {
    fn search(&self) -> io::Result<(Found, Vec<String>)> {
        let (mut found, mut faults) = (Vec::new(), Vec::new());
        for holder in self.holders()? {
            let shelf = holder.join(".claude/skills");
            let Some(real) = self.folder_within(&shelf, &mut faults) else { continue };
            let mut skills: Vec<_> = fs::read_dir(real)?
                .map(|entry| Ok(shelf.join(entry?.file_name())))
                .collect::<io::Result<_>>()?;
            skills.sort();
            skills.retain(|skill| {
                self.folder_within(skill, &mut faults)
                    .is_some_and(|real| real.join(MANIFEST_FILE).symlink_metadata().is_ok())
            });
            found.push((holder, skills));
        }
        Ok((found, faults))
    }

    /// The root comes first. No link is followed.
    fn holders(&self) -> io::Result<Vec<PathBuf>> {
        let (mut found, mut pending) = (Vec::new(), vec![self.root.clone()]);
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

    fn bundle(&self, path: &Path) -> Result<Bundle, String> {
        let bundle = Bundle::from_folder_with(
            path,
            FolderRules { boundary: Some(&self.root), leaves_out: None },
            Policy::Lenient,
        );
        bundle
            .map_err(|error| error.to_string().replace(&*self.root.to_string_lossy(), &self.mount))
    }

    /// Deletes skills, what their links lead to, and the history from which they could be had
    /// again.
    fn remove(&self, skills: &[PathBuf]) -> io::Result<()> {
        let manifests: Vec<_> =
            skills.iter().filter_map(|skill| self.real(&skill.join(MANIFEST_FILE))).collect();
        let folders: Vec<_> = skills
            .iter()
            .filter_map(|skill| self.real(skill))
            .chain(skills.first().map(|_| self.root.join(".git")))
            .collect();
        manifests.iter().filter(|manifest| manifest.exists()).try_for_each(fs::remove_file)?;
        folders.iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok().filter(|real| real.starts_with(&self.root))
    }

    /// Where `path` leads, if that is a folder of the clone. A link to anywhere else is reported.
    fn folder_within(&self, path: &Path, faults: &mut Vec<String>) -> Option<PathBuf> {
        let mut parts = path.ancestors().take_while(|part| *part != self.root);
        if parts.any(|part| part.is_symlink() && self.real(part).is_none()) {
            faults.push(format!(
                "{} was left out: it is a link to nothing in the repository",
                self.in_sandbox(path)
            ));
        }
        self.real(path).filter(|real| real.is_dir())
    }

    fn in_sandbox(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.root).unwrap_or(path);
        Path::new(&self.mount).join(inside).to_string_lossy().trim_end_matches('/').to_owned()
    }
}
