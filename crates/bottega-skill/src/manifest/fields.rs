//! The top-level keys of the frontmatter, one value each.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use super::yaml::{Reader, Value};
use super::{Frontmatter, Lines, MANIFEST_FILE, REQUIRED_KEYS, repair};
use crate::diagnostic::{Code, Diagnostic, Location, excerpt};

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub(super) value: Value,
    pub(super) location: Location,
}

pub(super) type Fields = BTreeMap<Arc<str>, Field>;

/// Reads the keys, by repair if need be. Faults that still allow a reading go to `diagnostics`.
pub(super) fn read(
    frontmatter: &Frontmatter,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Fields, Diagnostic> {
    let lines = Lines::new(frontmatter);
    let pairs = match Reader::default().read(frontmatter.yaml()) {
        Some(pairs) => pairs,
        None => repair::read(&lines, diagnostics)?,
    };

    let mut fields = Fields::new();
    for pair in pairs {
        let field = Field { value: pair.value, location: lines.location(pair.line) };
        if pair.kept_hash {
            diagnostics.push(hash_in_description().at(&field.location));
        }
        match fields.entry(pair.key) {
            Entry::Vacant(entry) => _ = entry.insert(field),
            Entry::Occupied(mut entry) => {
                diagnostics.push(repeated_key(entry.key(), entry.get(), &field));
                entry.insert(field);
            }
        }
    }
    Ok(fields)
}

fn hash_in_description() -> Diagnostic {
    Diagnostic::new(
        Code::HashInDescription,
        MANIFEST_FILE,
        "the text after ` #` was kept, but other tools cut the description there",
        "Put the description in quotes",
    )
}

fn repeated_key(key: &str, earlier: &Field, later: &Field) -> Diagnostic {
    let conflicts = REQUIRED_KEYS.contains(&key) && earlier.value != later.value;
    let (code, detail) = if conflicts {
        (Code::KeyConflict, "with another value")
    } else {
        (Code::KeyRepeated, "and the last one counts")
    };
    let line = earlier.location.line;
    let message = format!("duplicate key: `{}` is also on line {line}, {detail}", excerpt(key));
    Diagnostic::new(code, MANIFEST_FILE, message, "Keep one of the two").at(&later.location)
}
