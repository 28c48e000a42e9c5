//! Reading a YAML, JSON or Markdown file, and telling what it declares.

use std::path::Path;

use bottega_skill::{decode, split_frontmatter};
use serde_json::{Map, Value};

use super::Kind;
use crate::failure::Failure;

const MAX_BYTES: u64 = 8 << 20;
/// Every kind that `ant` has, with what Bottega calls those that it lacks.
const KINDS: [(&str, Result<Kind, &str>); 5] = [
    ("agent", Ok(Kind::Agent)),
    ("environment", Ok(Kind::Environment)),
    ("memory_store", Err("memory stores")),
    ("vault", Err("vaults")),
    ("deployment", Err("deployments")),
];

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn is_readable(path: &Path) -> bool {
    is_markdown(path) || matches!(&*extension(path), "yaml" | "yml" | "json")
}

fn is_markdown(path: &Path) -> bool {
    matches!(&*extension(path), "md" | "markdown")
}

/// A file's data, and the prose below its frontmatter if it is Markdown.
pub(super) fn read(path: &Path) -> Result<(Value, String), Failure> {
    if !is_readable(path) {
        return Err(Failure::input("expected a skill's folder, or a Markdown, YAML or JSON file"));
    } else if path.metadata().map_err(Failure::input)?.len() > MAX_BYTES {
        return Err(Failure::input(format_args!("it is over {} MB", MAX_BYTES >> 20)));
    }
    let bytes = std::fs::read(path).map_err(Failure::input)?;
    let unreadable = |error: bottega_skill::Error| {
        Failure::input(error.diagnostics().first().map_or("", |fault| &fault.message))
    };
    if !is_markdown(path) {
        return Ok((parse(&decode(&bytes).map_err(unreadable)?)?, String::new()));
    }
    let front = split_frontmatter(&bytes).map_err(unreadable)?;
    // The blank lines keep the parser's line numbers true to the file.
    Ok((parse(&("\n".repeat(front.first_line() - 1) + front.yaml()))?, front.body().to_owned()))
}

/// JSON is YAML too.
fn parse(text: &str) -> Result<Value, Failure> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(Failure::input)
}

/// What the file's `type`, its folder or its name says that it is.
fn stated_kind(path: &Path, data: &Value) -> Option<Result<Kind, &'static str>> {
    let name = |path: Option<&Path>| {
        path.and_then(Path::file_name).unwrap_or_default().to_string_lossy().to_lowercase()
    };
    let (file, folder) = (name(Some(path)), name(path.parent()));
    let find = |is_it: &dyn Fn(&str) -> bool| {
        KINDS.into_iter().find(|(kind, _)| is_it(kind)).map(|(_, kind)| kind)
    };
    let begins = |kind: &str| {
        file.strip_prefix(kind).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    };
    find(&|kind| data["type"] == kind)
        .or_else(|| find(&|kind| folder.strip_suffix('s') == Some(kind)))
        .or_else(|| find(&begins))
}

/// Whether a file that was come upon, and not named, is meant as a declaration.
pub(super) fn is_declaration(path: &Path) -> bool {
    // A README among the agents is no agent. A broken declaration must be reported, not passed
    // over.
    let is_prose = || {
        is_markdown(path)
            && std::fs::read(path).is_ok_and(|bytes| {
                decode(&bytes).is_ok_and(|text| !text.trim_start().starts_with("---"))
            })
    };
    is_readable(path)
        && !is_prose()
        && stated_kind(path, &read(path).map(|(data, _)| data).unwrap_or_default()).is_some()
}

/// The kind of a file, and the request that creates what it declares.
pub(super) fn declaration(path: &Path) -> Result<(Kind, Map<String, Value>), Failure> {
    let (data, prose) = read(path)?;
    let kind = match stated_kind(path, &data) {
        Some(Ok(kind)) => kind,
        Some(Err(feature)) => {
            return Err(Failure::input(bottega_server::Error::Unsupported(feature.into())));
        }
        None if is_markdown(path) => Kind::Agent,
        None => {
            return Err(Failure::input("it does not say what it declares")
                .hint("add `type: agent` or `type: environment`"));
        }
    };
    let mut body = match data {
        Value::Object(body) => body,
        Value::Null => Map::new(),
        _ => return Err(Failure::input("expected keys and their values")),
    };
    if let Some(stated) = body.shift_remove("type").filter(|stated| stated != kind.name()) {
        return Err(Failure::input(format_args!(
            "type: expected `agent` or `environment`, not {stated}"
        )));
    }
    body.entry("name")
        .or_insert_with(|| path.file_stem().unwrap_or_default().to_string_lossy().into());
    let field = if kind == Kind::Agent { "system" } else { "description" };
    if !prose.is_empty() && body.insert(field.into(), prose.into()).is_some() {
        return Err(Failure::input(format_args!(
            "it has both `{field}` and text below the frontmatter; keep one"
        )));
    }
    Ok((kind, body))
}
