//! Advice on the description and the instructions.

use std::ops::Range;

use super::tokens;
use crate::diagnostic::excerpt;
use crate::{Bundle, Code, Diagnostic, MANIFEST_FILE, Manifest};

const MAX_BODY_LINES: usize = 500;
const MAX_BODY_TOKENS: usize = 5000;
/// How words begin that say when to use a skill, in English and in languages that share its
/// letters.
const TRIGGERS: [&str; 20] = [
    "when", "use", "trigger", "invoke", "activat", "ask", "request", "mention", "appl", "before",
    "after", "ideal", "quand", "lorsqu", "utili", "cuando", "wenn", "verwend", "gebruik", "usa",
];

pub(super) fn check(bundle: &Bundle, found: &mut Vec<Diagnostic>) {
    let manifest = bundle.manifest();
    if !says_when(manifest) {
        let remedy =
            "Add a sentence such as `Use when …`. The description is all that a model chooses by";
        let fault = Diagnostic::new(
            Code::DescriptionLacksTrigger,
            MANIFEST_FILE,
            "the description never says when to use the skill",
            remedy,
        );
        found.push(manifest.at_key("description", fault));
    }
    let lines = memchr::memchr_iter(b'\n', manifest.body().as_bytes()).count() + 1;
    let tokens = tokens(manifest.body());
    if lines > MAX_BODY_LINES || tokens > MAX_BODY_TOKENS {
        let message = format!(
            "the body has {lines} lines and about {tokens} tokens; the advice is \
             {MAX_BODY_LINES} and {MAX_BODY_TOKENS}"
        );
        found.push(Diagnostic::new(
            Code::BodyTooLong,
            MANIFEST_FILE,
            message,
            "Move detail to other files, which cost nothing until they are read",
        ));
    }
    let text = manifest.frontmatter().text();
    for span in backslash_paths(bundle) {
        let path = excerpt(&text[span.clone()]);
        let message = format!("`{path}` has backslashes, which work only on Windows");
        let remedy = format!("Write `{}`", path.replace('\\', "/"));
        found.push(
            Diagnostic::new(Code::BackslashPath, MANIFEST_FILE, message, remedy).over(text, span),
        );
    }
}

fn says_when(manifest: &Manifest) -> bool {
    let description = manifest.description().to_lowercase();
    let is_trigger =
        |word: &str| word == "if" || TRIGGERS.iter().any(|trigger| word.starts_with(trigger));
    let is_another_language =
        description.contains(|character: char| character.is_alphabetic() && !character.is_ascii());
    is_another_language
        || !manifest.is_for_model()
        || manifest.field("when_to_use").is_some()
        || description.split(|character: char| !character.is_alphabetic()).any(is_trigger)
}

/// Where the body names one of the skill's files or usual folders with backslashes.
pub(super) fn backslash_paths(bundle: &Bundle) -> Vec<Range<usize>> {
    let manifest = bundle.manifest();
    let (text, mut spans) = (manifest.frontmatter().text(), Vec::new());
    let is_part =
        |character: char| character.is_ascii_alphanumeric() || "\\/._-".contains(character);
    let mut from = super::references::body_start(manifest);
    while let Some(offset) = memchr::memchr(b'\\', &text.as_bytes()[from..]) {
        let start = text[..from + offset].trim_end_matches(is_part).len();
        from = text.len() - text[from + offset..].trim_start_matches(is_part).len();
        let written = text[start..from].trim_end_matches('.');
        let path = written.replace('\\', "/");
        let path = path.trim_start_matches("./");
        let is_usual =
            ["scripts/", "references/", "assets/"].iter().any(|folder| path.starts_with(folder))
                && path.contains('.');
        // In Markdown `\_` is an underscore.
        if written.contains('\\')
            && (bundle.file(path).is_some() || (is_usual && !written.contains("\\_")))
        {
            spans.push(start..start + written.len());
        }
    }
    spans
}
