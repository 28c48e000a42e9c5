//! The names by which links such as `[text](#the-heading)` lead to headings.

use std::collections::HashMap;

/// Names headings as GitHub does: a repeated `Notes` is `notes`, then `notes-1`.
#[derive(Default)]
pub struct Anchors {
    /// Each name, and how often it has been repeated.
    taken: HashMap<String, usize>,
}

impl Anchors {
    /// The name of the next heading.
    pub fn add(&mut self, title: &str) -> String {
        let is_dropped = |letter: char| !letter.is_alphanumeric() && !"-_".contains(letter);
        let slug = title.trim().to_lowercase().replace(' ', "-").replace(is_dropped, "");
        let mut name = slug.clone();
        while self.taken.contains_key(&name) {
            let repeats = self.taken.entry(slug.clone()).or_default();
            *repeats += 1;
            name = format!("{slug}-{repeats}");
        }
        self.taken.insert(name.clone(), 0);
        name
    }
}
