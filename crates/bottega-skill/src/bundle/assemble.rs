//! The one way from a source's listing to a [`Bundle`].

use std::collections::{BTreeSet, HashSet, btree_map};

use super::links::{self, Node, Tree};
use super::path::{RelativePath, check_storable};
use super::source::{Entry, Kind, Listing};
use super::{Bundle, File};
use crate::diagnostic::excerpt;
use crate::limits::{too_many_bytes, too_many_files};
use crate::manifest::{choose_manifest, is_manifest_name, spelling_warning};
use crate::{Code, Digest, Error, MANIFEST_FILE, MAX_BUNDLE_BYTES, MAX_FILES, Manifest, Policy};

/// Builds a bundle. `read` gives an entry's contents, or `None` if they exceed the given size.
pub(super) fn assemble<H>(
    listing: Listing<H>,
    policy: Policy,
    read: impl FnMut(Entry<H>, usize) -> Result<Option<Vec<u8>>, Error>,
) -> Result<Bundle, Error> {
    let Listing { label, folder_name, mut entries, mut diagnostics } = listing;
    let root = find_root(&entries, &label)?;
    let folder_name = root.rsplit('/').nth(1).map(str::to_owned).or(folder_name);
    entries.retain(|entry| entry.path.as_str().starts_with(&root));

    let tree = read_tree(entries, root.len(), &label, read)?;
    let mut files = links::resolve(tree, &label, &mut diagnostics)?;

    let names = files.iter().map(File::path);
    let spelling = choose_manifest(names)?.ok_or_else(|| no_manifest(&label, None))?.to_owned();
    diagnostics.extend(spelling_warning(&spelling));
    for file in files.iter_mut().filter(|file| file.path == spelling) {
        MANIFEST_FILE.clone_into(&mut file.path);
    }
    files.sort_unstable_by(|left, right| left.path.cmp(&right.path));
    check_folders(&files, &label)?;

    let warnings = Error::check(diagnostics, policy)?;
    let contents = File::find(&files, MANIFEST_FILE).map(File::contents).unwrap_or_default();
    let mut manifest = Manifest::parse(contents, folder_name.as_deref(), policy)?;
    manifest.add_warnings(warnings);
    Ok(Bundle { manifest, digest: Digest::of(&files), files, folder_name })
}

/// The folder of the single shallowest manifest: empty, or ending in `/`.
fn find_root<H>(entries: &[Entry<H>], label: &str) -> Result<String, Error> {
    let paths = || entries.iter().map(|entry| &entry.path);
    let manifests: BTreeSet<_> = paths()
        .map(RelativePath::split)
        .filter(|(_, name)| is_manifest_name(name))
        .map(|(folder, name)| (folder.matches('/').count(), folder, name))
        .collect();
    let Some(&(depth, root, name)) = manifests.first() else {
        let near_miss = paths().find(|path| path.split().1.to_lowercase().starts_with("skill."));
        return Err(no_manifest(label, near_miss.map(RelativePath::as_str)));
    };
    match manifests.iter().find(|other| other.0 == depth && other.1 != root) {
        None => Ok(root.to_owned()),
        Some((_, other_root, other_name)) => Err(Error::new(
            Code::SeveralSkills,
            label,
            format!(
                "there is more than one skill: `{}{name}` and `{}{other_name}`",
                excerpt(root),
                excerpt(other_root)
            ),
            "Give one skill at a time",
        )),
    }
}

fn no_manifest(label: &str, near_miss: Option<&str>) -> Error {
    let remedy = match near_miss {
        Some(path) => format!("If `{}` is meant, rename it to `SKILL.md`", excerpt(path)),
        None => "Add one, with a `name` and a `description` in its frontmatter".to_owned(),
    };
    Error::new(Code::ManifestMissing, label, "there is no SKILL.md", remedy)
}

/// Reads the entries under the root, within the limits, and merges identical duplicates.
fn read_tree<H>(
    entries: Vec<Entry<H>>,
    root_length: usize,
    label: &str,
    mut read: impl FnMut(Entry<H>, usize) -> Result<Option<Vec<u8>>, Error>,
) -> Result<Tree, Error> {
    let mut seen = HashSet::new();
    let mut claimed_size = 0_u64;
    for entry in entries.iter().filter(|entry| seen.insert(entry.path.as_str())) {
        check_storable(&entry.path.as_str()[root_length..])?;
        claimed_size = claimed_size.saturating_add(entry.size);
    }
    if seen.len() > MAX_FILES {
        return Err(too_many_files(label));
    }
    if claimed_size > MAX_BUNDLE_BYTES as u64 {
        return Err(too_many_bytes(label));
    }

    let mut tree = Tree::new();
    // Duplicates take no room in the bundle, but comparing them is work that needs a bound too.
    let (mut room, mut room_for_duplicates) = (MAX_BUNDLE_BYTES, MAX_BUNDLE_BYTES);
    for entry in entries {
        let kind = entry.kind;
        let slot = tree.entry(entry.path.as_str()[root_length..].to_owned());
        let room = match slot {
            btree_map::Entry::Vacant(_) => &mut room,
            btree_map::Entry::Occupied(_) => &mut room_for_duplicates,
        };
        let contents = read(entry, *room)?.ok_or_else(|| too_many_bytes(label))?;
        *room -= contents.len();
        match slot {
            btree_map::Entry::Vacant(slot) => _ = slot.insert(Node { kind, contents }),
            btree_map::Entry::Occupied(mut slot) => {
                let first = slot.get_mut();
                if first.contents != contents || (first.kind == Kind::Link) != (kind == Kind::Link)
                {
                    return Err(Error::new(
                        Code::PathConflict,
                        slot.key(),
                        "duplicate entry: the path appears twice, with different contents",
                        "Keep one of the two",
                    ));
                }
                if kind == Kind::Executable {
                    first.kind = kind;
                }
            }
        }
    }
    Ok(tree)
}

/// Refuses a path that is both a file and a folder, and more folders than the limit.
fn check_folders(sorted_files: &[File], label: &str) -> Result<(), Error> {
    let mut folders = HashSet::new();
    for file in sorted_files {
        for folder in file.folders().rev() {
            if !folders.insert(folder) {
                break;
            }
            if File::find(sorted_files, folder).is_some() {
                let message = "the path is both a file and a folder";
                return Err(Error::new(Code::PathConflict, folder, message, "Rename one of them"));
            }
        }
        if folders.len() > MAX_FILES {
            return Err(too_many_files(label));
        }
    }
    Ok(())
}
