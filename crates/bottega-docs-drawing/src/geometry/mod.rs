//! The outline of a shape.

mod custom;
mod presets;

use bottega_docs_office::xml::Element;
use bottega_docs_render::{Path, Rect};

pub(crate) struct Outline {
    pub(crate) path: Path,
    pub(crate) is_filled: bool,
    pub(crate) is_stroked: bool,
}

/// The outlines of an `a:prstGeom` or an `a:custGeom` in a box at the origin.
pub(crate) fn outlines(geometry: Option<&Element>, area: Rect) -> Vec<Outline> {
    match geometry {
        Some(geometry) if geometry.name == "a:custGeom" => custom::outlines(geometry, area),
        Some(geometry) => vec![presets::outline(geometry, area)],
        None => vec![Outline { path: Path::rect(area), is_filled: true, is_stroked: true }],
    }
}

/// The share of a shape's width and height that its text may use.
pub(crate) fn text_share(geometry: Option<&Element>) -> f32 {
    match geometry.and_then(|geometry| geometry.get("prst")) {
        Some("ellipse" | "wedgeEllipseCallout" | "cloud" | "cloudCallout") => 0.71,
        Some("diamond" | "flowChartDecision") => 0.5,
        _ => 1.0,
    }
}
