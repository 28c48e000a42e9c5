//! The repairs that cannot change what a skill means.

use std::fmt::Write;

use super::imports::has_windows_shebang;
use super::prose::backslash_paths;
use crate::manifest::slug;
use crate::{Bundle, Code, MANIFEST_FILE, Manifest, Policy};

/// The new contents of each file that can be mended, by its path in the skill.
pub fn fix(bundle: &Bundle) -> Vec<(String, Vec<u8>)> {
    let scripts = bundle.files().iter().filter(|file| has_windows_shebang(file.contents()));
    let scripts = scripts.filter_map(|file| {
        Some((
            file.path().to_owned(),
            str::from_utf8(file.contents()).ok()?.replace("\r\n", "\n").into_bytes(),
        ))
    });
    scripts
        .chain(fix_manifest(bundle).map(|text| (MANIFEST_FILE.to_owned(), text.into_bytes())))
        .collect()
}

fn fix_manifest(bundle: &Bundle) -> Option<String> {
    let manifest = bundle.manifest();
    let saved = bundle.file(MANIFEST_FILE)?.contents();
    let original = manifest.frontmatter().text();
    let has = |code| manifest.warnings().iter().any(|warning| warning.code == code);
    let mut edits: Vec<_> = backslash_paths(bundle)
        .into_iter()
        .map(|span| (span.clone(), original[span].replace('\\', "/")))
        .collect();
    for (key, line) in manifest.keys() {
        let section = manifest.section(key)?;
        let lines = line..line + original[section.clone()].lines().count();
        let is_misquoted = manifest.warnings().iter().any(|warning| {
            matches!(warning.code, Code::YamlRepaired | Code::HashInDescription)
                && warning.line.is_some_and(|line| lines.contains(&line))
        });
        // The folder is what the skill is called by already.
        let plain_name = slug(manifest.name());
        if key == "name" && has(Code::NameCharacters) && bundle.folder_name() == Some(&plain_name) {
            edits.push((section, format!("name: {plain_name}")));
        } else if let Some(value) = manifest.field(key).filter(|_| is_misquoted) {
            edits.push((section, format!("{key}: {}", quoted(value))));
        }
    }
    let front = manifest.frontmatter();
    let [fence, yaml] =
        [front.first_line() - 1, front.first_line()].map(|line| front.line_start(line));
    if has(Code::NameMissing)
        && manifest.section("name").is_none()
        && slug(manifest.name()) == manifest.name()
    {
        edits.push((yaml..yaml, format!("name: {}\n", manifest.name())));
    }
    let mut text = original.to_owned();
    edits.sort_by_key(|(span, _)| std::cmp::Reverse((span.start, span.end)));
    for (span, replacement) in edits {
        text.replace_range(span, &replacement);
    }
    // A comment that came before the frontmatter is kept, at the end.
    let preamble: String = text.drain(..fence).collect();
    if !preamble.trim().is_empty() {
        text = format!("{}\n\n{}\n", text.trim_end(), preamble.trim());
    }

    let is_unchanged = text == original && saved.starts_with(b"---");
    let mended = Manifest::parse(text.as_bytes(), bundle.folder_name(), Policy::Lenient).ok()?;
    let means_the_same =
        manifest.keys().all(|(key, _)| key == "name" || mended.field(key) == manifest.field(key));
    (!is_unchanged && means_the_same)
        .then(|| if saved.contains(&b'\r') { text.replace('\n', "\r\n") } else { text })
}

/// `text` as a YAML string that every parser reads alike.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        let _ = match character {
            '"' | '\\' => write!(quoted, "\\{character}"),
            '\n' => write!(quoted, "\\n"),
            _ if character.is_control() => write!(quoted, "\\u{:04x}", u32::from(character)),
            _ => write!(quoted, "{character}"),
        };
    }
    quoted + "\""
}
