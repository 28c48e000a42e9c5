//! The markers of lists and numbered headings, which a file does not store but counts out.

use std::collections::{HashMap, HashSet};

use bottega_docs_office::markers;
use bottega_docs_office::xml::Element;

use crate::markup::{is_on, value};
use crate::styles::Properties;

pub(crate) const LEVELS: usize = 9;

/// Counts the paragraphs of a document, in their order.
pub(crate) struct Counter<'a> {
    lists: HashMap<&'a str, List<'a>>,
    /// By the id of an abstract list: lists that share one go on counting together.
    counts: HashMap<&'a str, [Option<u32>; LEVELS]>,
    /// The lists and levels that have used their own starting number.
    started: HashSet<(&'a str, usize)>,
}

struct List<'a> {
    id: &'a str,
    abstract_id: &'a str,
    levels: [Option<&'a Element>; LEVELS],
    starts: [Option<u32>; LEVELS],
}

pub(crate) struct Marker<'a> {
    pub(crate) text: String,
    pub(crate) is_bullet: bool,
    /// From 0.
    pub(crate) depth: usize,
    /// The `w:lvl`, with the marker's indents and font.
    pub(crate) level: &'a Element,
}

fn depth_of(element: &Element) -> Option<usize> {
    element.parsed("w:ilvl").filter(|&depth| depth < LEVELS)
}

impl<'a> Counter<'a> {
    pub(crate) fn new(numbering: Option<&'a Element>) -> Self {
        let all = |name| numbering.into_iter().flat_map(move |root| root.all(name));
        let abstracts: HashMap<_, _> =
            all("w:abstractNum").map(|list| (list.get("w:abstractNumId"), list)).collect();
        let list = |number: &'a Element| {
            let mut shared = *abstracts.get(&value(number, "w:abstractNumId"))?;
            if let Some(style) = value(shared, "w:numStyleLink") {
                shared =
                    all("w:abstractNum").find(|list| value(list, "w:styleLink") == Some(style))?;
            }
            let id = number.get("w:numId")?;
            let abstract_id = shared.get("w:abstractNumId")?;
            let mut list = List { id, abstract_id, levels: [None; LEVELS], starts: [None; LEVELS] };
            let own = number.all("w:lvlOverride").filter_map(|change| change.child("w:lvl"));
            for (depth, level) in
                shared.all("w:lvl").chain(own).filter_map(|level| Some((depth_of(level)?, level)))
            {
                list.levels[depth] = Some(level);
            }
            for (depth, change) in
                number.all("w:lvlOverride").filter_map(|change| Some((depth_of(change)?, change)))
            {
                list.starts[depth] =
                    value(change, "w:startOverride").and_then(|start| start.parse().ok());
            }
            Some((id, list))
        };
        Self {
            lists: all("w:num").filter_map(list).collect(),
            counts: HashMap::new(),
            started: HashSet::new(),
        }
    }

    /// The marker of the next paragraph, if it has one.
    pub(crate) fn next(&mut self, paragraph: &Properties) -> Option<Marker<'a>> {
        let (id, depth) = membership(paragraph)?;
        let list = self.lists.get(id)?;
        let level = list.levels[depth]?;
        let first = |depth: usize| {
            list.levels[depth].and_then(|level| value(level, "w:start")?.parse().ok()).unwrap_or(0)
        };
        let counts = self.counts.entry(list.abstract_id).or_default();
        let restart = list.starts[depth].filter(|_| self.started.insert((list.id, depth)));
        counts[depth] = restart.or(counts[depth].map(|count| count.saturating_add(1)));
        for (index, count) in counts.iter_mut().enumerate() {
            if index <= depth {
                count.get_or_insert(first(index));
            } else if list.levels[index]
                .is_none_or(|level| value(level, "w:lvlRestart") != Some("0"))
            {
                *count = None;
            }
        }
        let pattern = value(level, "w:lvlText").unwrap_or_default();
        let is_bullet = has_bullets(level);
        let text = if is_bullet {
            let font = level.path(&["w:rPr", "w:rFonts"]).and_then(|fonts| fonts.get("w:ascii"));
            pattern
                .chars()
                .map(|character| markers::symbol(character, font.unwrap_or_default()))
                .collect()
        } else {
            let is_legal = level.child("w:isLgl").is_some_and(is_on);
            (0..=depth).fold(pattern.to_owned(), |text, index| {
                let format = list.levels[index]
                    .filter(|_| !is_legal)
                    .and_then(|level| value(level, "w:numFmt"));
                text.replace(
                    &format!("%{}", index + 1),
                    &numeral(counts[index].unwrap_or(0), format),
                )
            })
        };
        Some(Marker { text, is_bullet, depth, level })
    }
}

/// For each list, which of its levels have bullets.
pub(crate) fn bulleted(numbering: Option<&Element>) -> HashMap<String, [bool; LEVELS]> {
    let lists = Counter::new(numbering).lists.into_values();
    lists
        .map(|list| (list.id.into(), list.levels.map(|level| level.is_some_and(has_bullets))))
        .collect()
}

fn has_bullets(level: &Element) -> bool {
    value(level, "w:numFmt") == Some("bullet")
}

/// The list that a paragraph belongs to, and its depth in it.
pub(crate) fn membership<'a>(paragraph: &Properties<'a>) -> Option<(&'a str, usize)> {
    let get = |name| paragraph.all("w:numPr").find_map(|list| value(list, name));
    let depth = get("w:ilvl").and_then(|depth| depth.parse().ok()).unwrap_or(0);
    Some((get("w:numId").filter(|&id| id != "0")?, depth.min(LEVELS - 1)))
}

pub(crate) fn numeral(number: u32, format: Option<&str>) -> String {
    match format {
        Some("lowerLetter") => markers::letters(number),
        Some("upperLetter") => markers::letters(number).to_uppercase(),
        Some("lowerRoman") => markers::roman(number),
        Some("upperRoman") => markers::roman(number).to_uppercase(),
        Some("decimalZero") => format!("{number:02}"),
        Some("none") => String::new(),
        _ => number.to_string(),
    }
}
