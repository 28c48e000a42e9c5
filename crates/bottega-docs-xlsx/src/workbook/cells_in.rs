//! Reading a sheet's `sheetData`, without building a tree of it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use bottega_docs_core::{Epoch, Error, Result};
use bottega_docs_formula::{
    Area, Axis, Cell, ErrorCode, Formula, FormulaKind, Grid, Position, Value, Visibility, date,
};
use bottega_docs_office::xml::damaged;
use quick_xml::Reader;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::markup::Markups;
use super::strings::{read_rich_text, read_text, unescape_text};

/// The most cells of a sheet, and the most shared texts. A cell takes 48 bytes, however few it has
/// in the file.
pub(super) const MAX_CELLS: usize = 30_000_000;

pub(super) struct CellReader<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    strings: &'a [Arc<str>],
    epoch: Epoch,
    /// The formulas that later cells repeat, by their number.
    shared: FxHashMap<String, Formula>,
    /// The attributes and children of the row or cell at hand that are only kept.
    kept: Kept,
    count: usize,
    pub(super) grid: Grid,
    pub(super) markups: Markups,
    /// The first cell that comes too late or twice, which makes Excel offer a repair.
    pub(super) misplaced: Option<Position>,
}

#[derive(Default)]
struct Kept {
    attributes: String,
    children: String,
}

impl Kept {
    fn intern(&mut self, markups: &mut Markups) -> Result<u32> {
        if self.attributes.is_empty() && self.children.is_empty() {
            return Ok(0);
        }
        self.attributes.insert_str(0, "<m");
        self.attributes.extend([">", &self.children, "</m>"]);
        let index = markups.intern(&self.attributes);
        self.attributes.clear();
        self.children.clear();
        index
    }
}

fn keep(markup: &mut String, attribute: &Attribute) {
    let quote = if attribute.value.contains('"') { "'" } else { "\"" };
    markup.extend([" ", attribute.key.0, "=", quote, &attribute.value, quote]);
}

fn attributes<'a>(start: &'a BytesStart) -> impl Iterator<Item = Result<Attribute<'a>>> {
    let mut attributes = start.attributes();
    attributes.with_checks(false);
    attributes.map(|attribute| attribute.map_err(damaged))
}

impl<'a> CellReader<'a> {
    pub(super) fn new(text: &'a str, strings: &'a [Arc<str>], epoch: Epoch) -> Self {
        Self {
            text,
            reader: Reader::from_str(text),
            strings,
            epoch,
            shared: FxHashMap::default(),
            kept: Kept::default(),
            count: 0,
            grid: Grid::default(),
            markups: Markups::default(),
            misplaced: None,
        }
    }

    fn offset(&self) -> usize {
        self.reader.buffer_position() as usize
    }

    /// The next child of the open element, whether it has content, and where it starts.
    #[inline]
    fn child(&mut self) -> Result<Option<(BytesStart<'a>, bool, usize)>> {
        loop {
            let offset = self.offset();
            match self.reader.read_event().map_err(damaged)? {
                Event::Start(start) => return Ok(Some((start, true, offset))),
                Event::Empty(start) => return Ok(Some((start, false, offset))),
                Event::End(_) => return Ok(None),
                Event::Eof => return Err(damaged("it ends early")),
                _ => {}
            }
        }
    }

    fn skip(&mut self, start: &BytesStart, has_content: bool) -> Result<()> {
        if has_content {
            self.reader.read_to_end(start.name()).map(drop).map_err(damaged)
        } else {
            Ok(())
        }
    }

    /// Reads all rows, and returns the stretch of the text that they take.
    pub(super) fn read(&mut self) -> Result<Range<usize>> {
        if !self.child()?.is_some_and(|(_, has_content, _)| has_content) {
            return Ok(0..0);
        }
        while let Some((start, has_content, _)) = self.child()? {
            if has_content && start.local_name().as_ref() == "sheetData" {
                return self.rows();
            }
            self.skip(&start, has_content)?;
        }
        Ok(0..0)
    }

    fn rows(&mut self) -> Result<Range<usize>> {
        let mut stretch = self.offset()..self.offset();
        let (mut next, mut cells) = (0, Vec::new());
        while let Some((start, has_content, _)) = self.child()? {
            if start.local_name().as_ref() == "row" {
                next = self.row(&start, has_content, next, &mut cells)? + 1;
            } else {
                self.skip(&start, has_content)?;
            }
            stretch.end = self.offset();
        }
        Ok(stretch)
    }

    fn row(
        &mut self,
        start: &BytesStart,
        has_cells: bool,
        next: u32,
        cells: &mut Vec<Cell>,
    ) -> Result<u32> {
        let (mut index, mut visibility) = (next, Visibility::Shown);
        for attribute in attributes(start) {
            let attribute = attribute?;
            match (attribute.key.0, &*attribute.value) {
                ("r", number) => index = number.trim().parse().unwrap_or(0_u32).wrapping_sub(1),
                ("hidden", "1" | "true") => visibility = Visibility::Hidden,
                ("hidden" | "spans", _) => {}
                _ => keep(&mut self.kept.attributes, &attribute),
            }
        }
        if index >= Axis::Rows.limit() {
            return Err(damaged("a row's number is not from 1 to 1048576"));
        }
        let markup = self.kept.intern(&mut self.markups)?;
        while has_cells && let Some((start, has_content, _)) = self.child()? {
            if start.local_name().as_ref() == "c" {
                let column = cells.last().map_or(0, |cell: &Cell| cell.column + 1);
                cells.push(self.cell(&start, has_content, Position::new(index, column))?);
            } else {
                self.skip(&start, has_content)?;
            }
        }
        let row = self.grid.row_entry(index);
        (row.markup, row.visibility) = (markup, visibility);
        let disorder = cells
            .windows(2)
            .find(|pair| pair[0].column >= pair[1].column)
            .map(|pair| pair[1].column);
        if let Some(column) = disorder.or((index < next || !row.cells.is_empty()).then_some(0)) {
            self.misplaced.get_or_insert(Position::new(index, column));
            for cell in cells.drain(..) {
                let column = cell.column;
                *row.entry(column) = cell;
            }
        } else {
            row.cells.reserve_exact(cells.len());
            row.cells.append(cells);
        }
        Ok(index)
    }

