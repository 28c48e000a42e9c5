//! From any chart part to the nearest description, for listing its data and for drawing it.

use bottega_docs_core::Theme;
use bottega_docs_core::chart::{Chart, ChartKind, Legend, Series, Stack};
use bottega_docs_core::input::Text;

use crate::drawing;
use crate::xml::Element;

/// A cache that claims more missing points is not believed.
const MAX_GAPS: usize = 10_000;

/// Reads a `c:chartSpace` from its cached values. A type that [`Chart`] lacks becomes the closest
/// that it has: a 3-D chart its flat form, a bubble chart a scatter chart, a radar chart lines.
pub fn read(space: &Element, theme: &Theme) -> Chart {
    let mut chart = Chart::default();
    let Some((body, plot)) =
        space.child("c:chart").and_then(|body| Some((body, body.child("c:plotArea")?)))
    else {
        return chart;
    };
    let groups: Vec<&Element> =
        plot.elements().filter(|group| group.child("c:ser").is_some()).collect();
    let Some(&first) = groups.first() else { return chart };
    chart.kind = kind(first);
    chart.stack = match value(first, "c:grouping") {
        Some("stacked") => Stack::Stacked,
        Some("percentStacked") => Stack::Percent,
        _ => Stack::None,
    };
    for &group in &groups {
        let secondary = axis_id(group, 1) != axis_id(first, 1);
        chart.series.extend(
            group
                .all("c:ser")
                .map(|element| Series { secondary, ..series(element, kind(group), theme) }),
        );
    }
    let categories =
        first.all("c:ser").find_map(|series| series.child("c:cat").or(series.child("c:xVal")));
    let labels = categories.map(points).unwrap_or_default();
    let count =
        chart.series.iter().map(|series| series.values.len()).fold(labels.len(), usize::max);
    let label = |index: usize| {
        Text(
            labels
                .get(index)
                .map_or_else(|| (index + 1).to_string(), |label| label.clone().unwrap_or_default()),
        )
    };
    chart.categories = (0..count).map(label).collect();
    chart.category_format = categories.and_then(cached_format);
    chart.series.iter_mut().for_each(|series| series.values.resize(count, None));

    // An empty title stands for the name of a chart's only series.
    let automatic = || {
        (body.child("c:title").is_some() && chart.series.len() == 1)
            .then(|| chart.series[0].name.0.clone())
    };
    chart.title = title(body).or_else(automatic);
    let is_shown = |labels: &Element| {
        ["c:showVal", "c:showPercent"]
            .iter()
            .any(|name| matches!(value(labels, name), Some("1" | "true")))
    };
    chart.labels =
        Some(first.descendants().any(|element| element.name == "c:dLbls" && is_shown(element)));
    chart.legend = Some(body.child("c:legend").map_or(Legend::None, |legend| {
        match value(legend, "c:legendPos") {
            Some("t") => Legend::Top,
            Some("b") => Legend::Bottom,
            _ => Legend::Right,
        }
    }));
    read_axes(plot, first, &mut chart);
    chart
}

fn read_axes(plot: &Element, group: &Element, chart: &mut Chart) {
    let axis = |index| {
        plot.elements().find(|axis| {
            axis.name.ends_with("Ax") && value(axis, "c:axId") == axis_id(group, index)
        })
    };
    chart.category_title = axis(0).and_then(title);
    let Some(values) = axis(1) else { return };
    chart.value_title = title(values);
    let bound = |name| values.path(&["c:scaling", name])?.parsed("val");
    (chart.min, chart.max) = (bound("c:min"), bound("c:max"));
    let own_format =
        values.child("c:numFmt").filter(|format| format.flag("sourceLinked") != Some(true));
    chart.format = own_format
        .and_then(|format| format.get("formatCode"))
        .map(String::from)
        .or_else(|| chart.series.first()?.format.clone());
}

fn series(element: &Element, kind: ChartKind, theme: &Theme) -> Series {
    let numbers = |data: Option<&Element>| -> Vec<Option<f64>> {
        let number = |point: Option<String>| {
            point?.trim().parse().ok().filter(|number: &f64| number.is_finite())
        };
        data.map(points).unwrap_or_default().into_iter().map(number).collect()
    };
    let values = element.child("c:val").or(element.child("c:yVal"));
    let outline = element.path(&["c:spPr", "a:ln"]);
    let painted = if matches!(kind, ChartKind::Line | ChartKind::Scatter) {
        [outline, element.path(&["c:marker", "c:spPr"])]
    } else {
        [element.child("c:spPr"), None]
    };
    let position = element.child("c:idx").and_then(|index| index.parsed::<u16>("val")).unwrap_or(0);
    let name = element.child("c:tx").and_then(|name| name.find("c:v")).map(Element::text);
    let color =
        painted.into_iter().flatten().find_map(|properties| drawing::fill(properties, theme));
    Series {
        name: Text(name.unwrap_or_else(|| format!("Series{}", u32::from(position) + 1))),
        values: numbers(values),
        color: Some(color.unwrap_or_else(|| theme.series_color(position.into()))),
        kind: Some(kind),
        secondary: false,
        format: values.and_then(cached_format),
        x_values: numbers(element.child("c:xVal")),
        is_joined: kind == ChartKind::Scatter
            && outline.is_none_or(|line| line.child("a:noFill").is_none()),
    }
}

fn kind(group: &Element) -> ChartKind {
    match group.local_name() {
        "barChart" | "bar3DChart" if value(group, "c:barDir") == Some("bar") => ChartKind::Bar,
        "barChart" | "bar3DChart" => ChartKind::Column,
        "areaChart" | "area3DChart" => ChartKind::Area,
        "pieChart" | "pie3DChart" | "ofPieChart" => ChartKind::Pie,
        "doughnutChart" => ChartKind::Doughnut,
        "scatterChart" | "bubbleChart" => ChartKind::Scatter,
        _ => ChartKind::Line,
    }
}

fn value<'a>(parent: &'a Element, name: &str) -> Option<&'a str> {
    parent.child(name)?.get("val")
}

fn axis_id(group: &Element, index: usize) -> Option<&str> {
    group.all("c:axId").nth(index)?.get("val")
}

fn title(parent: &Element) -> Option<String> {
    let text = parent.path(&["c:title", "c:tx"])?;
    Some(text.find("c:v").map_or_else(|| drawing::text(text), Element::text))
        .filter(|text| !text.is_empty())
}

fn cached_format(data: &Element) -> Option<String> {
    data.find("c:formatCode")
        .map(Element::text)
        .filter(|format| !format.is_empty() && format != "General")
}

/// The cached points by position; of categories with several levels, the innermost.
fn points(data: &Element) -> Vec<Option<String>> {
    let mut points = Vec::new();
    let all =
        data.find("c:lvl").unwrap_or(data).descendants().filter(|element| element.name == "c:pt");
    for (position, point) in all.enumerate() {
        if let Some(index) =
            point.parsed::<usize>("idx").filter(|&index| index <= position + MAX_GAPS)
        {
            points.resize(points.len().max(index + 1), None);
            points[index] = point.child("c:v").map(Element::text);
        }
    }
    points
}
