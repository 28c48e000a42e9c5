//! Adding, setting up, moving and deleting sheets, and defining names.

use bottega_docs_core::{Error, Result};
use bottega_docs_formula::{Area, Book, Position, Sheet, is_same_name, rewrite};
use bottega_docs_office::xml::{self, Element, namespaces};

use super::Editor;
use super::language::SheetSettings;
use crate::styles::color_element;
use crate::workbook::{
    Tracked, WORKBOOK_ORDER, Workbook, Worksheet, content_type, escape_text, new_root,
};

const VIEW_ORDER: &[&str] = &["pane", "selection", "pivotSelection", "extLst"];
/// A new sheet prints one page wide.
const NEW_SHEET: [&str; 6] = [
    r#"<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>"#,
    r#"<sheetViews><sheetView workbookViewId="0"/></sheetViews>"#,
    r#"<sheetFormatPr defaultRowHeight="15"/>"#,
    "<sheetData/>",
    r#"<pageMargins left="0.6" right="0.6" top="0.7" bottom="0.7" header="0.3" footer="0.3"/>"#,
    r#"<pageSetup fitToHeight="0"/>"#,
];

/// `own` is the sheet that has the name, or is to get it.
pub(crate) fn check_sheet_name(book: &Book, name: &str, own: Option<usize>) -> Result<()> {
    let is_valid = (1..=31).contains(&name.encode_utf16().count())
        && !name.contains(|letter: char| letter.is_control() || "\\/?*[]:".contains(letter))
        && name.trim_matches('\'') == name;
    if !is_valid {
        return Err(Error::input(format!("`{name}` cannot name a sheet"))
            .hint("use 1 to 31 characters, without \\ / ? * [ ] :"));
    }
    if book.sheet_index(name).is_some_and(|other| Some(other) != own) {
        return Err(Error::input(format!("there is already a sheet `{name}`")));
    }
    Ok(())
}

impl Workbook {
    pub(crate) fn push_sheet(&mut self, name: &str) -> Result<usize> {
        let part = self.package.unused_name("xl/worksheets/sheet{}.xml");
        let root = new_root("worksheet")
            .with_children(NEW_SHEET.into_iter().map(xml::parse).collect::<Result<Vec<_>>>()?);
        self.package.add_xml(&part, &content_type("worksheet"), &root)?;
        let link = self.package.relate(&self.part, "worksheet", &part)?;
        self.root.declare("r", namespaces::RELATIONSHIPS);
        let list = self.root.ensure("sheets", WORKBOOK_ORDER);
        let id =
            list.elements().filter_map(|entry| entry.parsed::<u64>("sheetId")).max().unwrap_or(0)
                + 1;
        list.push(
            Element::new("sheet")
                .with("name", escape_text(name))
                .with("sheetId", id)
                .with("r:id", link),
        );
        self.sheets.push(Worksheet {
            part: Some(part),
            root: Tracked::new(root),
            ..Worksheet::default()
        });
        self.book.sheets.push(Sheet { name: name.into(), ..Sheet::default() });
        Ok(self.sheets.len() - 1)
    }

    fn set_in_entry(&mut self, sheet: usize, attribute: &str, value: &str) {
        if let Some(entry) = self.root.ensure("sheets", WORKBOOK_ORDER).elements_mut().nth(sheet) {
            entry.set(attribute, value);
        }
    }

    pub(crate) fn set_hidden(&mut self, sheet: usize, is_hidden: bool) {
        self.set_in_entry(sheet, "state", if is_hidden { "hidden" } else { "visible" });
    }

    /// Excel opens on the active sheet, and groups it with any other that is selected.
    pub(super) fn keep_a_sheet_visible(&mut self) -> Result<()> {
        let first = (0..self.sheets.len()).find(|&sheet| !self.is_hidden(sheet));
        let first = first.ok_or_else(|| Error::input("at least one sheet must stay visible"))?;
        let active =
            self.root.find("workbookView").and_then(|view| view.parsed("activeTab")).unwrap_or(0);
        if active < self.sheets.len() && !self.is_hidden(active) {
            return Ok(());
        }
        self.root
            .ensure("bookViews", WORKBOOK_ORDER)
            .ensure("workbookView", &[])
            .set("activeTab", first);
        for sheet in &mut self.sheets {
            sheet.root.visit_mut(&mut |view| view.unset("tabSelected"));
        }
        Ok(())
    }
}

