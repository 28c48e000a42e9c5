//! The formats of cells. A cell has the index of an `xf`, which has those of a font, a fill and so
//! on.

mod colors;
mod input;
mod look;
mod write;

use std::cell::RefCell;

use bottega_docs_core::{Epoch, NumberFormat, Result};
use bottega_docs_formula::{Value, number};
use bottega_docs_office::Package;
use bottega_docs_office::xml::{self, Element};
use rustc_hash::FxHashMap;

pub(crate) use self::colors::{Colors, color_element};
pub(crate) use self::input::{Preset, Style};
pub(crate) use self::look::{Look, Looks};
use crate::workbook::{Tracked, content_type, new_root};

pub(crate) const STYLES_ORDER: &[&str] = &[
    "numFmts",
    "fonts",
    "fills",
    "borders",
    "cellStyleXfs",
    "cellXfs",
    "cellStyles",
    "dxfs",
    "tableStyles",
    "colors",
    "extLst",
];

/// What every workbook must have, after its font.
const REQUIRED: [&str; 5] = [
    r#"<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>"#,
    r#"<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>"#,
    r#"<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>"#,
    r#"<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>"#,
    r#"<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>"#,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberKind {
    Plain,
    Date,
    Time,
    Duration,
}

pub(crate) struct Styles {
    part: Option<String>,
    pub(crate) root: Tracked,
    /// For each `xf`, its number format's id, and the kind of number that it shows.
    formats: Vec<(u32, NumberKind)>,
    codes: FxHashMap<u32, String>,
    parsed: RefCell<FxHashMap<u32, Option<NumberFormat>>>,
}

impl Styles {
    pub(crate) fn new(font: &str) -> Result<Self> {
        let mut styles = Self::of(None, new_root("styleSheet"));
        styles.complete(font)?;
        Ok(styles)
    }

    pub(crate) fn read(package: &Package, workbook: &str) -> Result<Self> {
        let part = package.related(workbook, "styles")?;
        let root =
            part.as_ref().map_or(Ok(new_root("styleSheet")), |part| package.read_xml(part))?;
        Ok(Self::of(part, root))
    }

    fn of(part: Option<String>, root: Element) -> Self {
        let code = |format: &Element| {
            Some((format.parsed("numFmtId")?, format.get("formatCode")?.to_owned()))
        };
        let codes = root
            .child("numFmts")
            .into_iter()
            .flat_map(Element::elements)
            .filter_map(code)
            .collect();
        let mut styles = Self {
            part,
            root: Tracked::new(root),
            formats: Vec::new(),
            codes,
            parsed: RefCell::default(),
        };
        styles.index_formats();
        styles
    }

    /// Adds the lists that a file lacks, without which new entries would become the defaults.
    fn complete(&mut self, font: &str) -> Result<()> {
        let fonts = format!(
            r#"<fonts count="1"><font><sz val="11"/><color theme="1"/><name val="{}"/><family val="2"/></font></fonts>"#,
            xml::escape(font)
        );
        for list in [&*fonts].into_iter().chain(REQUIRED) {
            let list = xml::parse(list)?;
            if self.entries(&list.name).next().is_none() {
                self.root.replace_ordered(list, STYLES_ORDER);
            }
        }
        self.index_formats();
        Ok(())
    }

    /// Takes in the `xf`s that are new.
    fn index_formats(&mut self) {
        let mut kinds = FxHashMap::default();
        let ids = self
            .entries("cellXfs")
            .skip(self.formats.len())
            .map(|xf| xf.parsed("numFmtId").unwrap_or(0));
        let new: Vec<_> = ids
            .map(|id| (id, *kinds.entry(id).or_insert_with(|| kind_of(self.code(id)))))
            .collect();
        self.formats.extend(new);
    }

