//! A sheet's part, apart from its cells.

use bottega_docs_core::{Epoch, Result};
use bottega_docs_formula::{Area, Grid, Position, Visibility};
use bottega_docs_office::Package;
use bottega_docs_office::xml::{self, Element, namespaces};

use super::cells_in::CellReader;
use super::markup::{Markups, Tracked, parse_around};
use super::strings::Strings;

pub(crate) const SHEET_ORDER: &[&str] = &[
    "sheetPr",
    "dimension",
    "sheetViews",
    "sheetFormatPr",
    "cols",
    "sheetData",
    "sheetCalcPr",
    "sheetProtection",
    "protectedRanges",
    "scenarios",
    "autoFilter",
    "sortState",
    "dataConsolidate",
    "customSheetViews",
    "mergeCells",
    "phoneticPr",
    "conditionalFormatting",
    "dataValidations",
    "hyperlinks",
    "printOptions",
    "pageMargins",
    "pageSetup",
    "headerFooter",
    "rowBreaks",
    "colBreaks",
    "customProperties",
    "cellWatches",
    "ignoredErrors",
    "smartTags",
    "drawing",
    "legacyDrawing",
    "legacyDrawingHF",
    "drawingHF",
    "picture",
    "oleObjects",
    "controls",
    "webPublishItems",
    "tableParts",
    "extLst",
];

#[derive(Default)]
pub(crate) struct Worksheet {
    /// A sheet of macros may have none.
    pub(crate) part: Option<String>,
    /// With an empty `sheetData`.
    pub(crate) root: Tracked,
    pub(crate) markups: Markups,
    pub(crate) has_new_cells: bool,
    pub(crate) misplaced: Option<Position>,
}

impl Worksheet {
    pub(super) fn read(
        package: &Package,
        part: Option<&str>,
        strings: &Strings,
        epoch: Epoch,
    ) -> Result<(Self, Grid)> {
        let Some(part) = part else { return Ok(Default::default()) };
        let bytes = package.read(part)?;
        let parse = || -> Result<_> {
            let text = xml::decode(&bytes)?;
            let mut reader = CellReader::new(&text, &strings.texts, epoch);
            let root = Tracked::new(parse_around(&text, &reader.read()?)?);
            let CellReader { grid, markups, misplaced, .. } = reader;
            Ok((
                Self { part: Some(part.into()), root, markups, misplaced, has_new_cells: false },
                grid,
            ))
        };
        let (sheet, mut grid) = parse().map_err(|error| error.at(part))?;
        if grid.rows().iter().any(|row| row.visibility == Visibility::Hidden) {
            sheet.mark_filtered(package, part, &mut grid)?;
        }
        Ok((sheet, grid))
    }

    /// A file does not say why a row is hidden. Under a filter that is on, the filter did it.
    fn mark_filtered(&self, package: &Package, part: &str, grid: &mut Grid) -> Result<()> {
        let filtered = |owner: &Element| {
            let filter = owner
                .child("autoFilter")
                .filter(|filter| filter.child("filterColumn").is_some())?;
            Area::parse(filter.get("ref")?)
        };
        let mut areas: Vec<Area> = filtered(&self.root).into_iter().collect();
        for link in package.relationships(part)?.iter().filter(|link| link.kind() == "table") {
            areas.extend(filtered(&package.read_xml(&link.target)?));
        }
        for row in grid.rows_mut().iter_mut().filter(|row| row.visibility == Visibility::Hidden) {
            if areas.iter().any(|area| (area.first.row..=area.last.row).contains(&row.index)) {
                row.visibility = Visibility::Filtered;
            }
        }
        Ok(())
    }

    /// Whether it has cells, unlike a sheet that is one chart.
    pub(crate) fn is_grid(&self) -> bool {
        self.root.child("sheetData").is_some()
    }

    pub(crate) fn view(&self) -> Option<&Element> {
        self.root.path(&["sheetViews", "sheetView"])
    }

    /// The entries of a list such as `mergeCells`, each with its area.
    pub(crate) fn list(&self, name: &str) -> impl Iterator<Item = (Area, &Element)> {
        let entries = self.root.child(name).into_iter().flat_map(Element::elements);
        entries.filter_map(|entry| Some((Area::parse(entry.get("ref")?)?, entry)))
    }

    pub(crate) fn merges(&self) -> impl Iterator<Item = Area> {
        self.list("mergeCells").map(|(area, _)| area)
    }

    /// A child of the root, which is added in its place if there is none.
    pub(crate) fn ensure(&mut self, name: &str) -> &mut Element {
        self.root.ensure(name, SHEET_ORDER)
    }

    /// Links the sheet to a part or an address, and returns the link's id.
    pub(crate) fn relate(
        &mut self,
        package: &mut Package,
        kind: &str,
        target: &str,
    ) -> Result<String> {
        self.root.declare("r", namespaces::RELATIONSHIPS);
        let source = self.part.as_deref().unwrap_or_default();
        if kind == "hyperlink" {
            package.relate_external(source, kind, target)
        } else {
            package.relate(source, kind, target)
        }
    }
}
