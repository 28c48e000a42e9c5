//! One text for another: in cells, inside the quotes of formulas, and in notes, shapes and headers.

use bottega_docs_core::{Output, Result, Source};
use bottega_docs_formula::{Area, Book, Value, rewrite};
use bottega_docs_office::replace::{self, Occurrences, Segment};
use bottega_docs_office::xml::{Element, Node};

use crate::import;
use crate::styles::NumberKind;
use crate::workbook::{Workbook, text_element, unescape_text};

const HEADERS: [&str; 6] =
    ["oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter"];

pub(crate) fn replace(source: &Source, old: &str, new: &str) -> Result<(Output, usize)> {
    let mut original = Workbook::open_to_change(source)?;
    let mut before = std::mem::take(&mut original.book);
    let constants = before
        .sheets
        .iter()
        .flat_map(|sheet| sheet.grid.cells(Area::ALL))
        .filter(|(_, cell)| cell.formula.is_none());
    let mut count = constants
        .filter_map(|(_, cell)| cell.value.as_text())
        .map(|text| text.matches(old).count())
        .sum();

    // Shared texts change in their own part, so that the sheets that use them need not.
    let mut package = import::package(source)?;
    if let Some(part) = package.related(&original.part, "sharedStrings")?.filter(|_| count > 0) {
        package.edit_xml(&part, |root| {
            root.elements_mut().map(|string| in_string(string, old, new)).sum::<usize>()
        })?;
    }
    let mut workbook = Workbook::from_package(package)?;
    for sheet in 0..workbook.sheets.len() {
        count += workbook.replace_in_cells(sheet, old, new)?
            + workbook.replace_around_cells(sheet, old, new)?;
    }
    workbook.rewrite_formulas(|formula, _| {
        let (replaced, found) = rewrite::replace_text(formula, old, new);
        count += found;
        replaced
    })?;
    workbook.sync_table_headers()?;
    workbook.check_text_lengths()?;
    workbook.store_changed_results(&mut before)?;
    Ok((workbook.save()?, count))
}

/// Changes a string that may have runs, which keep their formats.
fn in_string(string: &mut Element, old: &str, new: &str) -> usize {
    let text_of = |run: &Element| {
        run.descendants().find(|inner| inner.local_name() == "t").map(Element::text)
    };
    let is_run = |child: &Element| matches!(child.local_name(), "t" | "r");
    let segment = |run| Segment {
        text: unescape_text(&text_of(run).unwrap_or_default()).into(),
        format: run.child("rPr"),
    };
    let segments: Vec<Segment> =
        string.elements().filter(|child| is_run(child)).map(segment).collect();
    let whole: String = segments.iter().map(|segment| &*segment.text).collect();
    if !whole.contains(old) {
        return 0;
    }
    let changes = Occurrences::new(old, new).find(&whole);
    let count = changes.len();
    let texts = replace::rewrite(&segments, changes);
    for (run, text) in string.elements_mut().filter(|child| is_run(child)).zip(texts) {
        if let (Some(holder), Some(text)) = (run.find_mut(&|inner| inner.local_name() == "t"), text)
        {
            *holder = text_element(&text);
        }
    }
    // A phonetic guide counts characters of the old text.
    string.retain(|child| child.local_name() != "rPh");
    count
}

impl Workbook {
    /// Changes the texts that cells hold themselves, and counts the numbers that are `old`.
    fn replace_in_cells(&mut self, sheet: usize, old: &str, new: &str) -> Result<usize> {
        let (worksheet, mut count) = (&mut self.sheets[sheet], 0);
        let old_number =
            old.parse::<f64>().ok().map(Value::Number).filter(|number| number.to_text() == old);
        for (_, cell) in self.book.sheets[sheet]
            .grid
            .cells_mut(Area::ALL)
            .filter(|(_, cell)| cell.formula.is_none())
        {
            let is_inline = |child: &Element| child.local_name() == "is";
            let markup = worksheet.markups.get(cell.markup);
            match &cell.value {
                Value::Text(text)
                    if text.contains(old)
                        && markup.is_some_and(|own| own.elements().any(is_inline)) =>
                {
                    cell.value = text.replace(old, new).into();
                    cell.markup = worksheet.markups.change(cell.markup, |markup| {
                        markup.find_mut(&is_inline).map(|string| in_string(string, old, new));
                    })?;
                }
                number
                    if old_number.as_ref() == Some(number)
                        && self.styles.kind(cell.style) == NumberKind::Plain =>
                {
                    let new_number = new
                        .parse::<f64>()
                        .ok()
                        .map(Value::from)
                        .filter(|number| number.to_text() == new);
                    cell.value = new_number.unwrap_or_else(|| new.into());
                    count += 1;
                }
                _ => continue,
            }
            worksheet.has_new_cells = true;
        }
        Ok(count)
    }

