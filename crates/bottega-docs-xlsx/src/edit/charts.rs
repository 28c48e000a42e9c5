//! Adding a chart of some cells.

use bottega_docs_core::chart::{Chart, Series, Stack};
use bottega_docs_core::input::Text;
use bottega_docs_core::{Error, Result};
use bottega_docs_formula::{Area, Axis, Range};
use bottega_docs_office::chart::{self, ChartCells};
use bottega_docs_office::drawing::placement;
use bottega_docs_office::xml::Element;

use super::Editor;
use super::language::{NewChart, NewSeries};

/// In points: about 16 by 9 centimetres.
const DEFAULT_SIZE: (f32, f32) = (450.0, 255.0);
const FONT_SIZE: f32 = 10.0;

impl Editor<'_> {
    pub(super) fn add_chart(&mut self, new: NewChart) -> Result<()> {
        let place = self.locate(&new.at)?;
        let mut chart = new.without_data();
        let (categories, series) = match (&new.data, &new.categories, new.series.is_empty()) {
            (Some(data), None, true) => {
                self.split_data(data, if new.series_in_rows { Axis::Rows } else { Axis::Columns })?
            }
            (None, Some(categories), false) => {
                let series =
                    new.series.into_iter().map(|series| Ok((self.line(&series.values)?, series)));
                (self.line(categories)?, series.collect::<Result<_>>()?)
            }
            _ => {
                return Err(Error::input(
                    "a chart needs `data`, or else `categories` and `series`",
                ));
            }
        };
        let address = |range: Range| self.workbook.book.address(range.sheet, range.area.absolute());
        let mut cells = ChartCells { categories: address(categories), series: Vec::new() };
        // The values are copied in once they are calculated. Until then only their number counts.
        chart.categories = vec![Text("0".into()); categories.area.cell_count()];
        for (range, series) in series {
            let header = header_of(range).filter(|_| series.name.is_none());
            let name = series.name.unwrap_or_else(|| {
                Text(header.map_or("Series".into(), |header| {
                    self.workbook.text_at(header.sheet, header.area.first)
                }))
            });
            self.check_numbers(range, &name.0)?;
            cells.series.push((header.map(address).unwrap_or_default(), address(range)));
            let NewSeries { color, kind, secondary, format, .. } = series;
            // Only Excel takes an axis' format from the cells by itself.
            let style = self.workbook.style_at(range.sheet, range.area.first);
            let own = (!self.workbook.styles.is_general(style) && chart.stack != Stack::Percent)
                .then(|| self.workbook.styles.format_code(style).to_owned());
            let format = if secondary {
                format.or(own)
            } else {
                chart.format = chart.format.or(own);
                format
            };
            chart.series.push(Series {
                name,
                values: vec![None; range.area.cell_count()],
                color,
                kind,
                secondary,
                format,
                ..Series::default()
            });
        }
        chart.validate()?;
        let size = (
            new.width.map_or(DEFAULT_SIZE.0, |width| width.0),
            new.height.map_or(DEFAULT_SIZE.1, |height| height.0),
        );
        self.place_chart(place, size, &chart, &cells)
    }

    fn place_chart(
        &mut self,
        place: Range,
        size: (f32, f32),
        chart: &Chart,
        cells: &ChartCells,
    ) -> Result<()> {
        let mut space = chart::write(chart, cells, FONT_SIZE);
        space.visit_mut(&mut |element| {
            // A name that no cell holds is stored as it is.
            if element.name == "c:tx"
                && element.find("c:f").is_some_and(|cell| cell.text().is_empty())
            {
                element.children =
                    element.find("c:v").cloned().into_iter().map(Into::into).collect();
            }
            element.retain(|cache| !matches!(&*cache.name, "c:numCache" | "c:strCache"));
        });
        let drawing = self.workbook.ensure_drawing(place.sheet)?;
        let package = &mut self.workbook.package;
        let part = package.unused_name("xl/charts/chart{}.xml");
        package.add_xml(&part, chart::CONTENT_TYPE, &space)?;
        let graphic = chart::graphic(&package.relate(&drawing, "chart", &part)?);
        self.add_drawing(drawing, place.area, size, chart.title.as_deref(), |identity| {
            let properties = Element::new("xdr:nvGraphicFramePr")
                .with_children([identity, Element::new("xdr:cNvGraphicFramePr")]);
            Element::new("xdr:graphicFrame").with("macro", "").with_children([
                properties,
                placement("xdr:xfrm", [0.0; 4]),
                graphic,
            ])
        });
        Ok(())
    }

    /// One row or column of cells.
    fn line(&self, address: &str) -> Result<Range> {
        let range = self.locate(address)?;
        match range.area.size() {
            _ if range.area.has_all(Axis::Rows) || range.area.has_all(Axis::Columns) => {
                Err(Error::input(format!("`{address}` has no end"))
                    .hint("give just the cells with values, such as B2:B13"))
            }
            (1, _) | (_, 1) => Ok(range),
            _ => Err(Error::input(format!("`{address}` is not one row or one column"))),
        }
    }

    /// The categories and the series of a block with a header. `axis` is what each series is.
    fn split_data(&self, address: &str, axis: Axis) -> Result<(Range, Vec<(Range, NewSeries)>)> {
        let Range { sheet, mut area } = self.locate(address)?;
        if area.has_all(Axis::Rows) || area.has_all(Axis::Columns) {
            area = self.workbook.grid(sheet).used(area).unwrap_or_default();
        }
        if let Some(index) = self.workbook.book.table_index(address) {
            area.last.row -= u32::from(self.workbook.book.tables[index].has_totals);
        }
        if area.size().0 < 2 || area.size().1 < 2 {
            return Err(Error::input(format!(
                "`{address}` needs a header and a column of categories beside its values"
            )));
        }
        let body = area.with_span(
            axis.other(),
            area.first.along(axis.other()) + 1,
            area.last.along(axis.other()),
        );
        let line = |index| Range { sheet, area: body.with_span(axis, index, index) };
        Ok((
            line(area.first.along(axis)),
            area.span(axis).skip(1).map(|index| (line(index), NewSeries::default())).collect(),
        ))
    }

    fn check_numbers(&self, Range { sheet, area }: Range, name: &str) -> Result<()> {
        let cells = || self.workbook.grid(sheet).cells(area).map(|(_, cell)| cell);
        if cells().any(|cell| cell.value.as_text().is_some())
            && cells().all(|cell| cell.formula.is_none() && cell.value.as_number().is_none())
        {
            return Err(Error::input(format!(
                "the series `{name}` in {area} holds text, not numbers"
            ))
            .hint("pick the columns with `categories` and `series`"));
        }
        Ok(())
    }
}

/// The cell above a column of values, or to the left of a row.
fn header_of(Range { sheet, area }: Range) -> Option<Range> {
    let axis = if area.size().1 == 1 { Axis::Rows } else { Axis::Columns };
    Some(Range {
        sheet,
        area: Area::from(area.first.with(axis, area.first.along(axis).checked_sub(1)?)),
    })
}
