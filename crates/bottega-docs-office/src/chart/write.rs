//! From a chart's description to its part.

use bottega_docs_core::chart::{Chart, ChartKind, Legend, MAX_MARKED_POINTS, SeriesGroup, Stack};

use super::parts::{
    background_fill, line, no_line, number_format, series_fill, shape, text_fill, text_properties,
    title, value,
};
use super::{ChartCells, axes};
use crate::xml::{Element, namespaces};

/// The `c:chartSpace` for a valid chart whose data is in `cells`.
pub fn write(chart: &Chart, cells: &ChartCells, font_size: f32) -> Element {
    let writer = Writer { chart, cells, font_size };
    let mut plot = Element::new("c:plotArea")
        .with_child(Element::new("c:layout"))
        .with_children(chart.groups().iter().map(|group| writer.group(group)));
    if !chart.kind.is_round() {
        plot = plot.with_children(axes::pair(chart, false, font_size));
    }
    if chart.series.iter().any(|series| series.secondary) {
        plot = plot.with_children(axes::pair(chart, true, font_size));
    }
    let body = Element::new("c:chart")
        .with_children(chart.title.as_ref().map(|text| title(text, font_size * 1.3, true)))
        .with_children([value("c:autoTitleDeleted", u8::from(chart.title.is_none())), plot])
        .with_children(writer.legend())
        .with_children([value("c:plotVisOnly", 1), value("c:dispBlanksAs", "gap")]);
    Element::new("c:chartSpace")
        .with("xmlns:c", namespaces::CHART)
        .with("xmlns:a", namespaces::DRAWING)
        .with("xmlns:r", namespaces::RELATIONSHIPS)
        .with_children([value("c:roundedCorners", 0), body, shape([background_fill(), no_line()])])
}

/// The name, categories and values of a series: `c:tx`, then `c:cat` and `c:val`, or in a scatter
/// chart `c:xVal` and `c:yVal`. Swapping them into an existing `c:ser` keeps its formatting.
pub(super) fn series_data(chart: &Chart, cells: &ChartCells, index: usize) -> [Element; 3] {
    let (series, (name_cell, value_cells)) = (&chart.series[index], &cells.series[index]);
    let is_scatter = chart.kind == ChartKind::Scatter;
    let format = series.format.as_deref().or(chart.format.as_deref()).unwrap_or("General");
    let categories = chart.categories.iter().map(|label| Some(label.0.clone())).collect();
    let values =
        series.values.iter().map(|number| number.map(|number| number.to_string())).collect();
    [
        reference("c:tx", name_cell, None, vec![Some(series.name.0.clone())]),
        reference(
            if is_scatter { "c:xVal" } else { "c:cat" },
            &cells.categories,
            is_scatter.then_some("General"),
            categories,
        ),
        reference(if is_scatter { "c:yVal" } else { "c:val" }, value_cells, Some(format), values),
    ]
}

/// A formula with its cached points, which are numbers if they have a `format`.
fn reference(
    name: &str,
    formula: &str,
    format: Option<&str>,
    points: Vec<Option<String>>,
) -> Element {
    let (reference, cache) =
        if format.is_some() { ("c:numRef", "c:numCache") } else { ("c:strRef", "c:strCache") };
    let point = |(index, text): (usize, Option<String>)| {
        Some(
            Element::new("c:pt")
                .with("idx", index)
                .with_child(Element::new("c:v").with_text(text?)),
        )
    };
    let cache = Element::new(cache)
        .with_children(format.map(|format| Element::new("c:formatCode").with_text(format)))
        .with_child(value("c:ptCount", points.len()))
        .with_children(points.into_iter().enumerate().filter_map(point));
    Element::new(name).with_child(
        Element::new(reference).with_children([Element::new("c:f").with_text(formula), cache]),
    )
}

struct Writer<'a> {
    chart: &'a Chart,
    cells: &'a ChartCells,
    font_size: f32,
}