    fn replace_around_cells(&mut self, sheet: usize, old: &str, new: &str) -> Result<usize> {
        let mut count = 0;
        for part in
            [self.parts_of(sheet, "comments")?, self.parts_of(sheet, "threadedComment")?].concat()
        {
            self.package.edit_xml(&part, |root| {
                root.visit_mut(&mut |text| {
                    if text.local_name() == "text" {
                        count += in_string(text, old, new) + in_own_text(text, old, new);
                    }
                });
            })?;
        }
        let mut occurrences = Occurrences::new(old, new);
        let mut search = |text: &str| occurrences.find(text);
        for part in [self.parts_of(sheet, "drawing")?, self.charts_of(sheet)?].concat() {
            count += self.package.edit_xml(&part, |root| replace::in_drawing(root, &mut search))?;
        }
        // In a header, `&` starts a code, and stands for itself when it is doubled.
        let (old, new) = (old.replace('&', "&&"), new.replace('&', "&&"));
        self.sheets[sheet].root.visit_mut(&mut |header| {
            if HEADERS.contains(&&*header.name) {
                count += in_header(header, &old, &new);
            }
        });
        Ok(count)
    }

    /// Stores the results on the sheets where the replacement made a difference to them.
    fn store_changed_results(&mut self, before: &mut Book) -> Result<()> {
        self.calculate(before)?;
        let mut after = self.book.clone();
        let (uncalculated, _) = self.calculate(&mut after)?;
        let mut has_changes = vec![false; self.sheets.len()];
        for (sheet, (before, after)) in before.sheets.iter().zip(after.sheets).enumerate() {
            let differs = |area| {
                after
                    .grid
                    .cells(area)
                    .any(|(position, cell)| *before.grid.value(position) != cell.value)
            };
            let has_new_results = after.grid.formulas().any(|(position, _, formula)| {
                differs(formula.kind.area().unwrap_or(position.into()))
            });
            has_changes[sheet] = differs(Area::ALL);
            if has_new_results {
                *self.grid_mut(sheet) = after.grid;
            }
        }
        self.leave_to_excel(&uncalculated);
        self.refresh_charts_from(&has_changes)
    }
}

fn in_own_text(element: &mut Element, old: &str, new: &str) -> usize {
    let mut count = 0;
    for node in &mut element.children {
        if let Node::Text(text) = node {
            count += text.matches(old).count();
            *text = text.replace(old, new);
        }
    }
    count
}

/// Leaves alone the codes, such as `&P`, `&12` and `&"Arial,Bold"`.
fn in_header(header: &mut Element, old: &str, new: &str) -> usize {
    let (text, mut changed, mut count) = (header.text(), String::new(), 0);
    let mut rest = &*text;
    while let Some(first) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix(old) {
            (rest, count) = (after, count + 1);
            changed.push_str(new);
            continue;
        }
        let length = match rest.as_bytes() {
            [b'&', b'"', name @ ..] => {
                name.iter().position(|&byte| byte == b'"').map_or(2, |end| end + 3)
            }
            [b'&', b'0'..=b'9', more @ ..] => {
                2 + more.iter().take_while(|byte| byte.is_ascii_digit()).count()
            }
            [b'&', b'K', ..] if rest.is_char_boundary(8) => 8,
            [b'&', code, ..] if code.is_ascii() => 2,
            _ => first.len_utf8(),
        };
        changed.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    if count > 0 {
        header.set_text(changed);
    }
    count
}