    fn cell(
        &mut self,
        start: &BytesStart,
        has_content: bool,
        mut position: Position,
    ) -> Result<Cell> {
        let (mut style, mut kind) = (0, Cow::Borrowed("n"));
        for attribute in attributes(start) {
            let attribute = attribute?;
            match attribute.key.0 {
                "r" => position.column = column_of(&attribute.value),
                "s" => style = attribute.value.parse().unwrap_or(0),
                "t" => kind = attribute.value,
                _ => keep(&mut self.kept.attributes, &attribute),
            }
        }
        if position.column >= Axis::Columns.limit() {
            return Err(damaged(format!(
                "a cell of row {} has no column from A to XFD",
                position.row + 1
            )));
        }
        self.count += 1;
        if self.count > MAX_CELLS {
            return Err(Error::input(format!("the sheet has more than {MAX_CELLS} cells")));
        }
        let mut cell = Cell::new(position.column);
        cell.style = style;
        while has_content && let Some((child, has_content, offset)) = self.child()? {
            match child.local_name().as_ref() {
                "v" if has_content => {
                    let text = read_text(&mut self.reader, &child)?;
                    cell.value = self.value(&kind, &text).map_err(|error| error.at(position))?;
                }
                "v" if kind == "str" => cell.value = "".into(),
                "v" => {}
                "f" => cell.formula = self.formula(&child, has_content, position)?.map(Box::new),
                "is" if has_content => {
                    let (text, is_plain) = read_rich_text(&mut self.reader)?;
                    cell.value = Value::Text(text);
                    let end = self.offset();
                    self.kept.children.push_str(if is_plain {
                        "<is/>"
                    } else {
                        &self.text[offset..end]
                    });
                }
                _ => {
                    self.skip(&child, has_content)?;
                    let end = self.offset();
                    self.kept.children.push_str(&self.text[offset..end]);
                }
            }
        }
        cell.markup = self.kept.intern(&mut self.markups)?;
        Ok(cell)
    }

    fn value(&self, kind: &str, text: &str) -> Result<Value> {
        let trimmed = text.trim_ascii();
        Ok(match kind {
            "str" | "inlineStr" => (*unescape_text(text)).into(),
            _ if trimmed.is_empty() => Value::Empty,
            "s" => {
                let string = trimmed.parse().ok().and_then(|index: usize| self.strings.get(index));
                let missing = || {
                    Error::input(format!("the file is damaged: it has no shared text {trimmed}"))
                };
                Value::Text(string.ok_or_else(missing)?.clone())
            }
            "b" => matches!(trimmed, "1" | "true").into(),
            "e" => ErrorCode::scan(trimmed).unwrap_or(ErrorCode::Value).into(),
            "d" => {
                let moment = trimmed.trim_end_matches('Z');
                let serial =
                    date::from_iso(moment, self.epoch).or_else(|| date::from_clock(moment));
                serial.map_or_else(|| text.into(), Value::from)
            }
            _ => trimmed.parse::<f64>().map_or_else(|_| text.into(), Value::from),
        })
    }

    fn formula(
        &mut self,
        start: &BytesStart,
        has_text: bool,
        origin: Position,
    ) -> Result<Option<Formula>> {
        let mut text = if has_text { read_text(&mut self.reader, start)? } else { "".into() };
        let [mut form, mut area, mut number, mut first, mut second] =
            [const { Cow::Borrowed("") }; 5];
        let mut others = String::new();
        for attribute in attributes(start) {
            let attribute = attribute?;
            match attribute.key.0 {
                "t" => form = attribute.value,
                "ref" => area = attribute.value,
                "si" => number = attribute.value,
                "r1" => first = attribute.value,
                "r2" => second = attribute.value,
                _ => keep(&mut others, &attribute),
            }
        }
        let area = Area::parse(&area).filter(|area| area.first == origin).unwrap_or(origin.into());
        let kind = match &*form {
            // Cell metadata is what marks an array formula as one that spills.
            "array" if self.kept.attributes.contains(" cm=") => FormulaKind::Spill(area),
            "array" => FormulaKind::Array(area),
            "dataTable" => {
                text = format!("TABLE({first},{second})").into();
                FormulaKind::DataTable(area)
            }
            _ => FormulaKind::Plain,
        };
        if !others.is_empty() {
            self.kept.children.extend(["<f", &others, "/>"]);
        }
        if text.is_empty() {
            return Ok(self.shared.get(&*number).cloned());
        }
        let formula = Formula {
            text: (*unescape_text(text.strip_prefix('=').unwrap_or(&text))).into(),
            origin,
            kind,
        };
        if form == "shared" {
            self.shared.insert(number.into_owned(), formula.clone());
        }
        Ok(Some(formula))
    }
}

/// The column of an address such as `AB7`, or one past all columns if it has none.
fn column_of(address: &str) -> u32 {
    let letters =
        address.trim_start_matches('$').bytes().take_while(u8::is_ascii_alphabetic).take(4);
    letters.fold(0, |number, letter| number * 26 + u32::from(letter & 31)).wrapping_sub(1)
}
