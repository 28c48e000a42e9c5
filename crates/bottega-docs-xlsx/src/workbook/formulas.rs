//! All the places in a workbook at which formulas stand.

use std::borrow::Cow;

use bottega_docs_core::Result;
use bottega_docs_formula::Area;
use bottega_docs_office::xml::Element;

use super::Workbook;

/// The elements whose text is a formula, by their local names.
const ELEMENTS: [&str; 10] = [
    "f",
    "formula",
    "formula1",
    "formula2",
    "definedName",
    "calculatedColumnFormula",
    "totalsRowFormula",
    "FmlaLink",
    "FmlaRange",
    "FmlaGroup",
];
const ATTRIBUTES: [&str; 7] =
    ["location", "textlink", "linkedCell", "listFillRange", "fmlaLink", "fmlaRange", "fmlaGroup"];

/// Gives a formula's new text. It is told the sheet on which the formula stands, if any.
pub(crate) trait Rewrite: for<'a> FnMut(&'a str, Option<usize>) -> Cow<'a, str> {}

impl<T: for<'a> FnMut(&'a str, Option<usize>) -> Cow<'a, str>> Rewrite for T {}

fn rewrite_tree(root: &mut Element, sheet: Option<usize>, rewrite: &mut impl Rewrite) {
    root.visit_mut(&mut |element| {
        // A chart keeps the whole range of a filtered series in a `sqref` of its own.
        if (ELEMENTS.contains(&element.local_name()) || element.name == "c15:sqref")
            && let Cow::Owned(text) = rewrite(&element.text(), sheet)
        {
            element.set_text(text);
        }
        let is_threshold = element.name == "cfvo";
        for (name, value) in &mut element.attributes {
            if (ATTRIBUTES.contains(&name.as_str()) || (is_threshold && name == "val"))
                && let Cow::Owned(text) = rewrite(value, sheet)
            {
                *value = text;
            }
        }
    });
}

impl Workbook {
    /// Rewrites the formulas of cells, names, rules, links, tables, controls and charts.
    pub(crate) fn rewrite_formulas(
        &mut self,
        mut rewrite: impl for<'a> FnMut(&'a str, Option<usize>) -> Cow<'a, str>,
    ) -> Result<()> {
        rewrite_tree(&mut self.root, None, &mut rewrite);
        for sheet in 0..self.sheets.len() {
            for (position, cell) in self.book.sheets[sheet].grid.cells_mut(Area::ALL) {
                let Some(formula) = &mut cell.formula else { continue };
                let old = formula.text_at(position);
                if let Cow::Owned(text) = rewrite(&old, Some(sheet)) {
                    (formula.text, formula.origin) = (text.into(), position);
                    self.sheets[sheet].has_new_cells = true;
                }
            }
            rewrite_tree(&mut self.sheets[sheet].root, Some(sheet), &mut rewrite);
            let mut parts = self.charts_of(sheet)?;
            for kind in ["table", "drawing", "ctrlProp"] {
                parts.extend(self.parts_of(sheet, kind)?);
            }
            for part in parts {
                self.package
                    .edit_xml(&part, |root| rewrite_tree(root, Some(sheet), &mut rewrite))?;
            }
            self.edit_legacy_drawings(sheet, |root| rewrite_tree(root, Some(sheet), &mut rewrite))?;
        }
        self.index()
    }

    /// Changes the shapes of notes and controls. Excel writes an unclosed `<br>` in their text.
    pub(crate) fn edit_legacy_drawings(
        &mut self,
        sheet: usize,
        mut edit: impl FnMut(&mut Element),
    ) -> Result<()> {
        for part in self.parts_of(sheet, "vmlDrawing")? {
            let text = String::from_utf8_lossy(&self.package.read(&part)?).replace("<br>", "<br/>");
            // One that is not XML at all only places notes, which Excel can do without.
            let Ok(root) = bottega_docs_office::xml::parse(&text) else { continue };
            let mut root = super::Tracked::new(root);
            edit(&mut root);
            if root.has_changed() {
                self.package.write(&part, root.to_string());
            }
        }
        Ok(())
    }

    /// Changes the `worksheetSource` of each pivot table's data.
    pub(crate) fn edit_pivot_sources(&mut self, mut edit: impl FnMut(&mut Element)) -> Result<()> {
        for part in self.package.all_related(&self.part, "pivotCacheDefinition")? {
            self.package.edit_xml(&part, |root| {
                // One with a link names a sheet of another workbook.
                let source = root.find_mut(&|source| {
                    source.name == "worksheetSource" && source.get("r:id").is_none()
                });
                source.map(&mut edit)
            })?;
        }
        Ok(())
    }
}
