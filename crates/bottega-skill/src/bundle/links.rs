//! Replaces symbolic links with copies of what they point to.
//!
//! Links are resolved among the skill's own entries, never on disk. So none can bring in a file
//! from outside, or one that was left out.

use std::collections::BTreeMap;

use super::File;
use super::path::{check_storable, link_destination};
use super::source::Kind;
use crate::diagnostic::excerpt;
use crate::limits::{MAX_ENTRIES, MAX_PATH_BYTES, too_many_bytes, too_many_files};
use crate::manifest::is_manifest_name;
use crate::{Code, Diagnostic, Error, MAX_BUNDLE_BYTES, MAX_FILES};

/// A longer chain of links is taken for a loop.
const MAX_HOPS: usize = 8;

pub(super) struct Node {
    pub(super) kind: Kind,
    pub(super) contents: Vec<u8>,
}

/// A skill's entries, by their paths from its root.
pub(super) type Tree = BTreeMap<String, Node>;

/// Gives the tree's files and a copy for each file that a link reaches, in no set order.
pub(super) fn resolve(
    tree: Tree,
    label: &str,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<File>, Error> {
    let regular = || tree.values().filter(|node| node.kind != Kind::Link);
    let mut size: usize = regular().map(|node| node.contents.len()).sum();
    let room_for_copies = MAX_FILES - regular().count();

    let mut files = Vec::with_capacity(tree.len());
    // Each step is the path to create, the entry that it stands for, and the links followed so far.
    let links = tree.iter().rev().filter(|(_, node)| node.kind == Kind::Link);
    let mut pending: Vec<_> = links.map(|entry| (entry.0.clone(), entry, 0)).collect();
    let mut steps = 0;
    while let Some((path, (source, node), hops)) = pending.pop() {
        steps += 1;
        if steps + pending.len() > MAX_ENTRIES {
            return Err(too_many_files(label));
        }
        check_storable(&path)?;
        if node.kind != Kind::Link {
            size += node.contents.len();
            if size > MAX_BUNDLE_BYTES {
                return Err(too_many_bytes(label));
            }
            if files.len() == room_for_copies {
                return Err(too_many_files(label));
            }
            files.push(File::new(path, node.kind, node.contents.clone()));
            continue;
        }

        let destination = destination(source, node)?;
        let waiting = pending.len();
        let folder = format!("{destination}/");
        if hops < MAX_HOPS && !source.starts_with(&folder) {
            if let Some(entry) = tree.get_key_value(&destination) {
                pending.push((path.clone(), entry, hops + 1));
            } else {
                let inside = tree.range(folder.clone()..).map_while(|entry| {
                    Some((format!("{path}/{}", entry.0.strip_prefix(&folder)?), entry, hops + 1))
                });
                pending.extend(inside);
            }
        }
        if pending.len() == waiting {
            warnings.push(leads_nowhere(&path)?);
        }
    }

    let regular = tree.into_iter().filter(|(_, node)| node.kind != Kind::Link);
    files.extend(regular.map(|(path, node)| File::new(path, node.kind, node.contents)));
    Ok(files)
}

fn destination(link: &str, node: &Node) -> Result<String, Error> {
    if node.contents.len() > 4 * MAX_PATH_BYTES {
        return Err(super::path::invalid(link, "that this link holds is too long", "Remove it"));
    }
    let target = String::from_utf8_lossy(&node.contents);
    link_destination(link, &target).ok_or_else(|| leads_outside(link, &target).into())
}

pub(super) fn leads_outside(link: &str, target: &str) -> Diagnostic {
    let message = format!("this symbolic link leads outside the skill, to `{}`", excerpt(target));
    Diagnostic::new(Code::LinkOutside, link, message, "Replace it with a copy of what it points to")
}

/// A link to nothing is left out with a warning, unless it is the manifest.
pub(super) fn leads_nowhere(path: &str) -> Result<Diagnostic, Error> {
    let remedy = "Point the link at a file of the skill, or remove it";
    if is_manifest_name(path) {
        let message = "dangling link: it leads to no file of the skill";
        return Err(Error::new(Code::LinkDangling, path, message, remedy));
    }
    let message = "left out: this link loops, or leads to no file of the skill";
    Ok(Diagnostic::new(Code::LeftOut, path, message, remedy))
}
