//! `SKILL.md`: its frontmatter and its instructions.

mod fields;
mod file_name;
mod frontmatter;
mod lines;
mod prose;
mod repair;
mod rules;
mod yaml;

use std::ops::Range;
use std::sync::Arc;

use self::fields::Fields;
pub use self::file_name::MANIFEST_FILE;
pub(crate) use self::file_name::{choose_manifest, is_manifest_name, spelling_warning};
pub use self::frontmatter::{Frontmatter, decode, split_frontmatter};
use self::lines::Lines;
pub use self::rules::is_plain_name;
pub(crate) use self::rules::slug;
use self::yaml::Value;
use crate::diagnostic::excerpt;
use crate::{Code, Diagnostic, Error, Policy};

const REQUIRED_KEYS: [&str; 2] = ["name", "description"];

/// A parsed `SKILL.md`.
#[derive(Clone, Debug)]
pub struct Manifest {
    name: Arc<str>,
    description: Arc<str>,
    fields: Fields,
    frontmatter: Frontmatter,
    warnings: Vec<Diagnostic>,
}

impl Manifest {
    /// Parses a `SKILL.md`. Under the lenient policy, `folder_name` stands in for a missing name.
    pub fn parse(bytes: &[u8], folder_name: Option<&str>, policy: Policy) -> Result<Self, Error> {
        let frontmatter = split_frontmatter(bytes)?;
        let mut diagnostics = Vec::new();
        let fields = fields::read(&frontmatter, &mut diagnostics)?;

        let mut required = |key, missing, check: &dyn Fn(&str) -> Vec<Diagnostic>| {
            let field = fields.get(key);
            let (text, faults) = match field.map(|field| &field.value) {
                Some(Value::Text(text)) if !text.is_empty() => (Some(text.clone()), check(text)),
                Some(Value::Collection) => (None, vec![not_text(key)]),
                Some(Value::Text(_)) => (None, vec![missing_key(missing, key, None)]),
                None => (None, vec![missing_key(missing, key, near_miss(&frontmatter, key))]),
            };
            diagnostics.extend(faults.into_iter().map(|fault| match field {
                Some(field) => fault.at(&field.location),
                None => fault.on_line(frontmatter.first_line() - 1),
            }));
            text
        };
        let name =
            required("name", Code::NameMissing, &|name| rules::check_name(name, folder_name));
        let description =
            required("description", Code::DescriptionMissing, &rules::check_description);

        let stand_in = folder_name.map(str::trim).filter(|name| !name.is_empty());
        let name = name.or_else(|| stand_in.map(Arc::from));
        // With nothing to stand in for it, a missing name refuses under either policy.
        let policy = if name.is_some() { policy } else { Policy::Strict };
        diagnostics.sort_by_key(|diagnostic| diagnostic.line);
        let warnings = Error::check(diagnostics, policy)?;
        let (name, description) = name.zip(description).unwrap_or_default();
        Ok(Self { name, description, fields, frontmatter, warnings })
    }

    /// The name, as written. After a lenient parse it can be any text; see [`Self::mount_name`].
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A folder name for the skill: 1 to 64 of `a-z`, `0-9` and `-`. It is the name, if that fits.
    pub fn mount_name(&self) -> String {
        rules::mount_name(&self.name)
    }

    pub fn description(&self) -> &str {
        &self.description
    }

    /// The instructions below the frontmatter, trimmed, with LF line ends.
    pub fn body(&self) -> &str {
        self.frontmatter.body()
    }

    /// The value of a top-level key, as spelled and trimmed, unless it is a list or a map.
    pub fn field(&self, key: &str) -> Option<&str> {
        match &self.fields.get(key)?.value {
            Value::Text(text) => Some(text),
            Value::Collection => None,
        }
    }

    /// Every top-level key, in sorted order, with its line in the file.
    pub fn keys(&self) -> impl Iterator<Item = (&str, usize)> {
        self.fields.iter().map(|(key, field)| (&**key, field.location.line))
    }

    /// The value of a top-level key that is true or false, in any of Claude Code's spellings.
    pub fn flag(&self, key: &str) -> Option<bool> {
        match self.field(key)?.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    /// The lines of the file that a top-level key and its value take, without the last line end.
    pub(crate) fn section(&self, key: &str) -> Option<Range<usize>> {
        let front = &self.frontmatter;
        let first = self.fields.get(key)?.location.line;
        let next = self.keys().map(|(_, line)| line).filter(|line| *line > first).min();
        let next = next.unwrap_or(front.first_line() + front.yaml().lines().count());
        let start = front.line_start(first);
        Some(start..start + front.text()[start..front.line_start(next)].trim_end().len())
    }

    /// `fault`, pointed at the line of a top-level key.
    pub(crate) fn at_key(&self, key: &str, fault: Diagnostic) -> Diagnostic {
        match self.fields.get(key) {
            Some(field) => fault.at(&field.location),
            None => fault,
        }
    }

    /// The decoded file, to which the spans of diagnostics refer.
    pub fn frontmatter(&self) -> &Frontmatter {
        &self.frontmatter
    }

    /// The diagnostics that the policy let pass.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    pub(crate) fn add_warnings(&mut self, warnings: impl IntoIterator<Item = Diagnostic>) {
        self.warnings.extend(warnings);
    }
}

fn missing_key(code: Code, key: &str, near_miss: Option<(usize, &str)>) -> Diagnostic {
    let message = format!("the frontmatter's `{key}` is missing or empty");
    let example = if key == "name" { "my-skill" } else { "What it does, and when to use it" };
    let remedy = match near_miss {
        Some((line, text)) => {
            format!(
                "If line {line}, `{}`, is meant, start it with exactly `{key}: `",
                excerpt(text)
            )
        }
        None => format!("Write a line like `{key}: {example}`"),
    };
    Diagnostic::new(code, MANIFEST_FILE, message, remedy)
}

/// A line that may be meant as `key` but is indented, capitalized or otherwise disguised.
fn near_miss<'a>(frontmatter: &'a Frontmatter, key: &str) -> Option<(usize, &'a str)> {
    (frontmatter.first_line()..).zip(frontmatter.yaml().lines()).find(|(_, line)| {
        line.split_whitespace().next().is_some_and(|word| word.to_lowercase().contains(key))
    })
}

fn not_text(key: &str) -> Diagnostic {
    let message = format!("`{key}` must be text, but is a list or a map");
    Diagnostic::new(Code::NotText, MANIFEST_FILE, message, "Write it as one string, in quotes")
}
