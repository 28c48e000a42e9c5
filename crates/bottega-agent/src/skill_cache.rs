//! Unpacked skills, and folders of them that a sandbox mounts in one go.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::future::Future;
use std::hash::Hash;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bottega_skill::{Bundle, Digest};
use tempfile::TempDir;

/// A skill as an agent is told of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MountedSkill {
    pub name: String,
    pub description: String,
    pub digest: Digest,
    /// Its folder within the skills folder: its name, unless another skill has that too.
    pub folder: String,
}

impl From<&Bundle> for MountedSkill {
    fn from(bundle: &Bundle) -> Self {
        Self {
            name: bundle.name().to_owned(),
            description: bundle.description().to_owned(),
            digest: bundle.digest(),
            folder: bundle.manifest().mount_name(),
        }
    }
}

impl MountedSkill {
    /// Gives each skill a folder of its own. The first of a name keeps it; later ones get a number.
    pub fn separate(skills: &mut [Self]) {
        let mut taken: HashSet<String> = skills.iter().map(|skill| skill.folder.clone()).collect();
        let mut counts: HashMap<String, usize> = HashMap::new();
        for skill in skills {
            let count = counts.entry(skill.folder.clone()).or_default();
            *count += 1;
            if *count > 1 {
                while !taken.insert(format!("{}-{count}", skill.folder)) {
                    *count += 1;
                }
                skill.folder = format!("{}-{count}", skill.folder);
            }
        }
    }
}

/// A cached folder. It is removed once the cache has forgotten it and nobody uses it.
#[derive(Clone, Debug)]
pub struct SkillFolder(Arc<TempDir>);

impl SkillFolder {
    /// A folder within `root` for a single use, which a cache would only slow down. It blocks.
    pub fn unpack<'a>(
        root: &Path,
        skills: impl IntoIterator<Item = (&'a MountedSkill, &'a Bundle)>,
    ) -> io::Result<Self> {
        let folder = Self(Arc::new(tempfile::tempdir_in(root)?));
        let path = folder.path();
        create_readable_folder(&path)?;
        for (skill, bundle) in skills {
            bundle.unpack(&path.join(&skill.folder))?;
        }
        Ok(folder)
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("content")
    }
}

/// One bind mount for each skill costs half a millisecond, so a set of skills is one folder of
/// hard links. Nothing here is synced to disk, so nothing is trusted beyond the process's life.
pub struct SkillCache {
    root: PathBuf,
    unpacked: Shelf<Digest>,
    sets: Shelf<Vec<(String, Digest)>>,
}

impl SkillCache {
    /// A cache within `root`, an existing folder.
    pub fn new(root: PathBuf) -> Self {
        Self { root, unpacked: Shelf::default(), sets: Shelf::default() }
    }

    /// A folder that holds exactly `skills`. `load` gets the index of each one that is not cached.
    pub async fn folder<E, Loading>(
        &self,
        skills: &[MountedSkill],
        load: impl Fn(usize) -> Loading,
    ) -> Result<SkillFolder, E>
    where
        E: From<io::Error>,
        Loading: Future<Output = Result<Arc<Bundle>, E>>,
    {
        let mut key: Vec<_> =
            skills.iter().map(|skill| (skill.folder.clone(), skill.digest)).collect();
        key.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        if let Some(set) = self.sets.get(&key) {
            return Ok(set);
        }
        let mut members = Vec::with_capacity(skills.len());
        for (index, skill) in skills.iter().enumerate() {
            let unpacked = if let Some(unpacked) = self.unpacked.get(&skill.digest) {
                unpacked
            } else {
                let bundle = load(index).await?;
                self.unpacked.put(skill.digest, self.fill(move |path| bundle.unpack(path)).await?)
            };
            members.push((skill.folder.clone(), unpacked));
        }
        let set = self.fill(move |path| {
            create_readable_folder(path)?;
            members
                .iter()
                .try_for_each(|(name, unpacked)| link_tree(&unpacked.path(), &path.join(name)))
        });
        Ok(self.sets.put(key, set.await?))
    }

    /// Drops what nobody has asked for within `idle`. It deletes files, so it may block.
    pub fn forget_idle(&self, idle: Duration) {
        self.sets.forget(|_, unused| unused >= idle);
        self.unpacked.forget(|_, unused| unused >= idle);
    }

    /// Drops every copy of these skills that no sandbox has mounted. It deletes files, so it may
    /// block.
    pub fn forget(&self, digests: &[Digest]) {
        self.sets.forget(|members, _| members.iter().any(|(_, digest)| digests.contains(digest)));
        self.unpacked.forget(|digest, _| digests.contains(digest));
    }

    async fn fill(
        &self,
        write: impl FnOnce(&Path) -> io::Result<()> + Send + 'static,
    ) -> io::Result<SkillFolder> {
        let root = self.root.clone();
        tokio::task::spawn_blocking(move || {
            let folder = SkillFolder(Arc::new(tempfile::tempdir_in(root)?));
            write(&folder.path())?;
            Ok(folder)
        })
        .await?
    }
}

struct Shelf<K>(Mutex<HashMap<K, (SkillFolder, Instant)>>);

impl<K> Default for Shelf<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq> Shelf<K> {
    fn entries(&self) -> MutexGuard<'_, HashMap<K, (SkillFolder, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, key: &K) -> Option<SkillFolder> {
        let mut entries = self.entries();
        let (folder, used) = entries.get_mut(key)?;
        *used = Instant::now();
        Some(folder.clone())
    }

    /// Of two that were made at once, the first stays.
    fn put(&self, key: K, folder: SkillFolder) -> SkillFolder {
        self.entries().entry(key).or_insert((folder, Instant::now())).0.clone()
    }

    fn forget(&self, is_due: impl Fn(&K, Duration) -> bool) {
        let forgotten: Vec<_> =
            self.entries().extract_if(|key, (_, used)| is_due(key, used.elapsed())).collect();
        // Their files go here, outside the lock.
        drop(forgotten);
    }
}

/// The sandbox may run as another user, so the umask must have no say.
fn create_readable_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

fn link_tree(from: &Path, to: &Path) -> io::Result<()> {
    create_readable_folder(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            link_tree(&entry.path(), &target)?;
        } else if fs::hard_link(entry.path(), &target).is_err() {
            // Some file systems have no hard links, and all limit their number.
            fs::copy(entry.path(), &target)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_numbered_folder_never_takes_another_skills_name() {
        let digest = "0".repeat(64).parse().unwrap();
        let mut skills = ["a", "a", "a-2", "a"].map(|name| MountedSkill {
            name: name.into(),
            description: String::new(),
            digest,
            folder: name.into(),
        });
        MountedSkill::separate(&mut skills);
        assert_eq!(skills.map(|skill| skill.folder), ["a", "a-3", "a-2", "a-4"]);
    }
}
