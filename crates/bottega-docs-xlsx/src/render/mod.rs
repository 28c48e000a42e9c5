//! A preview of a workbook: each sheet as it looks on a screen, or on paper.

mod cells;
mod drawings;
mod layout;
mod paper;
mod rules;
mod table_styles;

use bottega_docs_core::a1::column_name;
use bottega_docs_core::{Color, Output, Pagination, Result};
use bottega_docs_drawing::{Assets, Palette};
use bottega_docs_formula::{Area, Axis, Evaluator};
use bottega_docs_render::{Font, Frame, Path, Rect, Stroke, TextStyle};

use self::drawings::Drawing;
pub(crate) use self::drawings::anchor_cell;
use self::layout::Layout;
use self::rules::Rules;
use crate::import::Origin;
use crate::styles::{Colors, Looks};
use crate::workbook::Workbook;

/// The most of a sheet that one picture shows, in points. More could not be read once scaled down.
const SCREEN: (f32, f32) = (1500.0, 1500.0);
/// The least, so that a small sheet is not one cell.
const MIN_SCREEN: (f32, f32) = (300.0, 120.0);
/// The width of the rows' numbers and the height of the columns' letters.
const RULERS: (f32, f32) = (30.0, 15.0);
/// The size of a sheet that is one chart.
const CHART_SHEET: (f32, f32) = (720.0, 480.0);
const RULER: Color = Color(0x00F3_F4F6);
const RULER_TEXT: Color = Color(0x005F_6670);
const GRID_LINE: Color = Color(0x00DC_DFE3);

/// All that it takes to draw one sheet.
struct Scene<'a> {
    workbook: &'a Workbook,
    looks: &'a Looks,
    sheet: usize,
    layout: Layout,
    rules: Rules<'a>,
    merges: Vec<Area>,
    tables: Vec<table_styles::TableStyle>,
    drawings: Vec<Drawing>,
}

pub(crate) fn to_pdf(mut workbook: Workbook, pagination: Pagination) -> Result<Output> {
    let looks = Looks::new(&workbook.styles, Colors::new(&workbook.styles, workbook.theme()?));
    if workbook.origin != Origin::Package {
        workbook.fit_all_columns(&looks)?;
    }
    workbook.refresh_charts()?;
    let assets = Assets::new(&workbook.package);
    let palette = Palette::read(&workbook.package, &workbook.part)?;
    let evaluator = Evaluator::new(&workbook.book);
    let mut pages = Vec::new();
    let mut notes = workbook.notes.clone();
    for sheet in (0..workbook.sheets.len())
        .filter(|&sheet| pagination == Pagination::Screen || !workbook.is_hidden(sheet))
    {
        let layout = Layout::new(&workbook, &looks, sheet);
        let scene = Scene {
            drawings: drawings::read(&workbook, sheet, &layout, &assets, &palette)?,
            rules: Rules::new(&workbook, &looks, &evaluator, sheet),
            merges: workbook.sheets[sheet].merges().collect(),
            tables: table_styles::read(&workbook, &looks, sheet)?,
            workbook: &workbook,
            looks: &looks,
            sheet,
            layout,
        };
        match pagination {
            _ if !workbook.sheets[sheet].is_grid() => pages.push(scene.chart_sheet()),
            Pagination::Screen => pages.push(scene.screen(&mut notes)),
            Pagination::Print => scene.print(&evaluator, &mut pages)?,
        }
    }
    pages.extend(pages.is_empty().then(|| Frame::new(MIN_SCREEN.0, MIN_SCREEN.1)));
    let mut output = assets.write_pdf(&pages);
    output.notes.extend(notes);
    Ok(output)
}

