//! Giving an existing chart new data, and keeping its look.

use bottega_docs_core::chart::{Chart, ChartKind, Series, Stack};
use bottega_docs_core::input::Text;
use bottega_docs_core::{Error, Result, Theme};

use super::parts::{line, series_fill, shape, value};
use super::{attach_workbook, embedded_workbook, read, series_data};
use crate::Package;
use crate::xml::{Element, namespaces};

/// The children of every type of series.
#[rustfmt::skip]
const SERIES: &[&str] = &[
    "c:idx", "c:order", "c:tx", "c:spPr", "c:invertIfNegative", "c:pictureOptions", "c:marker",
    "c:explosion", "c:dPt", "c:dLbls", "c:trendline", "c:errBars", "c:cat", "c:val", "c:xVal",
    "c:yVal", "c:smooth", "c:shape", "c:extLst",
];
const SPACE: &[&str] = &["c:externalData", "c:printSettings", "c:userShapes", "c:extLst"];

/// Replaces the data of the chart in `part`, and its workbook, with series of names and values.
pub fn update(
    package: &mut Package,
    part: &str,
    categories: Vec<Text>,
    series: Vec<(Text, Vec<Option<f64>>)>,
) -> Result<()> {
    let mut space = package.read_xml(part)?;
    let old = read(&space, &Theme::default());
    let in_last_group = old.series.last().map_or(0, |last| {
        old.series
            .iter()
            .filter(|other| (other.kind, other.secondary) == (last.kind, last.secondary))
            .count()
    });
    if space.find("c:bubbleChart").is_some()
        || old.series.is_empty()
        || series.len() + in_last_group <= old.series.len() && !series.is_empty()
    {
        return Err(Error::input("this data does not fit the chart's types of series")
            .hint("replace the whole chart, with `chart`"));
    }
    let series = series.into_iter().enumerate().map(|(index, (name, values))| {
        let format =
            old.series.get(index).or(old.series.last()).and_then(|series| series.format.clone());
        Series { name, values, format, ..Series::default() }
    });
    let kind = if old.kind == ChartKind::Scatter { old.kind } else { ChartKind::Column };
    let chart = Chart { kind, categories, series: series.collect(), ..Chart::default() };
    chart.validate()?;
    let (workbook, cells) = embedded_workbook(&chart)?;

    let numbers =
        space.descendants().filter(|element| element.name == "c:ser").flat_map(Element::elements);
    let mut number =
        numbers.filter_map(|child| child.parsed::<u16>("val")).max().map_or(0, usize::from);
    let mut index = 0;
    space.visit_mut(&mut |group| {
        let Some(last) = group.all("c:ser").next_back().cloned() else { return };
        if index + group.all("c:ser").count() == old.series.len() {
            let end = group
                .children
                .iter()
                .rposition(|node| node.as_element().is_some_and(|child| child.name == "c:ser"));
            let end = end.map_or(0, |end| end + 1);
            let is_line = matches!(group.local_name(), "lineChart" | "scatterChart" | "radarChart");
            let added = (old.series.len()..chart.series.len()).map(|_| {
                number += 1;
                recolored(last.clone(), number, is_line).into()
            });
            group.children.splice(end..end, added.collect::<Vec<_>>());
        }
        group.retain(|series| {
            if series.name != "c:ser" {
                return true;
            }
            index += 1;
            if index <= chart.series.len() {
                let is_gone = |point: &Element| {
                    point.child("c:idx").and_then(|index| index.parsed::<usize>("val"))
                        >= Some(chart.categories.len())
                };
                series.retain(|child| child.name != "c:extLst" && !is_gone(child));
                for data in series_data(&chart, &cells, index - 1) {
                    series.replace_ordered(data, SERIES);
                }
            }
            index <= chart.series.len()
        });
    });

    free_axis(&mut space, &old, &chart);
    let old_link = space
        .child("c:externalData")
        .and_then(|data| data.get("r:id"))
        .map(|id| (part.to_owned(), id.to_owned()));
    let root = part.split('/').next().unwrap_or_default();
    space.declare("r", namespaces::RELATIONSHIPS);
    space.replace_ordered(attach_workbook(package, part, root, workbook)?, SPACE);
    package.write_xml(part, &space);
    package.unrelate_all(old_link.as_slice())
}

/// Removes a fixed end of the value axis that would cut the new data off.
fn free_axis(space: &mut Element, old: &Chart, new: &Chart) {
    let is_primary = |index: usize| {
        old.series.get(index).or(old.series.last()).is_some_and(|series| !series.secondary)
    };
    let (mut least, mut most) = (f64::MAX, f64::MIN);
    for point in 0..new.categories.len() {
        let mut height = 0.0;
        for (_, series) in new.series.iter().enumerate().filter(|&(index, _)| is_primary(index)) {
            let Some(value) = series.values[point] else { continue };
            height = if old.stack == Stack::Stacked { height + value } else { value };
            (least, most) = (least.min(height), most.max(height));
        }
    }
    let cutting = [
        ("c:min", old.min.filter(|&min| least < min)),
        ("c:max", old.max.filter(|&max| most > max)),
    ];
    let cuts = |end: &Element| {
        cutting
            .iter()
            .any(|&(name, bound)| end.name == name && bound.is_some() && end.parsed("val") == bound)
    };
    space.visit_mut(&mut |scaling| scaling.retain(|end| old.stack == Stack::Percent || !cuts(end)));
}

/// A copy of a series, under a new number and in that number's colour.
fn recolored(mut series: Element, number: usize, is_line: bool) -> Element {
    let fill = series_fill(number, None);
    let is_joined = series.path(&["c:spPr", "a:ln", "a:noFill"]).is_none();
    series.retain(|child| !matches!(child.name.as_str(), "c:dPt" | "c:trendline" | "c:errBars"));
    if let Some(marker) = series.child_mut("c:marker") {
        marker.replace_ordered(shape([fill.clone()]), &["c:spPr", "c:extLst"]);
    }
    let look = if is_line { is_joined.then(|| line(28_575, fill)) } else { Some(fill) };
    for child in [value("c:idx", number), value("c:order", number)]
        .into_iter()
        .chain(look.map(|look| shape([look])))
    {
        series.replace_ordered(child, SERIES);
    }
    series
}