impl Worksheet {
    fn view_mut(&mut self) -> &mut Element {
        let view = self.ensure("sheetViews").ensure("sheetView", &["sheetView", "extLst"]);
        view.set("workbookViewId", view.parsed("workbookViewId").unwrap_or(0));
        view
    }

    /// Freezes the rows above a cell and the columns to its left.
    pub(super) fn freeze(&mut self, corner: Position) {
        let view = self.view_mut();
        view.retain(|child| !matches!(&*child.name, "pane" | "selection"));
        let active = match (corner.row, corner.column) {
            (0, 0) => return,
            (_, 0) => "bottomLeft",
            (0, _) => "topRight",
            _ => "bottomRight",
        };
        let splits = [("xSplit", corner.column), ("ySplit", corner.row)]
            .into_iter()
            .filter(|&(_, count)| count > 0);
        let pane = splits.fold(Element::new("pane"), |pane, (name, count)| pane.with(name, count));
        view.insert_ordered(
            pane.with("topLeftCell", corner).with("activePane", active).with("state", "frozen"),
            VIEW_ORDER,
        );
    }

    pub(super) fn frozen_corner(&self) -> Option<Position> {
        let pane = self
            .view()?
            .child("pane")
            .filter(|pane| pane.get("state").is_some_and(|state| state.starts_with("frozen")))?;
        Some(Position::new(pane.parsed("ySplit").unwrap_or(0), pane.parsed("xSplit").unwrap_or(0)))
    }
}

