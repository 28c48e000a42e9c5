//! The workbook that opens when someone edits a chart's data in a document or a deck.

use bottega_docs_core::Result;
use bottega_docs_core::a1::column_name;
use bottega_docs_core::chart::{Chart, ChartKind};

use super::ChartCells;
use crate::Package;

use crate::xml::{Element, namespaces};

const WORKBOOK_PART: &str = "xl/workbook.xml";
const SHEET_PART: &str = "xl/worksheets/sheet1.xml";
const TYPE_PREFIX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";

/// A workbook with the categories in column A and a series in each further column.
pub(super) fn embedded_workbook(chart: &Chart) -> Result<(Vec<u8>, ChartCells)> {
    let names = chart.series.iter().map(|series| text(&series.name.0));
    let mut rows = vec![row(1, text(""), names)];
    for (index, label) in chart.categories.iter().enumerate() {
        let first = if chart.kind == ChartKind::Scatter {
            number(label.0.parse().ok())
        } else {
            text(&label.0)
        };
        rows.push(row(
            index + 2,
            first,
            chart.series.iter().map(|series| number(series.values.get(index).copied().flatten())),
        ));
    }
    let sheet = Element::new("worksheet")
        .with("xmlns", namespaces::SPREADSHEET)
        .with_child(Element::new("sheetData").with_children(rows));

    let mut package = Package::default();
    package.add_xml(SHEET_PART, &format!("{TYPE_PREFIX}.worksheet+xml"), &sheet)?;
    let entry = Element::new("sheet")
        .with("name", "Sheet1")
        .with("sheetId", 1)
        .with("r:id", package.relate(WORKBOOK_PART, "worksheet", SHEET_PART)?);
    let workbook = Element::new("workbook")
        .with("xmlns", namespaces::SPREADSHEET)
        .with("xmlns:r", namespaces::RELATIONSHIPS)
        .with_child(Element::new("sheets").with_child(entry));
    package.add_xml(WORKBOOK_PART, &format!("{TYPE_PREFIX}.sheet.main+xml"), &workbook)?;
    package.relate("", "officeDocument", WORKBOOK_PART)?;

    let last_row = chart.categories.len() + 1;
    let range = |column: &str| format!("Sheet1!${column}$2:${column}${last_row}");
    let columns = (1..).map(column_name).take(chart.series.len());
    let series = columns.map(|column| (format!("Sheet1!${column}$1"), range(&column))).collect();
    Ok((package.to_bytes()?, ChartCells { categories: range("A"), series }))
}

fn row(number: usize, first: Element, rest: impl Iterator<Item = Element>) -> Element {
    let cells = [first]
        .into_iter()
        .chain(rest)
        .zip(0..)
        .map(|(cell, column)| cell.with("r", format!("{}{number}", column_name(column))));
    Element::new("row").with("r", number).with_children(cells)
}

fn text(text: &str) -> Element {
    Element::new("c")
        .with("t", "inlineStr")
        .with_child(Element::new("is").with_child(Element::new("t").with_text(text)))
}

fn number(number: Option<f64>) -> Element {
    Element::new("c")
        .with_children(number.map(|number| Element::new("v").with_text(number.to_string())))
}
