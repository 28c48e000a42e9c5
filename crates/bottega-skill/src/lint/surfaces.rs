//! What works in one place and not in another.

use super::Target;
use crate::diagnostic::excerpt;
use crate::{Bundle, Code, Diagnostic, MANIFEST_FILE, Manifest};

const STANDARD_KEYS: [&str; 6] =
    ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
const CLAUDE_CODE_KEYS: [&str; 14] = [
    "when_to_use",
    "argument-hint",
    "arguments",
    "disable-model-invocation",
    "user-invocable",
    "disallowed-tools",
    "model",
    "effort",
    "context",
    "agent",
    "background",
    "hooks",
    "paths",
    "shell",
];
/// What Claude Code replaces in a body, and what to do without it.
const CLAUDE_CODE_MARKS: [(&str, &str); 3] = [
    ("$ARGUMENTS", "Refer to the user's request in words"),
    ("${CLAUDE_", "Give paths from the skill's own folder"),
    ("!`", "Tell the model to run the command"),
];
const MAX_COMPATIBILITY_CHARACTERS: usize = 500;
const CLAUDE_CODE_LISTING_CHARACTERS: usize = 1536;
const CLAUDE_AI_DESCRIPTION_CHARACTERS: usize = 200;
const CLAUDE_AI_FILES: usize = 200;

pub(super) fn check(bundle: &Bundle, target: Target, found: &mut Vec<Diagnostic>) {
    let manifest = bundle.manifest();
    let mut report = |key, code, message: String, remedy| {
        found.push(manifest.at_key(key, Diagnostic::new(code, MANIFEST_FILE, message, remedy)));
    };
    let length = |key| manifest.field(key).map_or(0, |text| text.chars().count());
    for (key, _) in manifest.keys().filter(|(key, _)| !STANDARD_KEYS.contains(key)) {
        match target {
            Target::Spec | Target::ClaudeAi => report(
                key,
                Code::KeyUnknown,
                format!("`{}` is not a standard key", excerpt(key)),
                "Move it under `metadata`",
            ),
            Target::Api if CLAUDE_CODE_KEYS.contains(&key) => {
                report(
                    key,
                    Code::OneSurfaceOnly,
                    format!("`{key}` has an effect only in Claude Code"),
                    "Do not count on it, or check with --target claude-code",
                );
            }
            _ => {}
        }
    }
    if length("compatibility") > MAX_COMPATIBILITY_CHARACTERS {
        let message = format!(
            "`compatibility` has {} characters, and the limit is {MAX_COMPATIBILITY_CHARACTERS}",
            length("compatibility")
        );
        report("compatibility", Code::CompatibilityTooLong, message, "Shorten it");
    }
    let cut = match target {
        Target::ClaudeCode => Some((
            "Claude Code lists",
            CLAUDE_CODE_LISTING_CHARACTERS,
            length("description") + length("when_to_use"),
        )),
        Target::ClaudeAi => Some((
            "claude.ai's help centre allows",
            CLAUDE_AI_DESCRIPTION_CHARACTERS,
            length("description"),
        )),
        Target::Api | Target::Spec => None,
    };
    if let Some((who, limit, length)) = cut.filter(|(_, limit, length)| length > limit) {
        report(
            "description",
            Code::DescriptionCut,
            format!("the description has {length} characters, and {who} {limit}"),
            "Put what matters most first",
        );
    }
    if !bundle.file(MANIFEST_FILE).is_some_and(|file| file.contents().starts_with(b"---")) {
        let message = "a byte order mark, a comment or a blank line comes before the frontmatter, so other \
             tools miss it";
        found.push(
            Diagnostic::new(
                Code::FrontmatterNotFirst,
                MANIFEST_FILE,
                message,
                "Start the file with `---`, in plain UTF-8",
            )
            .on_line(1),
        );
    }
    if target != Target::ClaudeCode {
        check_marks(manifest, found);
    }
    if target == Target::ClaudeAi {
        check_archive(bundle, found);
    }
}

fn check_marks(manifest: &Manifest, found: &mut Vec<Diagnostic>) {
    let text = manifest.frontmatter().text();
    for (mark, remedy) in CLAUDE_CODE_MARKS {
        let is_meant = |start: &usize| {
            mark != "!`"
                || (text[..*start].ends_with([' ', '\n'])
                    && text[start + 2..].starts_with(char::is_alphabetic))
        };
        if let Some(start) = memchr::memmem::find_iter(text.as_bytes(), mark).find(is_meant) {
            let message = format!("only Claude Code fills in {mark}…");
            found.push(
                Diagnostic::new(Code::OneSurfaceOnly, MANIFEST_FILE, message, remedy)
                    .over(text, start..start + mark.len()),
            );
        }
    }
}

fn check_archive(bundle: &Bundle, found: &mut Vec<Diagnostic>) {
    if bundle.files().len() > CLAUDE_AI_FILES {
        let message = format!(
            "the skill has {} files, and claude.ai is reported to take {CLAUDE_AI_FILES}",
            bundle.files().len()
        );
        found.push(Diagnostic::new(
            Code::ArchiveLayout,
            MANIFEST_FILE,
            message,
            "Join or drop some",
        ));
    }
    for file in bundle.files().iter().filter(|file| file.path().ends_with("/SKILL.md")) {
        found.push(Diagnostic::new(
            Code::ArchiveLayout,
            file.path(),
            "claude.ai is reported to take one SKILL.md in a zip",
            "Rename this one",
        ));
    }
}
