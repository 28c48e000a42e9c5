//! The copies of other workbooks' cells that a file keeps for its links to them.

use bottega_docs_core::Result;
use bottega_docs_formula::{ErrorCode, Position, Sheet, Value};
use bottega_docs_office::xml::Element;

use super::Workbook;

impl Workbook {
    /// The linked sheets of which cells were saved, named as formulas name them.
    pub(crate) fn linked_sheets(&self) -> Result<Vec<Sheet>> {
        let Some(references) = self.root.child("externalReferences") else { return Ok(Vec::new()) };
        let links = self.package.links(&self.part)?;
        let mut sheets = Vec::new();
        for (number, reference) in (1..).zip(references.elements()) {
            let part = reference.get("r:id").and_then(|id| links.part(id));
            let Some(part) = part.filter(|part| self.package.contains(part)) else { continue };
            let root = self.package.read_xml(part)?;
            let names: Vec<&Element> =
                root.find("sheetNames").into_iter().flat_map(Element::elements).collect();
            for data in root.find("sheetDataSet").into_iter().flat_map(Element::elements) {
                let name =
                    data.parsed("sheetId").and_then(|index: usize| names.get(index)?.get("val"));
                let mut sheet = Sheet {
                    name: format!("[{number}]{}", name.unwrap_or_default()),
                    ..Sheet::default()
                };
                for cell in data.elements().flat_map(Element::elements) {
                    if let Some(position) = cell.get("r").and_then(Position::parse) {
                        sheet.grid.entry(position).value = value(cell);
                    }
                }
                sheets.extend((!sheet.grid.rows().is_empty()).then_some(sheet));
            }
        }
        Ok(sheets)
    }
}

fn value(cell: &Element) -> Value {
    let text = cell.child("v").map(Element::text).unwrap_or_default();
    match cell.get("t") {
        Some("str" | "s") => text.into(),
        Some("b") => (text == "1").into(),
        Some("e") => ErrorCode::scan(&text).unwrap_or(ErrorCode::Value).into(),
        _ => text.parse::<f64>().map_or(Value::Empty, Value::from),
    }
}
