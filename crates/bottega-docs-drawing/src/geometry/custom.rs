//! Free-form shapes, whose points may be the results of formulas (ECMA-376 part 1, 20.1.9.11).

use std::collections::HashMap;

use bottega_docs_office::xml::Element;
use bottega_docs_render::{Path, Rect, Segment};

use super::Outline;

const EMU_PER_POINT: f32 = 12_700.0;
/// Angles count in 60,000ths of a degree.
const TURN: f32 = 21_600_000.0;

fn radians(angle: f32) -> f32 {
    (angle / 60_000.0).to_radians()
}

/// Named values. Lengths are in English Metric Units.
struct Guides<'a>(HashMap<&'a str, f32>);

pub(super) fn outlines(geometry: &Element, area: Rect) -> Vec<Outline> {
    let (width, height) = (area.width * EMU_PER_POINT, area.height * EMU_PER_POINT);
    let mut guides = Guides(HashMap::from([
        ("w", width),
        ("r", width),
        ("hc", width / 2.0),
        ("h", height),
        ("b", height),
        ("vc", height / 2.0),
        ("ss", width.min(height)),
        ("ls", width.max(height)),
        ("c", TURN),
        ("3c", TURN * 3.0),
    ]));
    for guide in geometry.descendants().filter(|element| element.name == "a:gd") {
        let value = guides.evaluate(guide.get("fmla").unwrap_or_default());
        guides.0.insert(guide.get("name").unwrap_or_default(), value);
    }
    let outline = |path: &Element| {
        let extent =
            |name, whole| path.parsed::<f32>(name).filter(|&extent| extent > 0.0).unwrap_or(whole);
        let scale =
            (area.width / extent("w", width.max(1.0)), area.height / extent("h", height.max(1.0)));
        Outline {
            path: guides.trace(path, scale),
            is_filled: path.get("fill") != Some("none"),
            is_stroked: path.flag("stroke") != Some(false),
        }
    };
    geometry.child("a:pathLst").into_iter().flat_map(Element::elements).map(outline).collect()
}

impl Guides<'_> {
    /// A number, a guide, or a fraction such as `wd2` or `3cd4`.
    fn value(&self, term: &str) -> f32 {
        let fraction = || {
            let (whole, divisor) = term.rsplit_once('d')?;
            Some(self.0.get(whole)? / divisor.parse::<f32>().ok()?)
        };
        term.parse().ok().or_else(|| self.0.get(term).copied()).or_else(fraction).unwrap_or(0.0)
    }

    fn evaluate(&self, formula: &str) -> f32 {
        let mut terms = formula.split_whitespace();
        let operator = terms.next().unwrap_or_default();
        let [x, y, z] = [(); 3].map(|()| terms.next().map_or(0.0, |term| self.value(term)));
        match operator {
            "*/" => x * y / z,
            "+-" => x + y - z,
            "+/" => (x + y) / z,
            "?:" if x > 0.0 => y,
            "?:" => z,
            "abs" => x.abs(),
            "at2" => y.atan2(x).to_degrees() * 60_000.0,
            "cat2" => x * z.atan2(y).cos(),
            "sat2" => x * z.atan2(y).sin(),
            "cos" => x * radians(y).cos(),
            "sin" => x * radians(y).sin(),
            "tan" => x * radians(y).tan(),
            "max" => x.max(y),
            "min" => x.min(y),
            "mod" => x.hypot(y).hypot(z),
            "pin" => y.max(x).min(z),
            "sqrt" => x.sqrt(),
            _ => x,
        }
    }

    fn trace(&self, commands: &Element, scale: (f32, f32)) -> Path {
        let mut path = Path::default();
        let mut pen = (0.0, 0.0);
        for command in commands.elements() {
            let number =
                |element: &Element, name| self.value(element.get(name).unwrap_or_default());
            let point = |point| (number(point, "x") * scale.0, number(point, "y") * scale.1);
            let points: Vec<(f32, f32)> = command.elements().map(point).collect();
            match (command.local_name(), &points[..]) {
                ("moveTo", &[end]) => path.0.push(Segment::Move(end)),
                ("lnTo", &[end]) => path = path.line_to(end),
                _ if path.0.is_empty() => {}
                ("cubicBezTo", &[first, second, end]) => {
                    path.0.push(Segment::Curve([first, second, end]));
                }
                ("quadBezTo", &[control, end]) => {
                    let towards = |(x, y): (f32, f32)| {
                        ((x + 2.0 * control.0) / 3.0, (y + 2.0 * control.1) / 3.0)
                    };
                    path.0.push(Segment::Curve([towards(pen), towards(end), end]));
                }
                ("arcTo", _) => {
                    let radii = (number(command, "wR") * scale.0, number(command, "hR") * scale.1);
                    let [start, sweep] =
                        ["stAng", "swAng"].map(|name| radians(number(command, name)));
                    let center = (pen.0 - radii.0 * start.cos(), pen.1 - radii.1 * start.sin());
                    path = path.arc(center, radii, start, sweep);
                }
                _ => path = path.close(),
            }
            if let Some(&(Segment::Move(end) | Segment::Line(end) | Segment::Curve([_, _, end]))) =
                path.0.last()
            {
                pen = end;
            }
        }
        path
    }
}