    /// The entries of a list. Of alternatives for newer and older programs, the older's counts.
    pub(crate) fn entries<'a>(&'a self, list: &str) -> impl Iterator<Item = &'a Element> + use<'a> {
        let plain = |entry: &'a Element| {
            entry
                .child("mc:Fallback")
                .and_then(|fallback| fallback.elements().next())
                .unwrap_or(entry)
        };
        self.root.child(list).into_iter().flat_map(Element::elements).map(plain)
    }

    pub(crate) fn count(&self) -> usize {
        self.formats.len()
    }

    fn code(&self, id: u32) -> &str {
        self.codes.get(&id).map_or_else(|| NumberFormat::built_in(id), String::as_str)
    }

    fn format_id(&self, style: u32) -> u32 {
        self.formats.get(style as usize).map_or(0, |&(id, _)| id)
    }

    pub(crate) fn format_code(&self, style: u32) -> &str {
        self.code(self.format_id(style))
    }

    pub(crate) fn is_general(&self, style: u32) -> bool {
        self.format_code(style).eq_ignore_ascii_case("General")
    }

    pub(crate) fn kind(&self, style: u32) -> NumberKind {
        self.formats.get(style as usize).map_or(NumberKind::Plain, |&(_, kind)| kind)
    }

    /// A value as its cell shows it.
    pub(crate) fn display(&self, value: &Value, style: u32, epoch: Epoch) -> String {
        let mut parsed = self.parsed.borrow_mut();
        let parse = || {
            NumberFormat::parse(self.format_code(style), epoch).filter(|_| !self.is_general(style))
        };
        match (value, parsed.entry(self.format_id(style)).or_insert_with(parse)) {
            (Value::Number(amount), Some(format)) => format.number(*amount),
            (Value::Number(amount), None) => general(*amount, 11),
            (Value::Text(text), Some(format)) => format.text(text),
            _ => value.to_text().into(),
        }
    }

    pub(crate) fn save(&self, package: &mut Package, workbook: &str) -> Result<()> {
        match &self.part {
            _ if !self.root.has_changed() => {}
            Some(part) => package.write_xml(part, &self.root),
            None => {
                package.add_xml("xl/styles.xml", &content_type("styles"), &self.root)?;
                package.relate(workbook, "styles", "xl/styles.xml")?;
            }
        }
        Ok(())
    }
}

/// A number without a format, with as many decimals as fit in `length` characters.
pub(crate) fn general(amount: f64, length: usize) -> String {
    let full = number::to_text(amount);
    if full.len() <= length + usize::from(amount < 0.0) {
        return full;
    }
    if !(1e-4..1e11).contains(&amount.abs()) {
        return NumberFormat::apply(Some("0.#####E+00"), amount).replace(".E", "E");
    }
    let decimals = length.saturating_sub(format!("{:.0}.", amount.abs().trunc()).len());
    number::to_text(format!("{amount:.decimals$}").parse().unwrap_or(amount))
}

/// Goes by the letters of a format's first section that are neither quoted nor in brackets.
fn kind_of(code: &str) -> NumberKind {
    let mut letters = String::new();
    let mut rest = code.chars().map(|letter| letter.to_ascii_lowercase());
    while let Some(letter) = rest.next() {
        match letter {
            ';' => break,
            '\\' | '_' | '*' => drop(rest.next()),
            '"' => drop(rest.find(|&next| next == '"')),
            '[' => {
                let inside: String = rest.by_ref().take_while(|&next| next != ']').collect();
                if matches!(&*inside, "h" | "hh" | "m" | "mm" | "s" | "ss") {
                    return NumberKind::Duration;
                }
            }
            _ => letters.push(letter),
        }
    }
    let has = |any: &str| letters.contains(|letter| any.contains(letter));
    if has("#?") || letters.contains("general") {
        NumberKind::Plain
    } else if has("yd") || (has("m") && !has("hs0")) {
        NumberKind::Date
    } else if has("hs") {
        NumberKind::Time
    } else {
        NumberKind::Plain
    }
}
