//! An xlsx file in memory (ECMA-376 part 1, 18).
//!
//! Cells live in a [`Book`], where formulas can use them. All else stays XML, and a part is written
//! again only if it has changed. The book's names and tables are read from that XML.

mod addresses;
mod cells_in;
mod cells_out;
mod charts;
mod columns;
mod external;
mod formulas;
mod markup;
mod save;
mod strings;
mod worksheet;

use bottega_docs_core::{Epoch, Error, Result, Source, Theme, map_in_parallel};
use bottega_docs_formula::{Area, Book, Grid, Name, Range, Sheet, Table};
use bottega_docs_office::xml::{Element, namespaces};
use bottega_docs_office::{Package, theme};

pub(crate) use self::markup::{Tracked, areas, recount};
pub use self::save::saved_extension;
use self::strings::Strings;
pub(crate) use self::strings::{escape_text, rich_text, text_element, unescape_text};
pub(crate) use self::worksheet::{SHEET_ORDER, Worksheet};
use crate::import::{self, Origin};
use crate::styles::Styles;

const TYPE_PREFIX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";

pub(crate) const WORKBOOK_ORDER: &[&str] = &[
    "fileVersion",
    "fileSharing",
    "workbookPr",
    "workbookProtection",
    "bookViews",
    "sheets",
    "functionGroups",
    "externalReferences",
    "definedNames",
    "calcPr",
    "oleSize",
    "customWorkbookViews",
    "pivotCaches",
    "smartTagPr",
    "smartTagTypes",
    "webPublishing",
    "fileRecoveryPr",
    "webPublishObjects",
    "extLst",
];

pub(crate) struct Workbook {
    pub(crate) package: Package,
    pub(crate) part: String,
    pub(crate) root: Tracked,
    pub(crate) book: Book,
    /// One for each of the book's own sheets.
    pub(crate) sheets: Vec<Worksheet>,
    /// One for each of the book's tables.
    pub(crate) table_parts: Vec<String>,
    /// The highest id that a table has had.
    pub(crate) last_table_id: u64,
    pub(crate) styles: Styles,
    strings: Strings,
    pub(crate) origin: Origin,
    /// Whether formulas have come, gone or moved, which makes Excel's saved order of them wrong.
    pub(crate) has_moved_formulas: bool,
    /// What its reader should be told.
    pub(crate) notes: Vec<String>,
}

/// The content type of a kind of part, such as `worksheet`.
pub(crate) fn content_type(kind: &str) -> String {
    format!("{TYPE_PREFIX}.{kind}+xml")
}

pub(crate) fn new_root(name: &str) -> Element {
    Element::new(name).with("xmlns", namespaces::SPREADSHEET)
}

impl Workbook {
    /// Opens any kind of spreadsheet, and calculates it if it was saved without results.
    pub(crate) fn open_to_read(source: &Source) -> Result<Self> {
        let mut workbook = import::open(source)?;
        workbook.ensure_results()?;
        Ok(workbook)
    }

    /// Opens an xlsx file, which is the only kind that can be saved again without loss.
    pub(crate) fn open_to_change(source: &Source) -> Result<Self> {
        Self::from_package(import::package(source)?)
    }

    pub(crate) fn from_package(package: Package) -> Result<Self> {
        let part = package.main_part()?;
        let root = package.read_xml(&part)?;
        if root.name != "workbook" {
            return Err(Error::input("the file is an Office file, but not a workbook"));
        }
        let is_1904 = root.child("workbookPr").and_then(|settings| settings.flag("date1904"));
        let epoch = if is_1904 == Some(true) { Epoch::Year1904 } else { Epoch::Year1900 };
        let strings = Strings::read(&package, &part)?;
        let links = package.links(&part)?;
        let entries: Vec<&Element> =
            root.child("sheets").into_iter().flat_map(|list| list.all("sheet")).collect();
        let read_sheet = |(): &mut (), entry: &&Element| {
            let name = unescape_text(entry.get("name").unwrap_or_default()).into_owned();
            let part = entry.get("r:id").and_then(|id| links.part(id));
            Worksheet::read(&package, part, &strings, epoch)
                .map(|(sheet, grid)| (sheet, Sheet { name, grid }))
        };
        let (sheets, contents) =
            map_in_parallel(&entries, || (), read_sheet).into_iter().collect::<Result<_>>()?;
        let mut workbook = Self {
            styles: Styles::read(&package, &part)?,
            book: Book { sheets: contents, epoch, ..Book::default() },
            root: Tracked::new(root),
            table_parts: Vec::new(),
            last_table_id: 0,
            origin: Origin::Package,
            has_moved_formulas: false,
            notes: Vec::new(),
            package,
            part,
            sheets,
            strings,
        };
        workbook.index()?;
        Ok(workbook)
    }

