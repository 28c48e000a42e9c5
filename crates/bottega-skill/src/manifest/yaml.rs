//! Reads the top-level keys of valid YAML.
//!
//! This works on parser events and builds no tree. So scalars keep their spelling, repeated keys
//! are seen, and nesting and aliases cost no more than their own text.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, Span, StructureStyle};

use super::{REQUIRED_KEYS, prose};

/// The value of a top-level key.
#[derive(Clone, Debug, Eq, PartialEq)]
pub(super) enum Value {
    /// A scalar, trimmed. It is shared so that an alias does not copy it.
    Text(Arc<str>),
    Collection,
}

impl Value {
    pub(super) fn text(text: &str) -> Self {
        Self::Text(text.trim().into())
    }
}

/// A top-level key and its value.
#[derive(Debug)]
pub(super) struct Pair {
    pub(super) key: Arc<str>,
    pub(super) value: Value,
    /// The line of the key in the YAML text, counted from 0.
    pub(super) line: usize,
    /// Whether the value holds a ` #word` that YAML would have dropped as a comment.
    pub(super) kept_hash: bool,
}

/// Remembers anchors, so that a document can be read a piece at a time.
#[derive(Default)]
pub(super) struct Reader {
    anchors: HashMap<String, Value>,
}

/// A key or value of the top-level mapping.
struct Node {
    value: Value,
    span: Span,
    plain: bool,
    has_properties: bool,
}

impl Reader {
    /// Reads a document that is one mapping, or empty. Gives `None` for anything else.
    pub(super) fn read(&mut self, yaml: &str) -> Option<Vec<Pair>> {
        let (nodes, style) = self.top_level_nodes(yaml)?;
        let mut pairs = Vec::with_capacity(nodes.len() / 2);
        for (index, [key, node]) in nodes.as_chunks().0.iter().enumerate() {
            let Value::Text(name) = &key.value else { continue };
            if key.plain && is_mistyped_key(key.span.slice(yaml).unwrap_or_default()) {
                return None;
            }
            let line = key.span.start.line().saturating_sub(1);
            let mut pair =
                Pair { key: name.clone(), value: node.value.clone(), line, kept_hash: false };
            if &**name == "description" && node.plain && style == StructureStyle::Block {
                let source = source_of(yaml, key, node, nodes.get(2 * index + 2));
                let prose = prose::unquoted(source.unwrap_or_default(), key.span.start.col());
                if prose.kept_hash {
                    pair = Pair { value: Value::text(&prose.text), kept_hash: true, ..pair };
                }
            }
            pairs.push(pair);
        }
        Some(pairs)
    }

    fn top_level_nodes(&mut self, yaml: &str) -> Option<(Vec<Node>, StructureStyle)> {
        // The parser would take a NUL for the end of the input.
        if yaml.contains('\0') {
            return None;
        }
        let options = granit_parser::options! {
            emit_anchor_events: true,
            emit_unresolved_aliases: true,
        };
        let mut nodes = Vec::new();
        let mut root = None;
        let mut depth = 0_usize;
        let mut latest = Value::Collection;
        let mut anchor_names = HashMap::new();
        for event in Parser::new_from_str_with_options(yaml, options) {
            let (event, span) = event.ok()?;
            // `!important notice` is prose that happens to look like a tag.
            if depth == 1 && event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) {
                return None;
            }
            let has_properties = event.tag().is_some() || event.anchor_id().is_some();
            let (mut plain, mut opens) = (false, false);
            latest = match event {
                Event::MappingStart { style, .. } if depth == 0 && root.is_none() => {
                    root = Some(style);
                    depth = 1;
                    continue;
                }
                Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                    opens = true;
                    Value::Collection
                }
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                    depth = depth.checked_sub(1)?;
                    continue;
                }
                Event::Scalar { value, style, .. } => {
                    plain = matches!(style, ScalarStyle::Plain { .. });
                    // The parser spells an absent value `~`.
                    let absent = matches!(style, ScalarStyle::Plain { implicit: true, .. });
                    Value::text(if absent { "" } else { &value })
                }
                Event::Anchor { anchor_id, name, .. } => {
                    self.anchors.insert(name.to_string(), latest.clone());
                    anchor_names.insert(anchor_id, name);
                    continue;
                }
                Event::Alias { anchor_id, .. } => {
                    self.anchors.get(anchor_names.get(&anchor_id)?.as_ref())?.clone()
                }
                Event::UnresolvedAlias { name, .. } => self.anchors.get(name.as_ref())?.clone(),
                _ => continue,
            };
            match depth {
                0 => return None,
                1 => nodes.push(Node { value: latest.clone(), span, plain, has_properties }),
                _ => {}
            }
            depth += usize::from(opens);
        }
        Some((nodes, root.unwrap_or(StructureStyle::Block)))
    }
}

/// Whether YAML made a key of what was not meant as one: a line that is indented with no-break
/// spaces, or `description:Use when: …`, which lacks the space after its first colon.
fn is_mistyped_key(source: &str) -> bool {
    prose::indentation(source) > 0
        || source.split_once(':').is_some_and(|(key, _)| REQUIRED_KEYS.contains(&key))
}

/// The text of a plain value up to the line of the next key, comments included.
fn source_of<'a>(yaml: &'a str, key: &Node, value: &Node, next: Option<&Node>) -> Option<&'a str> {
    let end = match next {
        Some(next) => yaml.get(..next.span.start.byte_offset()?)?.rfind('\n')?,
        None => yaml.len(),
    };
    if value.has_properties {
        return yaml.get(value.span.start.byte_offset()?..end);
    }
    Some(yaml.get(key.span.end.byte_offset()?..end)?.split_once(':')?.1)
}
