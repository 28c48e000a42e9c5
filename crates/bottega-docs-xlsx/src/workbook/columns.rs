//! The widths and formats of a sheet's columns, which the file lists in runs.

use std::ops::RangeInclusive;

use bottega_docs_core::Result;
use bottega_docs_formula::Axis;
use bottega_docs_office::xml::Element;

use super::Worksheet;

/// In widths of a digit, with the padding.
const DEFAULT_WIDTH: f32 = 9.140_625;

fn span(run: &Element) -> Option<RangeInclusive<u32>> {
    let index = |name| {
        run.parsed::<u32>(name)?.checked_sub(1).map(|index| index.min(Axis::Columns.limit() - 1))
    };
    Some(index("min")?..=index("max")?)
}

impl Worksheet {
    pub(crate) fn column_runs(&self) -> impl Iterator<Item = (RangeInclusive<u32>, &Element)> {
        self.root.all("cols").flat_map(Element::elements).filter_map(|run| Some((span(run)?, run)))
    }

    pub(crate) fn column(&self, column: u32) -> Option<&Element> {
        self.column_runs().find(|(span, _)| span.contains(&column)).map(|(_, run)| run)
    }

    pub(crate) fn default_width(&self) -> f32 {
        let format = self.root.child("sheetFormatPr");
        let from_base = || Some(format?.parsed::<f32>("baseColWidth")? + DEFAULT_WIDTH - 8.0);
        format
            .and_then(|format| format.parsed("defaultColWidth"))
            .or_else(from_base)
            .unwrap_or(DEFAULT_WIDTH)
    }

    pub(crate) fn width(&self, column: u32) -> f32 {
        self.column(column)
            .and_then(|run| run.parsed("width"))
            .unwrap_or_else(|| self.default_width())
    }

    pub(crate) fn set_width(&mut self, columns: RangeInclusive<u32>, width: f32) -> Result<()> {
        self.change_columns(columns, |run| {
            run.set("width", width);
            run.set("customWidth", 1);
            Ok(())
        })
    }

    /// Changes some columns, cutting the runs that reach beyond them.
    pub(crate) fn change_columns(
        &mut self,
        columns: RangeInclusive<u32>,
        mut change: impl FnMut(&mut Element) -> Result<()>,
    ) -> Result<()> {
        let old: Vec<_> = self.column_runs().collect();
        let mut edges = vec![*columns.start(), columns.end() + 1];
        edges.extend(old.iter().flat_map(|(span, _)| [*span.start(), span.end() + 1]));
        edges.sort_unstable();
        edges.dedup();
        // A run without a width would have none at all.
        let plain =
            Element::new("col").with("min", 0).with("max", 0).with("width", self.default_width());
        let mut list = Element::new("cols");
        for pair in edges.windows(2) {
            let own = old.iter().find(|(span, _)| span.contains(&pair[0]));
            let is_changed = columns.contains(&pair[0]);
            let Some(mut run) = own.map(|&(_, run)| run).or(is_changed.then_some(&plain)).cloned()
            else {
                continue;
            };
            if is_changed {
                change(&mut run)?;
            }
            list.push(run.with("min", pair[0] + 1).with("max", pair[1]));
        }
        self.root.replace_ordered(list, super::SHEET_ORDER);
        Ok(())
    }
}
