//! Fills and outlines.

use bottega_docs_core::Color;
use bottega_docs_office::drawing::{points, share};
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Frame, Paint, Path, Rect, Stroke, Transform};

use crate::Painter;

/// A gradient is drawn as this many stripes.
const STRIPES: usize = 40;

/// The child of `properties` that says how it is filled.
pub(crate) fn own_fill(properties: &Element) -> Option<&Element> {
    properties.elements().find(|child| child.name.starts_with("a:") && child.name.ends_with("Fill"))
}

impl Painter<'_> {
    /// A slide's `p:bg`.
    pub fn background(&self, background: &Element, page: &mut Frame) {
        let own = background.child("p:bgPr").and_then(own_fill);
        let reference = background.child("p:bgRef");
        // A picture in the theme's formats is linked from the theme, so its colour stands in.
        if let Some(color) = reference.and_then(|reference| self.palette.color(reference)) {
            page.fill_rect(page.bounds(), color);
        }
        self.fill_with(page, Path::rect(page.bounds()), own, reference);
    }

    /// Fills a path with a fill of its own, or else with the theme's that `reference` picks.
    pub(crate) fn fill_with(
        &self,
        frame: &mut Frame,
        path: Path,
        own: Option<&Element>,
        reference: Option<&Element>,
    ) {
        let Some(fill) = own.or_else(|| self.palette.format(reference?)) else { return };
        let placeholder = reference.and_then(|reference| self.palette.color(reference));
        let content = match fill.local_name() {
            "blipFill" => own.and_then(|fill| self.picture(fill, (frame.width, frame.height))),
            "gradFill" => self.stripes(fill, placeholder, frame.bounds()),
            _ => None,
        };
        if let Some(content) = content {
            frame.place(0.0, 0.0, content.clipped(path));
        } else if let Some(paint) = self.flat(fill, placeholder) {
            frame.fill(path, paint);
        }
    }

    /// The one colour that is closest to a fill.
    pub(crate) fn flat(&self, fill: &Element, placeholder: Option<Color>) -> Option<Paint> {
        match fill.local_name() {
            "solidFill" => self.palette.paint(fill, placeholder),
            "gradFill" => blend(&self.stops(fill, placeholder), 0.5),
            "pattFill" => {
                let [front, back] =
                    ["a:fgClr", "a:bgClr"].map(|name| self.palette.color(fill.child(name)?));
                Some(front?.mix(back?, 0.6).into())
            }
            _ => None,
        }
    }

    fn stops(&self, gradient: &Element, placeholder: Option<Color>) -> Vec<(f32, Paint)> {
        let stop = |stop| Some((share(stop, "pos")?, self.palette.paint(stop, placeholder)?));
        let mut stops: Vec<_> = gradient
            .child("a:gsLst")
            .into_iter()
            .flat_map(Element::elements)
            .filter_map(stop)
            .collect();
        stops.sort_by(|one, other| one.0.total_cmp(&other.0));
        stops
    }

    /// An opaque, linear gradient. Each stripe reaches to the far end, so that no seams show.
    fn stripes(&self, gradient: &Element, placeholder: Option<Color>, area: Rect) -> Option<Frame> {
        let stops = self.stops(gradient, placeholder);
        let degrees = gradient.child("a:lin")?.parsed::<f32>("ang").unwrap_or(0.0) / 60_000.0;
        let (sin, cos) = degrees.to_radians().sin_cos();
        let length = (area.width * cos).abs() + (area.height * sin).abs();
        let breadth = area.width + area.height;
        let (x, y) = area.center();
        let mut stripes = Frame::default();
        for index in 0..STRIPES {
            let along = index as f32 / STRIPES as f32;
            let stripe = Rect::new(x + length * (along - 0.5), y - breadth, length, breadth * 2.0);
            stripes.fill_rect(stripe, blend(&stops, along).filter(|paint| paint.opacity >= 1.0)?);
        }
        let mut frame = Frame::default();
        frame.place_transformed(Transform::rotate(degrees, (x, y)), stripes);
        Some(frame)
    }

    /// The picture of a `blipFill`, placed so that what is cropped off lies outside the size.
    fn picture(&self, fill: &Element, size: (f32, f32)) -> Option<Frame> {
        let blip = fill.child("a:blip")?;
        let Some(part) = blip.get("r:embed").and_then(|id| self.links.part(id)) else {
            return Some(self.assets.omit(blip.get("r:link")?, size));
        };
        let [left, top, right, bottom] = ["l", "t", "r", "b"]
            .map(|side| fill.child("a:srcRect").and_then(|crop| share(crop, side)).unwrap_or(0.0));
        let whole =
            (size.0 / (1.0 - left - right).max(0.01), size.1 / (1.0 - top - bottom).max(0.01));
        let mut frame = Frame::default();
        frame.place(-left * whole.0, -top * whole.1, self.assets.picture(part, whole));
        Some(frame)
    }

    /// The stroke that `lines` describe, the nearest first, and after them the theme's.
    pub(crate) fn stroke(&self, lines: &[&Element], reference: Option<&Element>) -> Option<Stroke> {
        let lines = || {
            lines
                .iter()
                .copied()
                .chain(reference.and_then(|reference| self.palette.format(reference)))
        };
        let placeholder = reference.and_then(|reference| self.palette.color(reference));
        let dash = lines().find_map(|line| line.child("a:prstDash")?.get("val"));
        Some(Stroke {
            color: self.flat(lines().find_map(own_fill)?, placeholder)?.color,
            width: lines().find_map(|line| points(line, "w")).unwrap_or(0.75).max(0.25),
            is_dashed: dash.is_some_and(|dash| dash != "solid"),
        })
    }
}

fn blend(stops: &[(f32, Paint)], position: f32) -> Option<Paint> {
    let next =
        stops.iter().position(|stop| stop.0 >= position).unwrap_or(stops.len().checked_sub(1)?);
    let (start, from) = stops[next.saturating_sub(1)];
    let (end, to) = stops[next];
    let share = ((position - start) / (end - start).max(f32::EPSILON)).clamp(0.0, 1.0);
    Some(Paint {
        color: from.color.mix(to.color, share),
        opacity: from.opacity + (to.opacity - from.opacity) * share,
    })
}