impl Editor<'_> {
    pub(super) fn add_sheet(
        &mut self,
        name: &str,
        position: Option<usize>,
        gridlines: Option<bool>,
    ) -> Result<()> {
        check_sheet_name(&self.workbook.book, name, None)?;
        let sheet = self.workbook.push_sheet(name)?;
        self.set_gridlines(sheet, gridlines);
        position.map_or(Ok(()), |position| self.move_sheet(sheet, position))
    }

    fn set_gridlines(&mut self, sheet: usize, are_shown: Option<bool>) {
        if let Some(are_shown) = are_shown {
            self.workbook.sheets[sheet].view_mut().set("showGridLines", u8::from(are_shown));
        }
    }

    pub(super) fn set_sheet(&mut self, settings: &SheetSettings) -> Result<()> {
        let sheet = self.workbook.sheet_named(&settings.at)?;
        if settings.freeze.is_some() || settings.gridlines.is_some() || settings.landscape.is_some()
        {
            self.locate(&settings.at)?;
        }
        self.set_gridlines(sheet, settings.gridlines);
        let worksheet = &mut self.workbook.sheets[sheet];
        if let Some(cell) = &settings.freeze {
            let corner = cell.rsplit('!').next().and_then(Position::parse);
            worksheet.freeze(corner.ok_or_else(|| {
                Error::input(format!("`freeze` takes a cell such as B2, not `{cell}`"))
            })?);
        }
        if let Some(color) = settings.tab_color {
            worksheet.ensure("sheetPr").replace_ordered(
                color_element("tabColor", color),
                &["tabColor", "outlinePr", "pageSetUpPr"],
            );
        }
        if let Some(is_landscape) = settings.landscape {
            worksheet
                .ensure("pageSetup")
                .set("orientation", if is_landscape { "landscape" } else { "portrait" });
        }
        if let Some(is_hidden) = settings.hidden {
            self.workbook.set_hidden(sheet, is_hidden);
        }
        if let Some(name) = &settings.name {
            self.rename_sheet(sheet, &name.0)?;
        }
        settings.position.map_or(Ok(()), |position| self.move_sheet(sheet, position))
    }

    fn rename_sheet(&mut self, sheet: usize, new: &str) -> Result<()> {
        let workbook = &mut self.workbook;
        check_sheet_name(&workbook.book, new, Some(sheet))?;
        let old = std::mem::replace(&mut workbook.book.sheets[sheet].name, new.into());
        workbook.set_in_entry(sheet, "name", &escape_text(new));
        workbook.edit_pivot_sources(|source| {
            if source.get("sheet") == Some(&old) {
                source.set("sheet", new);
            }
        })?;
        workbook.rewrite_formulas(|formula, _| rewrite::rename_sheet(formula, &old, new))
    }

    fn move_sheet(&mut self, sheet: usize, position: usize) -> Result<()> {
        let mut order: Vec<usize> = (0..self.workbook.sheets.len()).collect();
        if !(1..=order.len()).contains(&position) {
            return Err(Error::input(format!("a sheet's `position` is from 1 to {}", order.len())));
        }
        order.remove(sheet);
        order.insert(position - 1, sheet);
        self.reorder(&order)
    }

    pub(super) fn delete_sheet(&mut self, name: &str) -> Result<()> {
        self.write_anchors()?;
        let workbook = &mut self.workbook;
        let sheet = workbook.sheet_named(name)?;
        let outline = |contents: &Sheet| Sheet { name: contents.name.clone(), ..Sheet::default() };
        let book = Book {
            sheets: workbook.book.sheets.iter().map(outline).collect(),
            tables: workbook.book.tables.clone(),
            ..Book::default()
        };
        // Slicers and the like hang on to a sheet's pivot tables from the workbook.
        if ["slicer", "timeline"]
            .iter()
            .any(|kind| workbook.parts_of(sheet, kind).is_ok_and(|parts| !parts.is_empty()))
        {
            return Err(Error::input(format!(
                "the sheet `{name}` has slicers, which cannot be deleted safely"
            ))
            .hint("hide it instead"));
        }
        workbook.rewrite_formulas(|formula, _| rewrite::delete_sheet(formula, &book, sheet))?;
        let link = workbook
            .entry(sheet)
            .and_then(|entry| entry.get("r:id"))
            .unwrap_or_default()
            .to_owned();
        workbook.package.unrelate(&workbook.part, &link)?;
        workbook.has_moved_formulas = true;
        let order: Vec<usize> =
            (0..workbook.sheets.len()).filter(|&other| other != sheet).collect();
        self.reorder(&order)
    }

    /// Keeps the sheets with these indices, in this order.
    fn reorder(&mut self, order: &[usize]) -> Result<()> {
        fn pick<T: Default>(items: &mut Vec<T>, order: &[usize]) {
            *items = order.iter().map(|&index| std::mem::take(&mut items[index])).collect();
        }
        let new_index = |old: usize| order.iter().position(|&kept| kept == old);
        let Workbook { sheets, book, root, .. } = &mut self.workbook;
        pick(sheets, order);
        pick(&mut book.sheets, order);
        let list = root.ensure("sheets", WORKBOOK_ORDER);
        let mut entries: Vec<Element> = list.all("sheet").cloned().collect();
        pick(&mut entries, order);
        list.children = entries.into_iter().map(Into::into).collect();
        if let Some(view) = root.find_mut(&|view| view.name == "workbookView") {
            view.set("activeTab", new_index(view.parsed("activeTab").unwrap_or(0)).unwrap_or(0));
            view.unset("firstSheet");
        }
        if let Some(names) = root.child_mut("definedNames") {
            names.retain(|name| {
                name.parsed("localSheetId").is_none_or(|old| {
                    new_index(old).map(|new| name.set("localSheetId", new)).is_some()
                })
            });
        }
        root.retain(|list| list.name != "definedNames" || list.elements().next().is_some());
        self.marks
            .retain_mut(|range| new_index(range.sheet).map(|new| range.sheet = new).is_some());
        self.workbook.index()
    }

    /// Refuses a name that a new table or range cannot have.
    pub(super) fn check_name(&self, name: &str) -> Result<()> {
        if !rewrite::is_name(name) {
            return Err(Error::input(format!("`{name}` cannot be a name"))
                .hint("use one word that does not look like a cell, such as Sales_Q1"));
        }
        match self.workbook.book.table_index(name) {
            Some(_) => Err(Error::input(format!("there is already a table `{name}`"))),
            None => Ok(()),
        }
    }

    pub(super) fn define_name(&mut self, name: &str, at: &str) -> Result<()> {
        self.check_name(name)?;
        let range = self.locate(at)?;
        let cells = self.workbook.book.address(range.sheet, Area::absolute(range.area));
        let names = self.workbook.root.ensure("definedNames", WORKBOOK_ORDER);
        let is_same = |old: &Element| old.get("name").is_some_and(|old| is_same_name(old, name));
        names.retain(|old| !is_same(old) || old.get("localSheetId").is_some());
        names.push(Element::new("definedName").with("name", name).with_text(cells));
        self.workbook.index_names();
        Ok(())
    }
}
