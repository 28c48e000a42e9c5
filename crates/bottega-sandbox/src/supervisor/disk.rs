//! Measuring the writable folders, without walking them for every command.
//!
//! Free space on their file system is cheap to read, and whatever the sandbox writes lowers it. So
//! the folders are walked when it has fallen far enough for the limit to be in reach. Others may
//! free space at the same time, so they are also walked now and then while anything runs.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::time::Instant;
use std::{fs, io};

use nix::sys::statvfs::statvfs;

use super::processes;
use crate::folder::Identity;
use crate::folder::tree::{self, Step, Walk};
use crate::protocol::Setup;

/// What each name counts for at least, so that empty files are limited too.
const MIN_ENTRY_BYTES: u64 = 4096;
/// Routine walks take at most one part in this many of the time.
const WALK_TIME_SHARE: u32 = 20;

pub(super) struct Disk {
    folders: Vec<String>,
    devices: HashSet<u64>,
    mounts: HashSet<Identity>,
    limit: u64,
    /// Use at the last walk.
    used: u64,
    /// The most that can have been written since then.
    possible_growth: u64,
    /// Use that is over the limit and was already reported. Only going beyond it is a breach.
    tolerated: u64,
    free: Vec<u64>,
    next_walk: Instant,
}

impl Disk {
    pub(super) fn new(setup: &Setup) -> Self {
        let writable = setup.mounts.iter().filter(|mount| mount.writable);
        let folders: Vec<_> = writable.map(|mount| mount.guest.clone()).collect();
        let devices = folders.iter().filter_map(|folder| Some(fs::metadata(folder).ok()?.dev()));
        let mut disk = Self {
            free: folders.iter().map(|folder| free_bytes(folder)).collect(),
            devices: devices.collect(),
            folders,
            mounts: setup.mounts.iter().map(|mount| mount.identity).collect(),
            limit: setup.limits.disk_bytes(),
            used: 0,
            possible_growth: 0,
            tolerated: 0,
            next_walk: Instant::now(),
        };
        // A workspace that was full before this sandbox started is no command's doing.
        disk.accept_present_use();
        disk
    }

    pub(super) fn has_grown_past_limit(&mut self) -> bool {
        self.note_writes();
        if !self.has_room_for(0) || Instant::now() >= self.next_walk {
            self.walk();
        }
        self.tolerated = self.tolerated.min(self.used);
        self.used >= self.limit && self.used > self.tolerated
    }

    pub(super) fn accept_present_use(&mut self) {
        self.walk();
        self.tolerated = self.used;
    }

    /// Tells whether `bytes` more would fit.
    pub(super) fn reserve(&mut self, bytes: u64) -> bool {
        self.note_writes();
        bytes == 0 || self.has_room_for(bytes) || {
            self.walk();
            self.has_room_for(bytes)
        }
    }

    fn has_room_for(&self, bytes: u64) -> bool {
        self.used + self.possible_growth + bytes < self.limit
    }

    fn note_writes(&mut self) {
        let falls = self.folders.iter().zip(&mut self.free).map(|(folder, before)| {
            let now = free_bytes(folder);
            std::mem::replace(before, now).saturating_sub(now)
        });
        self.possible_growth += falls.sum::<u64>();
    }

    fn walk(&mut self) {
        let start = Instant::now();
        let mut used = processes::nameless_file_bytes(|_, device| self.devices.contains(&device));
        let mut linked = HashSet::new();
        for folder in &self.folders {
            // A walk that is disturbed keeps what it has counted, and the next one tries again.
            let _ = self.add_folder(folder, &mut linked, &mut used);
        }
        (self.used, self.possible_growth) = (used, 0);
        self.next_walk = start + start.elapsed() * WALK_TIME_SHARE;
    }

    fn add_folder(
        &self,
        folder: &str,
        linked: &mut HashSet<Identity>,
        used: &mut u64,
    ) -> io::Result<()> {
        Walk::reading().run(tree::open_root(folder)?, |found| {
            if self.mounts.contains(&found.identity()) {
                return Ok(Step::Skip);
            }
            let is_counted =
                found.is_file() && found.status.st_nlink > 1 && !linked.insert(found.identity());
            let blocks = if is_counted { 0 } else { found.status.st_blocks.unsigned_abs() };
            *used += (blocks * 512).max(MIN_ENTRY_BYTES);
            Ok(Step::Enter)
        })
    }
}

fn free_bytes(folder: &str) -> u64 {
    statvfs(folder).map_or(0, |system| {
        // Each new file counts as well, though it may take no block.
        let files = system.files_free().saturating_mul(MIN_ENTRY_BYTES);
        system.blocks_free().saturating_mul(system.fragment_size()).saturating_add(files)
    })
}
