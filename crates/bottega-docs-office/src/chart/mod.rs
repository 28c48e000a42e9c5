//! Native, editable charts (ECMA-376 part 1, 21.2).
//!
//! A chart part refers to cells and caches their values. In a workbook those are its own cells;
//! a document or a deck embeds a small workbook for them.

mod axes;
mod parts;
mod read;
mod update;
mod workbook;
mod write;

use bottega_docs_core::Result;
use bottega_docs_core::chart::Chart;

pub use self::read::read;
pub use self::update::update;
use self::workbook::embedded_workbook;
use self::write::series_data;
pub use self::write::write;
use crate::Package;
use crate::xml::{Element, namespaces};

pub const CONTENT_TYPE: &str = "application/vnd.openxmlformats-officedocument.drawingml.chart+xml";
const WORKBOOK_CONTENT_TYPE: &str =
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

/// Where a chart's data is, as formulas such as `Sales!$A$2:$A$13`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChartCells {
    pub categories: String,
    /// For each series, the cell with its name and the range with its values.
    pub series: Vec<(String, String)>,
}

/// Adds a chart with its own workbook under `root`, which is `word` or `ppt`. Returns the id of a
/// relationship to it from `source`, for [`graphic`]. Labels are `font_size` points high.
pub fn add_embedded(
    package: &mut Package,
    source: &str,
    root: &str,
    chart: &Chart,
    font_size: f32,
) -> Result<String> {
    chart.validate()?;
    let (workbook, cells) = embedded_workbook(chart)?;
    let part = package.unused_name(&format!("{root}/charts/chart{{}}.xml"));
    let mut space = write(chart, &cells, font_size);
    // The page or the slide shows through, which may have a picture for its background.
    space.replace_ordered(parts::shape([Element::new("a:noFill"), parts::no_line()]), &[]);
    space.push(attach_workbook(package, &part, root, workbook)?);
    package.add_xml(&part, CONTENT_TYPE, &space)?;
    package.relate(source, "chart", &part)
}

/// Embeds the workbook of the chart in `part`, and returns the element that refers to it.
fn attach_workbook(
    package: &mut Package,
    part: &str,
    root: &str,
    workbook: Vec<u8>,
) -> Result<Element> {
    let name = package.unused_name(&format!("{root}/embeddings/Microsoft_Excel_Sheet{{}}.xlsx"));
    package.add(&name, WORKBOOK_CONTENT_TYPE, workbook)?;
    let data = Element::new("c:externalData").with("r:id", package.relate(part, "package", &name)?);
    Ok(data.with_child(parts::value("c:autoUpdate", 0)))
}

/// The `a:graphic` that shows a chart inside a frame or an inline drawing.
pub fn graphic(relationship_id: &str) -> Element {
    let chart = Element::new("c:chart")
        .with("xmlns:c", namespaces::CHART)
        .with("xmlns:r", namespaces::RELATIONSHIPS)
        .with("r:id", relationship_id);
    let data = Element::new("a:graphicData").with("uri", namespaces::CHART).with_child(chart);
    Element::new("a:graphic").with("xmlns:a", namespaces::DRAWING).with_child(data)
}
