//! Writing the parts that have changed.

use bottega_docs_core::{Output, Result, Source};
use bottega_docs_formula::{Area, FormulaKind};
use bottega_docs_office::Package;
use bottega_docs_office::xml::{self, Element, Node};

use super::strings::StringWriter;
use super::{Workbook, cells_out, content_type, new_root, recount};

const METADATA_ORDER: &[&str] = &[
    "metadataTypes",
    "metadataStrings",
    "mdxMetadata",
    "futureMetadata",
    "cellMetadata",
    "valueMetadata",
    "extLst",
];
const SPILL_TYPE: &str = r#"<metadataType name="XLDAPR" minSupportedVersion="120000" copy="1" pasteAll="1"
    pasteValues="1" merge="1" splitFirst="1" rowColShift="1" clearFormats="1" clearComments="1" assign="1"
    coerce="1" cellMeta="1"/>"#;
const SPILL_PROPERTIES: &str = concat!(
    r#"<futureMetadata name="XLDAPR" count="1"><bk><extLst><ext uri="{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}" "#,
    r#"xmlns:xda="http://schemas.microsoft.com/office/spreadsheetml/2017/dynamicarray">"#,
    r#"<xda:dynamicArrayProperties fDynamic="1" fCollapsed="0"/></ext></extLst></bk></futureMetadata>"#
);

/// The extension under which Excel will open a changed copy of a file. It refuses any other.
pub fn saved_extension(source: &Source) -> &'static str {
    let own = Package::open(source).ok().and_then(|package| package.extension());
    own.unwrap_or("xlsx")
}

impl Workbook {
    pub(crate) fn save(mut self) -> Result<Output> {
        let changed =
            self.sheets.iter().zip(&self.book.sheets).filter(|(sheet, _)| sheet.has_new_cells);
        let mut formulas = changed.flat_map(|(_, contents)| contents.grid.formulas());
        let has_spills =
            formulas.any(|(.., formula)| matches!(formula.kind, FormulaKind::Spill(_)));
        drop(formulas);
        if has_spills {
            self.declare_spills()?;
        }
        if self.has_moved_formulas || has_spills {
            let links = self.package.relationships(&self.part)?;
            if let Some(chain) = links.iter().find(|link| link.kind() == "calcChain") {
                self.package.unrelate(&self.part, &chain.id)?;
            }
        }
        self.save_sheets()?;
        self.styles.save(&mut self.package, &self.part)?;
        if self.root.has_changed() {
            self.package.write_xml(&self.part, &self.root);
        }
        Ok(Output { bytes: self.package.to_bytes()?, notes: self.notes })
    }

    fn save_sheets(&mut self) -> Result<()> {
        let mut strings = StringWriter::new(&self.strings);
        for (sheet, contents) in self.sheets.iter().zip(&self.book.sheets) {
            let is_changed = sheet.has_new_cells || sheet.root.has_changed();
            let Some(part) = sheet.part.as_ref().filter(|_| is_changed) else { continue };
            let mut root = Element::clone(&sheet.root);
            if let Some(data) = root.child_mut("sheetData") {
                data.children =
                    vec![Node::Raw(cells_out::write(&contents.grid, &sheet.markups, &mut strings))];
                let cells =
                    contents.grid.cells(Area::ALL).map(|(position, _)| Area::from(position));
                root.ensure("dimension", super::SHEET_ORDER)
                    .set("ref", cells.reduce(Area::hull).unwrap_or_default());
            }
            self.package.write_xml(part, &root);
        }
        strings.finish(&mut self.package, &self.part)
    }

    /// Adds the cell metadata by which Excel tells a formula that spills from a fixed array
    /// formula.
    fn declare_spills(&mut self) -> Result<()> {
        let existing = self.package.related(&self.part, "sheetMetadata")?;
        let mut root = existing
            .as_ref()
            .map_or(Ok(new_root("metadata")), |part| self.package.read_xml(part))?;
        if root.child("cellMetadata").is_some() {
            return Ok(());
        }
        let types = root.ensure("metadataTypes", METADATA_ORDER);
        types.push(xml::parse(SPILL_TYPE)?);
        recount(types);
        let record = Element::new("rc").with("t", types.elements().count()).with("v", 0);
        root.insert_ordered(xml::parse(SPILL_PROPERTIES)?, METADATA_ORDER);
        let cells = Element::new("cellMetadata")
            .with("count", 1)
            .with_child(Element::new("bk").with_child(record));
        root.insert_ordered(cells, METADATA_ORDER);
        let part = existing.unwrap_or_else(|| "xl/metadata.xml".into());
        self.package.add_xml(&part, &content_type("sheetMetadata"), &root)?;
        self.package.relate(&self.part, "sheetMetadata", &part).map(drop)
    }
}
