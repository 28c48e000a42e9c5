//! Numbers for new things, which must differ from those that a file has.

use std::collections::HashSet;

/// Hands out unused ids in rising order.
pub struct Ids {
    used: HashSet<u32>,
    next: u32,
}

impl Ids {
    pub fn new(first: u32, used: impl IntoIterator<Item = u32>) -> Self {
        Self { used: used.into_iter().collect(), next: first }
    }

    pub fn take(&mut self) -> u32 {
        while !self.used.insert(self.next) {
            self.next += 1;
        }
        self.next
    }
}
