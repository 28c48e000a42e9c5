//! The table of texts that cells share, and the way in which workbooks escape text.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use bottega_docs_core::{Error, Result};
use bottega_docs_office::Package;
use bottega_docs_office::xml::{self, Element, Node, damaged};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::cells_in::MAX_CELLS;
use super::markup::parse_around;
use super::{content_type, new_root};

#[derive(Default)]
pub(super) struct Strings {
    part: Option<String>,
    pub(super) texts: Vec<Arc<str>>,
}

/// The character that an escape such as `_x000D_` at the start of `text` stands for.
fn escaped_character(text: &str) -> Option<char> {
    let digits = text.strip_prefix("_x")?.get(..5)?.strip_suffix('_')?;
    char::from_u32(u32::from_str_radix(digits, 16).ok()?)
}

pub(crate) fn unescape_text(text: &str) -> Cow<'_, str> {
    if !text.contains("_x") {
        return Cow::Borrowed(text);
    }
    let (mut plain, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let escaped = escaped_character(rest);
        plain.push(escaped.unwrap_or(next));
        rest = &rest[escaped.map_or(next.len_utf8(), |_| 7)..];
    }
    Cow::Owned(plain)
}

/// Escapes the characters that XML cannot hold, and whatever looks like such an escape.
pub(crate) fn escape_text(text: &str) -> Cow<'_, str> {
    let needs_escape = |(index, character): (usize, char)| match character {
        '_' => escaped_character(&text[index..]).is_some(),
        _ => character < ' ' && !matches!(character, '\t' | '\n'),
    };
    if !text.char_indices().any(needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for (index, character) in text.char_indices() {
        if needs_escape((index, character)) {
            let _ = write!(escaped, "_x{:04X}_", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

pub(crate) fn text_element(text: &str) -> Element {
    let element = Element::new("t").with_text(escape_text(text));
    if text.trim() == text && !text.contains('\n') {
        element
    } else {
        element.with("xml:space", "preserve")
    }
}

/// The text of a string with runs, without its phonetic guides.
pub(crate) fn rich_text(string: &Element) -> String {
    let runs = string
        .elements()
        .filter(|child| child.local_name() != "rPh")
        .flat_map(Element::descendants);
    unescape_text(
        &runs.filter(|inner| inner.local_name() == "t").map(Element::text).collect::<String>(),
    )
    .into()
}

/// The text inside the element that has just started.
pub(super) fn read_text<'a>(
    reader: &mut Reader<&'a [u8]>,
    start: &BytesStart,
) -> Result<Cow<'a, str>> {
    let raw = reader.read_text(start.name()).map_err(damaged)?.into_inner();
    if raw.bytes().any(|byte| matches!(byte, b'&' | b'<' | b'\r')) {
        return Ok(xml::parse(&format!("<t>{raw}</t>"))?.text().into());
    }
    Ok(raw)
}

/// The same as [`rich_text`] for the string that has just started, and whether it is plain.
pub(super) fn read_rich_text(reader: &mut Reader<&[u8]>) -> Result<(Arc<str>, bool)> {
    let (mut text, mut is_plain, mut depth) = (Cow::Borrowed(""), true, 0);
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(start) if start.local_name().as_ref() == "t" => {
                text += read_text(reader, &start)?;
            }
            Event::Start(start) if start.local_name().as_ref() == "r" => {
                (is_plain, depth) = (false, depth + 1);
            }
            Event::Start(other) => {
                is_plain = false;
                reader.read_to_end(other.name()).map_err(damaged)?;
            }
            Event::End(_) if depth == 0 => return Ok(((*unescape_text(&text)).into(), is_plain)),
            Event::End(_) => depth -= 1,
            Event::Eof => return Err(damaged("it ends early")),
            _ => {}
        }
    }
}

fn read_all(text: &str) -> Result<Vec<Arc<str>>> {
    let (mut reader, mut texts) = (Reader::from_str(text), Vec::new());
    while texts.len() <= MAX_CELLS {
        match reader.read_event().map_err(damaged)? {
            Event::Start(start) if start.local_name().as_ref() == "si" => {
                texts.push(read_rich_text(&mut reader)?.0);
            }
            Event::Empty(start) if start.local_name().as_ref() == "si" => texts.push("".into()),
            Event::Eof => return Ok(texts),
            _ => {}
        }
    }
    Err(Error::input(format!("there are more than {MAX_CELLS} texts")))
}

impl Strings {
    pub(super) fn read(package: &Package, workbook: &str) -> Result<Self> {
        let Some(part) = package.related(workbook, "sharedStrings")? else {
            return Ok(Self::default());
        };
        let texts = xml::decode(&package.read(&part)?).and_then(|text| read_all(&text));
        Ok(Self { texts: texts.map_err(|error| error.at(&part))?, part: Some(part) })
    }
}

/// Gives texts their indices while sheets are written.
pub(super) struct StringWriter<'a> {
    strings: &'a Strings,
    /// A cell that was read still points to its own entry, which may have formatting.
    by_address: FxHashMap<*const u8, usize>,
    added: FxHashMap<&'a str, usize>,
    added_markup: String,
}

impl<'a> StringWriter<'a> {
    pub(super) fn new(strings: &'a Strings) -> Self {
        let by_address =
            strings.texts.iter().enumerate().map(|(index, text)| (text.as_ptr(), index));
        Self {
            strings,
            by_address: by_address.collect(),
            added: FxHashMap::default(),
            added_markup: String::new(),
        }
    }

    pub(super) fn index(&mut self, text: &'a str) -> usize {
        if let Some(&index) = self.by_address.get(&text.as_ptr()) {
            return index;
        }
        let next = self.strings.texts.len() + self.added.len();
        *self.added.entry(text).or_insert_with(|| {
            Element::new("si").with_child(text_element(text)).write(&mut self.added_markup);
            next
        })
    }

    pub(super) fn finish(self, package: &mut Package, workbook: &str) -> Result<()> {
        if self.added.is_empty() {
            return Ok(());
        }
        let (part, mut root) = match &self.strings.part {
            Some(part) => (part.clone(), with_raw_entries(&xml::decode(&package.read(part)?)?)?),
            None => ("xl/sharedStrings.xml".into(), new_root("sst")),
        };
        let end = root
            .children
            .iter()
            .position(|node| node.as_element().is_some_and(|child| child.name == "extLst"));
        root.children.insert(end.unwrap_or(root.children.len()), Node::Raw(self.added_markup));
        // Both counts are optional, but only together.
        root.unset("count");
        root.unset("uniqueCount");
        if self.strings.part.is_none() {
            package.set_content_type(&part, &content_type("sharedStrings"))?;
            package.relate(workbook, "sharedStrings", &part)?;
        }
        package.write_xml(&part, &root);
        Ok(())
    }
}

/// The table's tree, with its entries as one piece of markup.
fn with_raw_entries(text: &str) -> Result<Element> {
    let mut reader = Reader::from_str(text);
    while !matches!(
        reader.read_event().map_err(damaged)?,
        Event::Start(_) | Event::Empty(_) | Event::Eof
    ) {}
    let start = reader.buffer_position() as usize;
    let entries = start..text.rfind("si>").map_or(start, |last| last + 3).max(start);
    let mut root = parse_around(text, &entries)?;
    root.children.insert(0, Node::Raw(text[entries].into()));
    Ok(root)
}
