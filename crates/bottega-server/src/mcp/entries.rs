//! Skills and their files in MCP's terms.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bottega_skill::{Bundle, MANIFEST_FILE, Manifest};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{ResourceContents, Skill, SkillFrontmatter, SkillResource, SkillResources};
use serde_json::{Map, Value};

use super::Shelved;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPED_IN_NAME: &AsciiSet = &ESCAPED.add(b'/');
const MAX_LISTED_FILES: usize = 200;

/// Gives each skill the address of its folder, which must end in its name. Later ones of a name get
/// a prefix.
pub(super) fn address(skills: Vec<Shelved>) -> Vec<(String, Shelved)> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let addressed = skills.into_iter().map(|skill| {
        let count = *counts.entry(skill.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let prefix = if count == 1 { String::new() } else { format!("other.{count}/") };
        (format!("skill://{prefix}{}", utf8_percent_encode(&skill.name, ESCAPED_IN_NAME)), skill)
    });
    addressed.collect()
}

/// The parts of an address that may be its skill's name: the first, or after a prefix the second.
pub(super) fn possible_names(uri: &str) -> impl Iterator<Item = String> {
    let parts = uri.strip_prefix("skill://").into_iter().flat_map(|rest| rest.split('/').take(2));
    parts.map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned())
}

pub(super) fn path_within(root: &str, uri: &str) -> Option<String> {
    Some(
        percent_decode_str(uri.strip_prefix(root)?.strip_prefix('/')?)
            .decode_utf8()
            .ok()?
            .into_owned(),
    )
}

pub(super) fn skill(root: &str, bundle: &Bundle) -> Skill {
    let uri = |path| format!("{root}/{}", utf8_percent_encode(path, ESCAPED));
    let files = bundle
        .files()
        .iter()
        .map(|file| SkillResource::from_bytes(uri(file.path()), file.contents()));
    Skill::new(
        uri(MANIFEST_FILE),
        frontmatter(bundle.manifest()),
        SkillResources::Files(files.collect()),
    )
}

/// Of frontmatter that needed repair, the keys that hold text.
fn frontmatter(manifest: &Manifest) -> SkillFrontmatter {
    let repaired = |_| {
        manifest
            .keys()
            .filter_map(|(key, _)| Some((key.to_owned(), manifest.field(key)?.into())))
            .collect()
    };
    let options = serde_saphyr::options! { strict_booleans: true };
    let mut fields: Map<String, Value> =
        serde_saphyr::from_str_with_options(manifest.frontmatter().yaml(), options)
            .unwrap_or_else(repaired);
    fields.shift_remove("name");
    let description = fields.shift_remove("description");
    let front = SkillFrontmatter::new(
        manifest.name(),
        description.as_ref().and_then(Value::as_str).unwrap_or(manifest.description()),
    );
    fields.into_iter().fold(front, |front, (key, value)| front.with_field(key, value))
}

pub(super) fn resource(bundle: &Bundle, path: &str, uri: &str) -> Vec<ResourceContents> {
    let contents = bundle.file(path).map(|file| {
        match str::from_utf8(file.contents()).ok().filter(|text| !text.contains('\0')) {
            Some(text) => ResourceContents::text(text, uri)
                .with_mime_type(mime_guess::from_path(path).first_or_text_plain().essence_str()),
            None => ResourceContents::blob(BASE64_STANDARD.encode(file.contents()), uri)
                .with_mime_type(mime_guess::from_path(path).first_or_octet_stream().essence_str()),
        }
    });
    contents.into_iter().collect()
}

/// For a model, which with the instructions needs to know what else there is.
pub(super) fn as_text(bundle: &Bundle, path: &str) -> String {
    match bundle.file(path).and_then(|file| bottega_agent::decode_text(file.contents())) {
        Some(text) if path == MANIFEST_FILE && bundle.files().len() > 1 => {
            format!("{text}\n\n[{}]", contents(bundle))
        }
        Some(text) => text.into_owned(),
        None => format!("{path} is not text. A client can read it as a resource."),
    }
}

pub(super) fn contents(bundle: &Bundle) -> String {
    let paths: Vec<_> = bundle
        .files()
        .iter()
        .take(MAX_LISTED_FILES)
        .map(|file| bottega_agent::prompt::quote_path(file.path()))
        .collect();
    format!("The skill's files: {}", paths.join(", "))
}
