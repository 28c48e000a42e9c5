//! Links between a skill's files: broken ones, and files that are more than one hop from
//! `SKILL.md`.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Parser, Tag};

use crate::diagnostic::excerpt;
use crate::{Bundle, Code, Diagnostic, MANIFEST_FILE, Manifest, decode};

pub(super) fn body_start(manifest: &Manifest) -> usize {
    manifest.frontmatter().text().trim_end().len().saturating_sub(manifest.body().len())
}

pub(super) fn check(bundle: &Bundle, found: &mut Vec<Diagnostic>) {
    let instructions = bundle.manifest().frontmatter().text();
    let mut pending = VecDeque::from([MANIFEST_FILE.to_owned()]);
    let mut seen = HashSet::from([MANIFEST_FILE.to_owned()]);
    while let Some(path) = pending.pop_front() {
        let is_manifest = path == MANIFEST_FILE;
        let text = if is_manifest {
            Some(instructions.into())
        } else {
            bundle.file(&path).and_then(|file| decode(file.contents()).ok())
        };
        let text = text.unwrap_or_default();
        for (target, span) in local_links(&text) {
            let report = |code, message: String, remedy| {
                Diagnostic::new(code, &path, message, remedy).over(&text, span.clone())
            };
            // Authors write links from the file that they are in, and from the skill's root.
            let mut meant = [path.as_str(), MANIFEST_FILE]
                .into_iter()
                .filter_map(|from| resolve(from, &target));
            match meant.find(|meant| has(bundle, meant)) {
                None if resolve(&path, &target).is_none() => {
                    let message =
                        format!("the link to `{}` leads out of the skill", excerpt(&target));
                    found.push(report(
                        Code::LinkBroken,
                        message,
                        "A skill travels alone. Copy the file in, or link to a URL",
                    ));
                }
                None => found.push(report(
                    Code::LinkBroken,
                    format!("the link to `{}` leads to no file", excerpt(&target)),
                    "Add the file, or mend the link",
                )),
                Some(next) if next.to_lowercase().ends_with(".md") && seen.insert(next.clone()) => {
                    if !is_manifest
                        && !instructions.contains(next.rsplit('/').next().unwrap_or(&next))
                    {
                        let message = format!(
                            "`{}` is reached only through another reference",
                            excerpt(&next)
                        );
                        found.push(report(
                            Code::ReferenceTooDeep,
                            message,
                            "Link to it from SKILL.md too. Models skim what is two hops away",
                        ));
                    }
                    pending.push_back(next);
                }
                Some(_) => {}
            }
        }
    }
}

/// The path of each link and image that is neither a URL nor a placeholder, outside code.
fn local_links(text: &str) -> Vec<(String, Range<usize>)> {
    let is_local = |target: &str| {
        !target.starts_with(['#', '/', '~'])
            && !target.contains([':', '{', '$', '<', '*', '['])
            && !target.contains("...")
    };
    // Most files have no such link, and parsing them would be most of a check's time.
    let mut openings = memchr::memmem::find_iter(text.as_bytes(), "](")
        .chain(memchr::memmem::find_iter(text.as_bytes(), "]: "));
    if !openings.any(|start| {
        !text[start + 2..].trim_start().starts_with("http") && !text[start + 2..].starts_with('#')
    }) {
        return Vec::new();
    }
    let links = Parser::new(text).into_offset_iter().filter_map(|(event, span)| match event {
        Event::Start(
            Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
        ) if link_type != LinkType::Email && is_local(&dest_url) => {
            let path =
                dest_url.split(['#', '?']).next().filter(|path| path.contains(['.', '/', '\\']))?;
            Some((
                percent_encoding::percent_decode_str(path).decode_utf8_lossy().replace('\\', "/"),
                span,
            ))
        }
        _ => None,
    });
    links.collect()
}

/// The path from the skill's root, or None if it leads out.
fn resolve(from: &str, target: &str) -> Option<String> {
    let mut names: Vec<_> = from.split('/').collect();
    names.pop();
    for name in target.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            name => names.push(name),
        }
    }
    Some(names.join("/"))
}

fn has(bundle: &Bundle, path: &str) -> bool {
    let (folder, files) = (format!("{path}/"), bundle.files());
    let first_within = files.get(files.partition_point(|file| file.path() < folder.as_str()));
    path.is_empty()
        || bundle.file(path).is_some()
        || first_within.is_some_and(|file| file.path().starts_with(&folder))
}