impl Scene<'_> {
    /// The cells from A1 to the last that shows anything, or that a drawing covers.
    fn extent(&self) -> Option<Area> {
        let (grid, layout) = (self.workbook.grid(self.sheet), &self.layout);
        let used = grid.used(Area::ALL);
        // Formats far beyond the values are mostly there by accident.
        let near = used.map_or(Area::default(), |used| {
            Area::sized(
                Area::ALL.first,
                used.last.row as usize + 30,
                used.last.column as usize + 10,
            )
            .unwrap_or(Area::ALL)
        });
        let painted = grid.cells(near).filter(|(_, cell)| {
            self.looks.get(cell.style).fill.is_some_and(|fill| fill != Color::WHITE)
                || self.looks.get(cell.style).borders.bottom.is_some()
        });
        let covered = self
            .drawings
            .iter()
            .map(|drawing| layout.cell_at(drawing.bounds.right(), drawing.bounds.bottom()));
        let overflowing = grid
            .cells(near)
            .take(5000)
            .filter_map(|(position, cell)| self.overflow_end(position, cell));
        let corners =
            painted.map(|(position, _)| position).chain(covered).chain(overflowing).map(Area::from);
        let merges = self.merges.iter().copied().filter(|merged| near.contains(merged.last));
        used.into_iter()
            .chain(corners)
            .chain(merges)
            .reduce(Area::hull)
            .map(|area| area.hull(Area::default()))
    }

    /// An area's cells and the drawings over them, with its corner at the origin.
    fn paint(&self, area: Area, has_gridlines: bool) -> Frame {
        let bounds = self.layout.rect(area);
        let mut content = self.cells(area, has_gridlines);
        let overlaps = |other: Rect| {
            other.x < bounds.right()
                && other.right() > bounds.x
                && other.y < bounds.bottom()
                && other.bottom() > bounds.y
        };
        for drawing in self.drawings.iter().filter(|drawing| overlaps(drawing.bounds)) {
            content.place(drawing.bounds.x, drawing.bounds.y, drawing.frame.clone());
        }
        let mut frame = Frame::new(bounds.width, bounds.height);
        frame.place(-bounds.x, -bounds.y, content);
        frame.clipped(Path::rect(Rect::new(-0.5, -0.5, bounds.width + 1.0, bounds.height + 1.0)))
    }

    fn chart_sheet(&self) -> Frame {
        let mut page = Frame::new(CHART_SHEET.0, CHART_SHEET.1);
        self.drawings.iter().for_each(|drawing| page.place(0.0, 0.0, drawing.frame.clone()));
        page
    }

    fn screen(&self, notes: &mut Vec<String>) -> Frame {
        let (layout, extent) = (&self.layout, self.extent().unwrap_or_default());
        let wanted = layout.rect(extent);
        let last = layout.cell_at(
            (wanted.width + 1.0).clamp(MIN_SCREEN.0, SCREEN.0),
            (wanted.height + 1.0).clamp(MIN_SCREEN.1, SCREEN.1),
        );
        let area = Area { last, ..extent };
        if area.hull(extent) != area {
            let name = self.workbook.name(self.sheet);
            notes.push(format!(
                "`{name}` is drawn up to {last}, of {extent}; `convert` prints all of it"
            ));
        }
        let has_gridlines =
            self.workbook.sheets[self.sheet].view().and_then(|view| view.flag("showGridLines"))
                != Some(false);
        let mut cells = self.paint(area, has_gridlines);
        for header in self
            .tables
            .iter()
            .flat_map(table_styles::TableStyle::buttons)
            .map(|position| layout.rect(position.into()))
        {
            let (x, y) = (header.right() - 6.5, header.bottom() - 7.0);
            if header.width > 12.0 && header.height > 12.0 {
                cells.fill_rect(Rect::new(x - 5.0, y - 5.0, 10.0, 10.0), RULER);
                cells.fill(
                    Path::polyline([(x - 2.5, y - 1.5), (x + 2.5, y - 1.5), (x, y + 2.0)]),
                    RULER_TEXT,
                );
            }
        }
        let mut page = Frame::new(cells.width + RULERS.0, cells.height + RULERS.1);
        page.place(RULERS.0, RULERS.1, cells);
        let style = TextStyle::new(Font::default(), 9.0, RULER_TEXT);
        for axis in [Axis::Rows, Axis::Columns] {
            for index in layout.shown(area, axis) {
                let cell = layout.rect(area.first.with(axis, index).into());
                let (place, text) = match axis {
                    Axis::Rows => (
                        Rect::new(0.0, cell.y + RULERS.1, RULERS.0, cell.height),
                        (index + 1).to_string(),
                    ),
                    Axis::Columns => (
                        Rect::new(cell.x + RULERS.0, 0.0, cell.width, RULERS.1),
                        column_name(index),
                    ),
                };
                let label = style.label(&text);
                page.fill_rect(place, RULER);
                page.stroke(Path::rect(place), Stroke::new(GRID_LINE, 0.75));
                if label.width <= place.width && label.height <= place.height + 2.0 {
                    page.place(
                        place.center().0 - label.width / 2.0,
                        place.center().1 - label.height / 2.0,
                        label,
                    );
                }
            }
        }
        page
    }
}
