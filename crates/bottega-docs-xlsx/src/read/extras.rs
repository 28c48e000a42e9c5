//! What a sheet has besides its values: tables, charts, notes, links and so on.

use bottega_docs_core::a1::column_name;
use bottega_docs_core::markdown::escape;
use bottega_docs_core::{Result, Theme, counted};
use bottega_docs_formula::{Area, Axis, Position, Range, Visibility, rewrite};
use bottega_docs_office::xml::Element;
use bottega_docs_office::{Links, chart, drawing};

use super::code;
use crate::render::anchor_cell;
use crate::workbook::{Workbook, areas, rich_text};

pub(super) fn push_list(output: &mut String, items: &[String]) {
    for item in items {
        output.extend(["- ", item, "\n"]);
    }
    output.extend((!items.is_empty()).then_some('\n'));
}

fn one_line(text: &str) -> String {
    escape(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into()
}

pub(super) fn names(workbook: &Workbook) -> Vec<String> {
    let own = workbook.book.names.iter().filter(|name| !name.name.starts_with("_xl"));
    own.map(|name| format!("{}: {}", escape(&name.name), code(&rewrite::to_typed(&name.formula))))
        .collect()
}

/// An outline has the rules of a sheet, and leaves out the texts of its notes and links.
pub(super) fn of_sheet(workbook: &Workbook, range: Range, is_outline: bool) -> Result<Vec<String>> {
    let sheet = &workbook.sheets[range.sheet];
    let is_inside = |area: &Area| range.area.intersection(*area).is_some();
    let mut items: Vec<String> = workbook
        .tables_in(range)
        .map(|(_, table)| format!("Table {}: {}", escape(&table.name), table.range.area))
        .collect();
    let mut list = |label: &str, entries: Vec<String>| {
        items.extend((!entries.is_empty()).then(|| format!("{label}: {}", entries.join(", "))));
    };
    list("Merged", sheet.merges().filter(is_inside).map(|area| area.to_string()).collect());
    list("Hidden", hidden(workbook, range));
    if is_outline {
        for (label, name) in
            [("Conditional formats", "conditionalFormatting"), ("Validation", "dataValidation")]
        {
            let rules = sheet
                .root
                .descendants()
                .filter(|rule| rule.name == name)
                .filter_map(|rule| rule.get("sqref"));
            list(
                label,
                rules.flat_map(areas).filter(is_inside).map(|area| area.to_string()).collect(),
            );
        }
    }
    for part in workbook.parts_of(range.sheet, "pivotTable")? {
        let root = workbook.package.read_xml(&part)?;
        let area = root
            .child("location")
            .and_then(|location| Area::parse(location.get("ref")?))
            .filter(is_inside);
        items.extend(area.map(|area| {
            format!("Pivot table {}: {area}", escape(root.get("name").unwrap_or_default()))
        }));
    }
    for part in workbook.parts_of(range.sheet, "drawing")? {
        let links = workbook.package.links(&part)?;
        for anchor in workbook
            .package
            .read_xml(&part)?
            .current_descendants()
            .filter(|inner| inner.name.ends_with("Anchor"))
        {
            let position = anchor_cell(anchor).unwrap_or_default();
            if range.area.contains(position) {
                items.extend(describe_drawing(workbook, &links, anchor, position)?);
            }
        }
    }
    let remarks = remarks(workbook, range)?;
    if is_outline {
        items.extend(
            (!remarks.is_empty())
                .then(|| format!("{} with notes or links", counted(remarks.len(), "cell"))),
        );
    } else {
        items.extend(remarks);
    }
    Ok(items)
}

fn hidden(workbook: &Workbook, Range { sheet, area }: Range) -> Vec<String> {
    let rows: Vec<u32> = workbook
        .grid(sheet)
        .rows_in(area)
        .iter()
        .filter(|row| row.visibility != Visibility::Shown)
        .map(|row| row.index + 1)
        .collect();
    let rows = rows
        .chunk_by(|one, next| one + 1 == *next)
        .map(|run| format!("{}:{}", run[0], run[run.len() - 1]));
    let columns = workbook.sheets[sheet].column_runs().filter(|(span, run)| {
        run.flag("hidden") == Some(true)
            && area
                .intersection(area.with_span(Axis::Columns, *span.start(), *span.end()))
                .is_some()
    });
    columns
        .map(|(span, _)| format!("{}:{}", column_name(*span.start()), column_name(*span.end())))
        .chain(rows)
        .collect()
}

fn describe_drawing(
    workbook: &Workbook,
    links: &Links,
    anchor: &Element,
    position: Position,
) -> Result<Option<String>> {
    let linked = |name, attribute| {
        let holder = anchor.descendants().find(|inner| inner.local_name() == name)?;
        links.part(holder.get(attribute)?).filter(|part| workbook.package.contains(part))
    };
    if let Some(part) = linked("chart", "r:id") {
        let root = workbook.package.read_xml(part)?;
        let chart = chart::read(&root, &Theme::default());
        let data = root.descendants().filter(|inner| matches!(&*inner.name, "c:val" | "c:yVal"));
        let ranges: Vec<String> =
            data.filter_map(|values| Some(values.find("c:f")?.text().replace('$', ""))).collect();
        let kind = format!("{:?}", chart.kind).to_lowercase();
        let title =
            chart.title.map(|title| format!(" \"{}\"", one_line(&title))).unwrap_or_default();
        return Ok(Some(format!(
            "Chart at {position}: {kind}{title} of {}",
            escape(&ranges.join(", "))
        )));
    }
    let text = match linked("relIds", "r:dm") {
        Some(diagram) => drawing::text(&workbook.package.read_xml(diagram)?),
        None => drawing::text(anchor),
    };
    if !text.trim().is_empty() {
        return Ok(Some(format!("Text at {position}: {}", one_line(&text))));
    }
    let picture = anchor.find("xdr:pic").and_then(|picture| picture.find("xdr:cNvPr"));
    Ok(picture.map(|picture| {
        format!(
            "Picture at {position}: {}",
            one_line(picture.get("descr").or(picture.get("name")).unwrap_or_default())
        )
    }))
}

/// The notes and the links of cells.
fn remarks(workbook: &Workbook, range: Range) -> Result<Vec<String>> {
    let (sheet, mut remarks) = (&workbook.sheets[range.sheet], Vec::new());
    // Threaded comments are repeated as notes for older programs, so the notes have it all.
    for part in workbook.parts_of(range.sheet, "comments")? {
        for note in workbook
            .package
            .read_xml(&part)?
            .child("commentList")
            .into_iter()
            .flat_map(Element::elements)
        {
            let position = note
                .get("ref")
                .and_then(Area::parse)
                .filter(|area| range.area.contains(area.first));
            let text = note.child("text").map(rich_text).unwrap_or_default();
            remarks.extend(
                position.map(|position| format!("Note on {position}: {}", one_line(&text))),
            );
        }
    }
    if let Some(part) = sheet.part.as_ref().filter(|_| sheet.root.child("hyperlinks").is_some()) {
        let links = workbook.package.links(part)?;
        for (area, link) in
            sheet.list("hyperlinks").filter(|(area, _)| range.area.contains(area.first))
        {
            let address = link.get("r:id").and_then(|id| links.get(id)).map(|link| &*link.target);
            remarks.extend(
                address
                    .or(link.get("location"))
                    .map(|target| format!("Link in {area}: {}", code(target))),
            );
        }
    }
    Ok(remarks)
}
