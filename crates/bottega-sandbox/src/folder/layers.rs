//! Saving a folder again and again, as a stack of packs of which only the top is written.
//!
//! A new layer takes in each one below it that is not more than twice its size. So a stack stays
//! short, and a large file is not written again for the sake of small changes.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::pack::{Packer, Unpacker};
use super::tree::{Found, Step, Walk};
use super::{Identity, SharedFolder};

/// About what a name and its particulars add to a pack.
const ENTRY_BYTES: u64 = 128;
/// A layer under this size is always taken into the next.
const SMALL_BYTES: u64 = 64 << 10;
/// The kernel dates a change by its last timer tick, which can be this long ago.
const TICK: Duration = Duration::from_millis(10);

/// It differs after any change to an entry: no command can set the time of a status change.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    mode: u32,
    size: u64,
    changed: SystemTime,
    /// Tells apart two files of one moment, should their folders be swapped.
    identity: Option<Identity>,
}

impl Stamp {
    fn of(found: &Found<'_>) -> Self {
        let mode = found.mode();
        if found.is_folder() {
            return Self { mode, size: 0, changed: SystemTime::UNIX_EPOCH, identity: None };
        }
        Self {
            mode,
            size: found.size(),
            changed: found.changed(),
            identity: Some(found.identity()),
        }
    }
}

#[derive(Clone, Copy)]
struct Known {
    /// None if the layer removes it.
    stamp: Option<Stamp>,
    layer: usize,
}

/// What a stack of packs holds, and in which layer.
#[derive(Clone, Default)]
pub struct Layers {
    count: usize,
    entries: BTreeMap<PathBuf, Known>,
}

impl Layers {
    /// Fills an empty folder from a stack of packs, lowest first.
    pub fn unpack(
        folder: &SharedFolder,
        packs: impl IntoIterator<Item = io::Result<impl Read>>,
    ) -> io::Result<Self> {
        let (mut layers, mut unpacker) = (Self::default(), Unpacker::new(folder));
        for pack in packs {
            for path in unpacker.apply(pack?)? {
                layers.entries.insert(path, Known { stamp: None, layer: layers.count });
            }
            layers.count += 1;
        }
        unpacker.finish()?;
        for (path, stamp) in survey(folder, &[])? {
            layers.entries.entry(path).and_modify(|known| known.stamp = Some(stamp));
        }
        Ok(layers)
    }

    /// The stack that describes `folder` as it is now, without the `skipped` names at its top.
    ///
    /// None if that is this one. Otherwise only its top layer is new: see [`Self::pack_top`].
    pub fn next(&self, folder: &SharedFolder, skipped: &[&str]) -> io::Result<Option<Self>> {
        let found = survey(folder, skipped)?;
        let top = self.count;
        let gone = self.entries.keys().filter(|path| !found.contains_key(*path));
        let present = found.iter().map(|(path, stamp)| (path, Some(*stamp)));
        let changes: Vec<_> = present
            .chain(gone.map(|path| (path, None)))
            .filter(|(path, stamp)| {
                self.entries.get(*path).is_none_or(|known| known.stamp != *stamp)
            })
            .map(|(path, stamp)| (path.clone(), Known { stamp, layer: top }))
            .collect();
        if changes.is_empty() {
            return Ok(None);
        }
        let mut entries = self.entries.clone();
        entries.extend(changes);
        let mut sizes = vec![0; top + 1];
        for known in entries.values() {
            sizes[known.layer] += ENTRY_BYTES + known.stamp.map_or(0, |stamp| stamp.size);
        }
        while let [.., below, top] = sizes[..]
            && below <= top.saturating_mul(2).max(SMALL_BYTES)
        {
            sizes.splice(sizes.len() - 2.., [below + top]);
        }
        let top = sizes.len() - 1;
        entries.retain(|_, known| {
            known.layer = known.layer.min(top);
            known.layer > 0 || known.stamp.is_some()
        });
        Ok(Some(Self { count: sizes.len(), entries }))
    }

    /// The number of layers below the top.
    pub fn kept(&self) -> usize {
        self.count.saturating_sub(1)
    }

    /// The size of all files, with each hard link and each hole counted in full.
    pub fn bytes(&self) -> u64 {
        self.entries.values().filter_map(|known| Some(known.stamp?.size)).sum()
    }

    pub fn pack_top(&mut self, folder: &SharedFolder, into: impl Write) -> io::Result<()> {
        let (top, mut packer) = (self.kept(), Packer::new(folder, into));
        for (path, known) in self.entries.iter_mut().filter(|(_, known)| known.layer == top) {
            if !packer.add(path)? {
                known.stamp = None;
            }
        }
        packer.finish()
    }
}

/// Returns only once a further change would get another stamp.
fn survey(folder: &SharedFolder, skipped: &[&str]) -> io::Result<BTreeMap<PathBuf, Stamp>> {
    let mut stamps = BTreeMap::new();
    Walk::reading().run(folder.restore()?, |found| {
        let path = found.raw_path().filter(|path| skipped.iter().all(|name| path != name));
        let Some(path) = path.filter(|_| found.is_file() || found.is_folder() || found.is_link())
        else {
            return Ok(Step::Skip);
        };
        stamps.insert(path.into(), Stamp::of(found));
        Ok(Step::Enter)
    })?;
    if let Some(newest) = stamps.values().map(|stamp| stamp.changed).max() {
        std::thread::sleep(TICK.saturating_sub(newest.elapsed().unwrap_or_default()));
    }
    Ok(stamps)
}