impl Writer<'_> {
    fn group(&self, group: &SeriesGroup) -> Element {
        let grouping = |plain| {
            let name = match group.stack {
                Stack::None => plain,
                Stack::Stacked => "stacked",
                Stack::Percent => "percentStacked",
            };
            value("c:grouping", name)
        };
        let (name, before, after) = match group.kind {
            ChartKind::Column | ChartKind::Bar => (
                "c:barChart",
                vec![
                    value("c:barDir", if group.kind == ChartKind::Bar { "bar" } else { "col" }),
                    grouping("clustered"),
                ],
                vec![
                    value("c:gapWidth", 60),
                    value("c:overlap", if group.stack == Stack::None { -5 } else { 100 }),
                ],
            ),
            ChartKind::Line => {
                ("c:lineChart", vec![grouping("standard")], vec![value("c:marker", 1)])
            }
            ChartKind::Area => ("c:areaChart", vec![grouping("standard")], vec![]),
            ChartKind::Scatter => {
                ("c:scatterChart", vec![value("c:scatterStyle", "lineMarker")], vec![])
            }
            ChartKind::Pie => ("c:pieChart", vec![], vec![value("c:firstSliceAng", 0)]),
            ChartKind::Doughnut => (
                "c:doughnutChart",
                vec![],
                vec![value("c:firstSliceAng", 0), value("c:holeSize", 55)],
            ),
        };
        let axis_ids = axes::ids(group.secondary).into_iter().filter(|_| !group.kind.is_round());
        Element::new(name)
            .with_children(before)
            .with_child(value("c:varyColors", u8::from(group.kind.is_round())))
            .with_children(group.members.iter().map(|&index| self.series(group, index)))
            .with_children(after)
            .with_children(axis_ids.map(|id| value("c:axId", id)))
    }

    fn series(&self, group: &SeriesGroup, index: usize) -> Element {
        let fill = series_fill(index, self.chart.series[index].color);
        let points = self.chart.categories.len();
        let marker = |is_shown: bool| {
            let look = [value("c:size", 6), shape([fill.clone(), no_line()])]
                .into_iter()
                .filter(|_| is_shown);
            Element::new("c:marker")
                .with_child(value("c:symbol", if is_shown { "circle" } else { "none" }))
                .with_children(look)
        };
        let slice = |point| {
            Element::new("c:dPt").with_children([
                value("c:idx", point),
                value("c:bubble3D", 0),
                shape([series_fill(point, None), line(12_700, background_fill())]),
            ])
        };
        let look = match group.kind {
            ChartKind::Column | ChartKind::Bar => {
                vec![shape([fill]), value("c:invertIfNegative", 0)]
            }
            ChartKind::Area => vec![shape([fill])],
            ChartKind::Line => {
                vec![shape([line(28_575, fill.clone())]), marker(points <= MAX_MARKED_POINTS)]
            }
            ChartKind::Scatter => vec![shape([no_line()]), marker(true)],
            ChartKind::Pie | ChartKind::Doughnut => (0..points).map(slice).collect(),
        };
        let [name, categories, values] = series_data(self.chart, self.cells, index);
        Element::new("c:ser")
            .with_children([value("c:idx", index), value("c:order", index), name])
            .with_children(look)
            .with_children(self.chart.shows_labels().then(|| self.labels(group, index)))
            .with_children([categories, values])
            .with_children(
                matches!(group.kind, ChartKind::Line | ChartKind::Scatter)
                    .then(|| value("c:smooth", 0)),
            )
    }

    fn labels(&self, group: &SeriesGroup, index: usize) -> Element {
        // Office calls a file corrupt for a position that the chart's type does not offer.
        let position = match group.kind {
            ChartKind::Column | ChartKind::Bar if group.stack != Stack::None => Some("ctr"),
            ChartKind::Column | ChartKind::Bar | ChartKind::Pie => Some("outEnd"),
            ChartKind::Line | ChartKind::Scatter => Some("t"),
            ChartKind::Area | ChartKind::Doughnut => None,
        };
        let is_on_fill = position == Some("ctr") || group.kind == ChartKind::Doughnut;
        let is_share = group.kind.is_round();
        let format = if is_share {
            Some("0%")
        } else {
            self.chart.series[index].format.as_deref().or(self.chart.format.as_deref())
        };
        let shown = [
            ("c:showLegendKey", false),
            ("c:showVal", !is_share),
            ("c:showCatName", false),
            ("c:showSerName", false),
            ("c:showPercent", is_share),
            ("c:showBubbleSize", false),
        ];
        Element::new("c:dLbls")
            .with_children([
                number_format(format),
                shape([Element::new("a:noFill"), no_line()]),
                text_properties(
                    self.font_size,
                    is_on_fill,
                    if is_on_fill { background_fill() } else { text_fill() },
                ),
            ])
            .with_children(position.map(|position| value("c:dLblPos", position)))
            .with_children(shown.map(|(name, is_shown)| value(name, u8::from(is_shown))))
    }

    fn legend(&self) -> Option<Element> {
        let position = match self.chart.legend_position() {
            Legend::None => return None,
            Legend::Top => "t",
            Legend::Bottom => "b",
            Legend::Right => "r",
        };
        Some(Element::new("c:legend").with_children([
            value("c:legendPos", position),
            value("c:overlay", 0),
            text_properties(self.font_size, false, text_fill()),
        ]))
    }
}
