//! Dividing a sheet into pages, by its page set-up.

use bottega_docs_core::{Error, PageSize, Result};
use bottega_docs_formula::{Area, Axis, Evaluator};
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Frame, Rect, Sides, Transform};

use super::Scene;

const MAX_PAGES: usize = 5000;

impl Scene<'_> {
    pub(super) fn print(&self, evaluator: &Evaluator, pages: &mut Vec<Frame>) -> Result<()> {
        let Some(extent) = self.extent() else { return Ok(()) };
        let named = |name| {
            evaluator
                .ranges(name, self.sheet)
                .unwrap_or_default()
                .into_iter()
                .map(|range| range.area)
        };
        let mut areas: Vec<Area> =
            named("_xlnm.Print_Area").filter_map(|area| area.intersection(extent)).collect();
        areas.extend(areas.is_empty().then_some(extent));
        let titles = named("_xlnm.Print_Titles")
            .find(|area| area.has_all(Axis::Columns) && area.size().0 < 20);
        let markup = &self.workbook.sheets[self.sheet].root;
        let (blank, room) = empty_page(markup);
        let has_gridlines =
            markup.child("printOptions").and_then(|options| options.flag("gridLines"))
                == Some(true);
        for area in areas {
            let scale = scale(markup, self.layout.rect(area), room);
            let titles_height = titles.map_or(0.0, |titles| self.layout.rect(titles).height);
            for (left, right) in self.spans(area, Axis::Columns, room.width / scale) {
                for (top, bottom) in
                    self.spans(area, Axis::Rows, room.height / scale - titles_height)
                {
                    if pages.len() >= MAX_PAGES {
                        return Err(Error::input(format!(
                            "the workbook would take more than {MAX_PAGES} pages"
                        )));
                    }
                    let part = area.with_span(Axis::Columns, left, right).with_span(
                        Axis::Rows,
                        top,
                        bottom,
                    );
                    let repeated = titles
                        .filter(|titles| titles.last.row < top)
                        .map(|titles| titles.with_span(Axis::Columns, left, right));
                    let (mut page, mut y) = (blank.clone(), room.y);
                    for cells in repeated
                        .into_iter()
                        .chain([part])
                        .map(|area| self.paint(area, has_gridlines))
                    {
                        let height = cells.height * scale;
                        page.place_transformed(
                            Transform::scale(scale, scale).then(Transform::translate(room.x, y)),
                            cells,
                        );
                        y += height;
                    }
                    pages.push(page);
                }
            }
        }
        Ok(())
    }

    /// The runs of rows or columns that fit in a length, and end at the breaks that someone set.
    fn spans(&self, area: Area, axis: Axis, length: f32) -> Vec<(u32, u32)> {
        let list = self.workbook.sheets[self.sheet].root.child(if axis == Axis::Rows {
            "rowBreaks"
        } else {
            "colBreaks"
        });
        let breaks: Vec<u32> = list
            .into_iter()
            .flat_map(Element::elements)
            .filter_map(|entry| entry.parsed("id"))
            .collect();
        let (mut spans, mut first) = (Vec::new(), area.first.along(axis));
        while first <= area.last.along(axis) {
            let full = self.layout.index_at(axis, self.layout.edge(axis, first) + length + 0.5);
            let end = breaks.iter().copied().filter(|&next| next > first).fold(full, u32::min);
            let end = end.clamp(first + 1, area.last.along(axis) + 1);
            spans.push((first, end - 1));
            first = end;
        }
        spans
    }
}

/// An empty page, and the room inside its margins.
fn empty_page(sheet: &Element) -> (Frame, Rect) {
    let setup = |name| sheet.child("pageSetup")?.get(name);
    let size = match setup("paperSize") {
        Some("1") => PageSize::Letter,
        Some("5") => PageSize::Legal,
        Some("8") => PageSize::A3,
        Some("11") => PageSize::A5,
        _ => PageSize::A4,
    };
    let (width, height) = size.points(setup("orientation") == Some("landscape"));
    let margin = |name| {
        sheet
            .child("pageMargins")
            .and_then(|margins| margins.parsed::<f32>(name))
            .unwrap_or(0.7)
            .clamp(0.0, 2.5)
            * 72.0
    };
    let page = Frame::new(width, height);
    let room = page.bounds().inset(Sides {
        top: margin("top"),
        right: margin("right"),
        bottom: margin("bottom"),
        left: margin("left"),
    });
    (page, room)
}

fn scale(sheet: &Element, content: Rect, room: Rect) -> f32 {
    let setup = |name, default| {
        sheet
            .child("pageSetup")
            .and_then(|setup| setup.parsed::<u16>(name))
            .map_or(default, f32::from)
    };
    let fits =
        sheet.path(&["sheetPr", "pageSetUpPr"]).and_then(|settings| settings.flag("fitToPage"))
            == Some(true);
    // Zero pages means as many as it takes.
    let limits = [
        setup("fitToWidth", 1.0) * room.width / content.width,
        setup("fitToHeight", 1.0) * room.height / content.height,
    ];
    let scale = if fits {
        limits.into_iter().filter(|&limit| limit > 0.0).fold(1.0, f32::min)
    } else {
        setup("scale", 100.0) / 100.0
    };
    scale.clamp(0.1, 4.0)
}
