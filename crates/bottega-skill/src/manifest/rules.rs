//! The platform's rules for a name and a description.

use sha2::{Digest as _, Sha256};

use super::MANIFEST_FILE;
use crate::diagnostic::{Code, Diagnostic, excerpt};
use crate::{MAX_DESCRIPTION_CHARACTERS, MAX_NAME_CHARACTERS};

const RESERVED_WORDS: [&str; 2] = ["anthropic", "claude"];

pub(super) fn check_name(name: &str, folder_name: Option<&str>) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    let mut report = |code, fault: &str, remedy: &str| {
        let message = format!("the name `{}` {fault}", excerpt(name));
        faults.push(Diagnostic::new(code, MANIFEST_FILE, message, remedy));
    };
    if !name.chars().all(is_name_character) {
        report(
            Code::NameCharacters,
            "may hold only lowercase letters (a-z), digits and hyphens",
            &format!("Use a name such as `{}`", slug(name)),
        );
    }
    let length = name.chars().count();
    if length > MAX_NAME_CHARACTERS {
        let fault = format!("has {length} characters, and the limit is {MAX_NAME_CHARACTERS}");
        report(Code::NameTooLong, &fault, "Shorten it");
    }
    let lowercase = name.to_ascii_lowercase();
    for word in RESERVED_WORDS.into_iter().filter(|word| lowercase.contains(word)) {
        let fault = format!("contains the reserved word `{word}`");
        report(Code::NameReserved, &fault, "Choose a name without it");
    }
    if name.starts_with('-') || name.ends_with('-') || name.contains("--") {
        report(
            Code::NameHyphens,
            "has a leading, trailing or double hyphen, which some agents refuse",
            "Use single hyphens, between words",
        );
    }
    if let Some(folder_name) = folder_name.filter(|&folder_name| folder_name != name) {
        let fault = format!("differs from its folder's, `{}`", excerpt(folder_name));
        report(Code::NameDiffersFromFolder, &fault, "Give the folder and the skill the same name");
    }
    faults
}

pub(super) fn check_description(description: &str) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    let mut report = |code, fault: &str, remedy: &str| {
        let message = format!("the description {fault}");
        faults.push(Diagnostic::new(code, MANIFEST_FILE, message, remedy));
    };
    let length = description.chars().count();
    if length > MAX_DESCRIPTION_CHARACTERS {
        let fault =
            format!("has {length} characters, and the limit is {MAX_DESCRIPTION_CHARACTERS}");
        report(Code::DescriptionTooLong, &fault, "Shorten it, and move the detail to the body");
    }
    if let Some(tag) = find_tag(description) {
        let fault = format!("contains an XML tag, `{}`", excerpt(tag));
        report(Code::DescriptionTag, &fault, "Remove the angle brackets");
    }
    let remedy = "Remove it; if a backslash was meant, put the text in single quotes";
    if description.contains('\0') {
        report(Code::NulCharacter, "contains a NUL character", remedy);
    } else if description.contains(|found: char| found.is_control() && !found.is_whitespace()) {
        report(Code::ControlCharacter, "contains a control character", remedy);
    }
    faults
}

/// A tag is `<` or `</`, a letter, and a later `>`.
fn find_tag(text: &str) -> Option<&str> {
    let (start, _) = text.match_indices('<').find(|&(start, _)| {
        let rest = &text[start + 1..];
        rest.strip_prefix('/').unwrap_or(rest).starts_with(char::is_alphabetic)
    })?;
    Some(&text[start..=start + text[start..].find('>')?])
}

/// The name itself if it is safe; else its slug, with a hash that keeps different names apart.
pub(super) fn mount_name(name: &str) -> String {
    if is_plain_name(name) {
        return name.to_owned();
    }
    format!("{}-{}", slug(name), hex::encode(&Sha256::digest(name)[..4]))
}

/// Whether a name is 1 to 64 of `a-z`, `0-9` and `-`, and so safe as a folder's.
pub fn is_plain_name(name: &str) -> bool {
    (1..=MAX_NAME_CHARACTERS).contains(&name.len()) && name.chars().all(is_name_character)
}

fn is_name_character(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9' | '-')
}

/// The words of a name, joined by hyphens, and short enough to take a hash.
pub(crate) fn slug(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    let mut slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    slug.truncate(MAX_NAME_CHARACTERS - "-00000000".len());
    match slug.trim_end_matches('-') {
        "" => "skill".to_owned(),
        slug => slug.to_ascii_lowercase(),
    }
}
