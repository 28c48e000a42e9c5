//! The copies of cells' values that charts keep, and that programs other than Excel draw.

use bottega_docs_core::Result;
use bottega_docs_formula::{Axis, Evaluator, Position, Range, Value};
use bottega_docs_office::xml::Element;

use super::Workbook;

const CACHE_ORDER: &[&str] = &["c:formatCode", "c:ptCount", "c:pt", "c:extLst"];

impl Workbook {
    pub(crate) fn charts_of(&self, sheet: usize) -> Result<Vec<String>> {
        let mut charts = Vec::new();
        for drawing in self.parts_of(sheet, "drawing")? {
            charts.extend(self.package.all_related(&drawing, "chart")?);
            charts.extend(self.package.all_related(&drawing, "chartEx")?);
        }
        Ok(charts)
    }

    /// Copies the values anew from the sheets whose cells have changed, and where there are none.
    pub(crate) fn refresh_charts(&mut self) -> Result<()> {
        self.refresh_charts_from(
            &self.sheets.iter().map(|sheet| sheet.has_new_cells).collect::<Vec<_>>(),
        )
    }

    /// The same, given for each sheet whether its values have changed.
    pub(crate) fn refresh_charts_from(&mut self, has_changed: &[bool]) -> Result<()> {
        for sheet in 0..self.sheets.len() {
            for part in self.charts_of(sheet)? {
                let mut root = super::Tracked::new(self.package.read_xml(&part)?);
                root.visit_mut(&mut |element| {
                    if matches!(&*element.name, "c:numRef" | "c:strRef") {
                        self.refresh_reference(element, sheet, has_changed);
                    }
                });
                if root.has_changed() {
                    self.package.write_xml(&part, &root);
                }
            }
        }
        Ok(())
    }

    fn refresh_reference(
        &self,
        reference: &mut Element,
        sheet: usize,
        has_changed: &[bool],
    ) -> Option<()> {
        let is_numeric = reference.name == "c:numRef";
        let name = if is_numeric { "c:numCache" } else { "c:strCache" };
        let ranges = Evaluator::new(&self.book).ranges(&reference.child("c:f")?.text(), sheet)?;
        let is_stale = ranges.iter().any(|range| has_changed[range.sheet]);
        if !is_stale && reference.child(name).is_some() {
            return None;
        }
        let cells: Vec<(usize, Position)> =
            ranges.iter().flat_map(|&range| self.points(range)).collect();
        let text = |&(sheet, position): &(usize, Position)| {
            let cell = self.grid(sheet).cell(position)?;
            match &cell.value {
                Value::Empty => None,
                Value::Number(number) if is_numeric => Some(number.to_string()),
                _ if is_numeric => None,
                value => Some(self.styles.display(value, cell.style, self.book.epoch)),
            }
        };
        let points: Vec<(usize, String)> = cells
            .iter()
            .enumerate()
            .filter_map(|(index, cell)| Some((index, text(cell)?)))
            .collect();
        let cache = reference.ensure(name, &["c:f", name, "c:extLst"]);
        let is_same = |(old, (index, new)): (&Element, &(usize, String))| {
            let text = old.child("c:v").map(Element::text).unwrap_or_default();
            old.parsed("idx") == Some(*index)
                && (text == *new || text.parse::<f64>().is_ok_and(|old| new.parse() == Ok(old)))
        };
        let has_same_count =
            cache.child("c:ptCount").and_then(|count| count.parsed("val")) == Some(cells.len());
        if has_same_count
            && cache.all("c:pt").count() == points.len()
            && cache.all("c:pt").zip(&points).all(is_same)
        {
            return None;
        }
        if is_numeric && cache.child("c:formatCode").is_none() {
            let style = cells
                .first()
                .and_then(|&(sheet, position)| self.grid(sheet).cell(position))
                .map_or(0, |cell| cell.style);
            cache.insert_ordered(
                Element::new("c:formatCode").with_text(self.styles.format_code(style)),
                CACHE_ORDER,
            );
        }
        cache.replace_ordered(Element::new("c:ptCount").with("val", cells.len()), CACHE_ORDER);
        cache.remove("c:pt");
        let extensions = cache.child("c:extLst").cloned();
        cache.remove("c:extLst");
        for (index, text) in points {
            cache.push(
                Element::new("c:pt")
                    .with("idx", index)
                    .with_child(Element::new("c:v").with_text(text)),
            );
        }
        extensions.map(|extensions| cache.push(extensions))
    }

    /// The cells of a range, without the empty end of whole columns or rows.
    pub(crate) fn points(
        &self,
        Range { sheet, area }: Range,
    ) -> impl Iterator<Item = (usize, Position)> + use<> {
        let is_open =
            area.has_all(Axis::Rows) || area.has_all(Axis::Columns) || area.cell_count() > 1 << 20;
        let area = if is_open {
            self.grid(sheet).used(area).map(|used| used.hull(area.first.into()))
        } else {
            Some(area)
        };
        area.into_iter()
            .flat_map(bottega_docs_formula::Area::positions)
            .take(1 << 20)
            .map(move |position| (sheet, position))
    }
}