    /// A workbook without sheets.
    pub(crate) fn blank(theme: &Theme) -> Result<Self> {
        let (mut package, part) = (Package::default(), "xl/workbook.xml");
        let views = Element::new("bookViews").with_child(Element::new("workbookView"));
        let root = new_root("workbook").with("xmlns:r", namespaces::RELATIONSHIPS);
        package.add_xml(
            part,
            &content_type("sheet.main"),
            &root.with_children([views, Element::new("sheets")]),
        )?;
        package.relate("", "officeDocument", part)?;
        theme::add(&mut package, part, "xl/theme/theme1.xml", theme)?;
        let mut workbook = Self::from_package(package)?;
        workbook.styles = Styles::new(&theme.body_font)?;
        Ok(workbook)
    }

    /// Reads the names and the tables again, after their XML has changed.
    pub(crate) fn index(&mut self) -> Result<()> {
        self.index_names();
        (self.book.tables, self.table_parts) = (Vec::new(), Vec::new());
        for sheet in 0..self.sheets.len() {
            if self.sheets[sheet].root.child("tableParts").is_none() {
                continue;
            }
            for part in self.parts_of(sheet, "table")? {
                self.index_table(&self.package.read_xml(&part)?, sheet, part);
            }
        }
        Ok(())
    }

    pub(crate) fn index_table(&mut self, root: &Element, sheet: usize, part: String) {
        let id = root.parsed::<u32>("id").map_or(0, u64::from);
        self.last_table_id = self.last_table_id.max(id);
        if let Some(table) = read_table(root, sheet) {
            self.book.tables.push(table);
            self.table_parts.push(part);
        }
    }

    pub(crate) fn index_names(&mut self) {
        let name = |entry: &Element| Name {
            name: entry.get("name").unwrap_or_default().into(),
            sheet: entry.parsed("localSheetId"),
            formula: entry.text(),
        };
        self.book.names = self
            .root
            .child("definedNames")
            .into_iter()
            .flat_map(Element::elements)
            .map(name)
            .collect();
    }

    /// The parts of a kind, such as `drawing`, that a sheet links to.
    pub(crate) fn parts_of(&self, sheet: usize, kind: &str) -> Result<Vec<String>> {
        self.sheets[sheet]
            .part
            .as_ref()
            .map_or(Ok(Vec::new()), |part| self.package.all_related(part, kind))
    }

    pub(crate) fn theme(&self) -> Result<Theme> {
        theme::read(&self.package, &self.part)
    }

    pub(crate) fn name(&self, sheet: usize) -> &str {
        &self.book.sheets[sheet].name
    }

    /// A sheet's entry in the workbook part.
    pub(crate) fn entry(&self, sheet: usize) -> Option<&Element> {
        self.root.child("sheets")?.all("sheet").nth(sheet)
    }

    pub(crate) fn is_hidden(&self, sheet: usize) -> bool {
        self.entry(sheet)
            .and_then(|entry| entry.get("state"))
            .is_some_and(|state| state != "visible")
    }

    pub(crate) fn grid(&self, sheet: usize) -> &Grid {
        &self.book.sheets[sheet].grid
    }

    /// The cells of a sheet, which will then be written anew.
    pub(crate) fn grid_mut(&mut self, sheet: usize) -> &mut Grid {
        self.sheets[sheet].has_new_cells = true;
        &mut self.book.sheets[sheet].grid
    }

    /// The tables that share a cell with a range, and their indices.
    pub(crate) fn tables_in(&self, range: Range) -> impl Iterator<Item = (usize, &Table)> {
        self.book.tables.iter().enumerate().filter(move |(_, table)| {
            table.range.sheet == range.sheet && table.range.area.intersection(range.area).is_some()
        })
    }
}

fn read_table(root: &Element, sheet: usize) -> Option<Table> {
    let name =
        |column: &Element| unescape_text(column.get("name").unwrap_or_default()).into_owned();
    Some(Table {
        name: root.get("displayName").or(root.get("name"))?.into(),
        range: Range { sheet, area: Area::parse(root.get("ref")?)? },
        has_header: root.get("headerRowCount") != Some("0"),
        has_totals: root.parsed("totalsRowCount").is_some_and(|count: u32| count > 0),
        columns: root.child("tableColumns")?.all("tableColumn").map(name).collect(),
    })
}
