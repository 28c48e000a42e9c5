//! A chart's axes, which come in pairs that cross each other.

use bottega_docs_core::chart::{Chart, ChartKind, Stack};

use super::parts::{
    faint_line, no_line, number_format, shape, text_fill, text_properties, title, value,
};
use crate::xml::Element;

/// The ids of the category axis and the value axis.
pub(super) fn ids(secondary: bool) -> [u32; 2] {
    if secondary { [1003, 1004] } else { [1001, 1002] }
}

pub(super) fn pair(chart: &Chart, secondary: bool, font_size: f32) -> [Element; 2] {
    [category_axis(chart, secondary, font_size), value_axis(chart, secondary, font_size)]
}

fn category_axis(chart: &Chart, secondary: bool, font_size: f32) -> Element {
    let [own, crossed] = ids(secondary);
    let (is_bar, is_scatter) = (chart.kind == ChartKind::Bar, chart.kind == ChartKind::Scatter);
    // Bars read from the top down, in the order of their table.
    let scaling = Element::new("c:scaling")
        .with_child(value("c:orientation", if is_bar { "maxMin" } else { "minMax" }));
    let heading = chart.category_title.as_ref().filter(|_| !secondary);
    let axis = Element::new(if is_scatter { "c:valAx" } else { "c:catAx" })
        .with_children([
            value("c:axId", own),
            scaling,
            value("c:delete", u8::from(secondary)),
            value("c:axPos", if is_bar { "l" } else { "b" }),
        ])
        .with_children(heading.map(|text| title(text, font_size, false)))
        .with_children(labels(None, faint_line(), "low", font_size))
        .with_children([value("c:crossAx", crossed), value("c:crosses", "autoZero")]);
    if is_scatter {
        return axis.with_child(value("c:crossBetween", "midCat"));
    }
    axis.with_children([
        value("c:auto", 0),
        value("c:lblAlgn", "ctr"),
        value("c:lblOffset", 100),
        value("c:noMultiLvlLbl", 0),
    ])
}

fn value_axis(chart: &Chart, secondary: bool, font_size: f32) -> Element {
    let [crossed, own] = ids(secondary);
    let is_bar = chart.kind == ChartKind::Bar;
    let bounds = [("c:max", chart.max), ("c:min", chart.min)].into_iter().filter(|_| !secondary);
    let scaling = Element::new("c:scaling")
        .with_child(value("c:orientation", "minMax"))
        .with_children(bounds.filter_map(|(name, bound)| Some(value(name, bound?))));
    let (position, format) = if secondary {
        (
            "r",
            chart
                .series
                .iter()
                .filter(|series| series.secondary)
                .find_map(|series| series.format.as_deref()),
        )
    } else {
        (
            if is_bar { "b" } else { "l" },
            if chart.stack == Stack::Percent { Some("0%") } else { chart.format.as_deref() },
        )
    };
    let spans_width = chart
        .series
        .iter()
        .all(|series| matches!(chart.kind_of(series), ChartKind::Area | ChartKind::Scatter));
    Element::new("c:valAx")
        .with_children([
            value("c:axId", own),
            scaling,
            value("c:delete", 0),
            value("c:axPos", position),
        ])
        .with_children(
            (!secondary)
                .then(|| Element::new("c:majorGridlines").with_child(shape([faint_line()]))),
        )
        .with_children(
            chart
                .value_title
                .as_ref()
                .filter(|_| !secondary)
                .map(|text| title(text, font_size, false)),
        )
        .with_children(labels(format, no_line(), "nextTo", font_size))
        .with_children([
            value("c:crossAx", crossed),
            value("c:crosses", if secondary || is_bar { "max" } else { "autoZero" }),
            value("c:crossBetween", if spans_width { "midCat" } else { "between" }),
        ])
}

fn labels(format: Option<&str>, line: Element, position: &str, font_size: f32) -> [Element; 6] {
    [
        number_format(format),
        value("c:majorTickMark", "none"),
        value("c:minorTickMark", "none"),
        value("c:tickLblPos", position),
        shape([line]),
        text_properties(font_size, false, text_fill()),
    ]
}
