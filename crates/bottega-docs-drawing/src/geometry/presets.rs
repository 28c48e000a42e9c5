//! The common preset shapes. Any other is drawn as its box.

use std::f32::consts::{FRAC_PI_2, TAU};

use bottega_docs_office::xml::Element;
use bottega_docs_render::{Path, Rect, Segment};

use super::Outline;

type Points = Vec<(f32, f32)>;

/// A shape's box, and the handles that adjust it.
struct Preset<'a> {
    area: Rect,
    handles: Option<&'a Element>,
}

pub(super) fn outline(geometry: &Element, area: Rect) -> Outline {
    let name = geometry.get("prst").unwrap_or_default();
    let preset = Preset { area, handles: geometry.child("a:avLst") };
    let open = preset.open(name);
    Outline {
        is_filled: open.is_none(),
        is_stroked: true,
        path: open.unwrap_or_else(|| preset.closed(name)),
    }
}

impl Preset<'_> {
    /// A handle's value as a fraction. The only handle of a shape has no number in its name.
    fn handle(&self, name: &str, default: f32) -> f32 {
        let guide = self
            .handles
            .and_then(|list| list.elements().find(|guide| guide.get("name") == Some(name)));
        let value =
            guide.and_then(|guide| guide.get("fmla")?.strip_prefix("val ")?.parse::<f32>().ok());
        value.map_or(default, |value| value / 100_000.0)
    }

    fn short_side(&self) -> f32 {
        self.area.width.min(self.area.height)
    }

    /// A handle that counts in the shorter side, as shares of the width and of the height.
    fn inset(&self, name: &str, default: f32) -> (f32, f32) {
        let length = self.handle(name, default) * self.short_side();
        [self.area.width, self.area.height].map(|side| (length / side.max(0.01)).min(1.0)).into()
    }

    fn scaled(&self, (x, y): (f32, f32)) -> (f32, f32) {
        (x * self.area.width, y * self.area.height)
    }

    /// Part of the box's ellipse, between two handles whose defaults are given.
    fn arc(&self, start: f32, end: f32) -> Path {
        let angle = |name, default| (self.handle(name, default) / 0.6).to_radians();
        let start = angle("adj1", start);
        let end = angle("adj2", end);
        let center = self.area.center();
        Path::default().arc(center, center, start, (end - start).rem_euclid(TAU))
    }

    fn open(&self, name: &str) -> Option<Path> {
        let bend = self.handle("adj1", 0.5);
        let points = match name {
            "line" | "straightConnector1" => vec![(0.0, 0.0), (1.0, 1.0)],
            "bentConnector2" => vec![(0.0, 0.0), (1.0, 0.0), (1.0, 1.0)],
            _ if name.starts_with("bentConnector") => {
                vec![(0.0, 0.0), (bend, 0.0), (bend, 1.0), (1.0, 1.0)]
            }
            _ if name.starts_with("curvedConnector") => {
                let curve = [(bend, 0.0), (bend, 1.0), (1.0, 1.0)].map(|point| self.scaled(point));
                return Some(Path(vec![Segment::Move((0.0, 0.0)), Segment::Curve(curve)]));
            }
            "arc" => return Some(self.arc(162.0, 0.0)),
            "leftBracket" | "rightBracket" => vec![(1.0, 0.0), (0.0, 0.0), (0.0, 1.0), (1.0, 1.0)],
            "leftBrace" | "rightBrace" => {
                vec![
                    (1.0, 0.0),
                    (0.5, 0.04),
                    (0.5, 0.46),
                    (0.0, 0.5),
                    (0.5, 0.54),
                    (0.5, 0.96),
                    (1.0, 1.0),
                ]
            }
            _ => return None,
        };
        let turn = |(x, y): (f32, f32)| (if name.starts_with("right") { 1.0 - x } else { x }, y);
        Some(Path::polyline(points.into_iter().map(|point| self.scaled(turn(point)))))
    }

    fn closed(&self, name: &str) -> Path {
        let rounded =
            |share: f32| Path::rounded_rect(self.area, self.short_side() * share.min(0.5));
        match name {
            "ellipse"
            | "flowChartConnector"
            | "wedgeEllipseCallout"
            | "cloud"
            | "cloudCallout"
            | "smileyFace"
            | "donut"
            | "sun"
            | "gear6"
            | "gear9" => Path::ellipse(self.area),
            "roundRect" | "round1Rect" => rounded(self.handle("adj", 0.167)),
            "round2SameRect"
            | "round2DiagRect"
            | "wedgeRoundRectCallout"
            | "flowChartAlternateProcess"
            | "can"
            | "flowChartMagneticDisk" => rounded(0.167),
            "pie" => self.arc(0.0, 162.0).line_to(self.area.center()).close(),
            "flowChartTerminator" => rounded(0.5),
            _ => match self.polygon(name).or_else(|| self.arrow(name)).or_else(|| star(name)) {
                Some(points) => {
                    Path::polyline(points.into_iter().map(|point| self.scaled(point))).close()
                }
                None => Path::rect(self.area),
            },
        }
    }

    fn polygon(&self, name: &str) -> Option<Points> {
        let (x, y) = self.inset("adj", 0.25);
        let tip = 1.0 - self.inset("adj", 0.5).0;
        Some(match name {
            "triangle" => vec![(self.handle("adj", 0.5), 0.0), (1.0, 1.0), (0.0, 1.0)],
            "rtTriangle" => vec![(0.0, 0.0), (1.0, 1.0), (0.0, 1.0)],
            "diamond" | "flowChartDecision" => vec![(0.5, 0.0), (1.0, 0.5), (0.5, 1.0), (0.0, 0.5)],
            "parallelogram" | "flowChartInputOutput" => {
                vec![(x, 0.0), (1.0, 0.0), (1.0 - x, 1.0), (0.0, 1.0)]
            }
            "trapezoid" => vec![(x, 0.0), (1.0 - x, 0.0), (1.0, 1.0), (0.0, 1.0)],
            "pentagon" => vec![(0.5, 0.0), (1.0, 0.38), (0.81, 1.0), (0.19, 1.0), (0.0, 0.38)],
            "hexagon" => mirrored(&[(0.0, 0.5), (x, 0.0), (1.0 - x, 0.0), (1.0, 0.5)]),
            "octagon" => mirrored(&[(0.0, y), (x, 0.0), (1.0 - x, 0.0), (1.0, y)]),
            "plus" | "mathPlus" => {
                mirrored(&[(0.0, y), (x, y), (x, 0.0), (1.0 - x, 0.0), (1.0 - x, y), (1.0, y)])
            }
            "homePlate" => mirrored(&[(0.0, 0.0), (tip, 0.0), (1.0, 0.5)]),
            "chevron" => mirrored(&[(1.0 - tip, 0.5), (0.0, 0.0), (tip, 0.0), (1.0, 0.5)]),
            _ => return None,
        })
    }

    fn arrow(&self, name: &str) -> Option<Points> {
        let direction = name.strip_suffix("Arrow")?;
        let is_upright = matches!(direction, "up" | "down" | "upDown");
        let edge = 0.5 - self.handle("adj1", 0.5) / 2.0;
        let head = self.inset("adj2", 0.5);
        let head = if is_upright { head.1 } else { head.0 };
        let mut half = match direction {
            "leftRight" | "upDown" => vec![(0.0, 0.5), (head, 0.0), (head, edge)],
            "left" | "right" | "up" | "down" | "notchedRight" | "stripedRight" => vec![(0.0, edge)],
            _ => return None,
        };
        half.extend([(1.0 - head, edge), (1.0 - head, 0.0), (1.0, 0.5)]);
        let turn = |(along, across): (f32, f32)| {
            let along = if matches!(direction, "left" | "up") { 1.0 - along } else { along };
            if is_upright { (across, along) } else { (along, across) }
        };
        Some(mirrored(&half).into_iter().map(turn).collect())
    }
}

/// A polygon from its upper half.
fn mirrored(upper: &[(f32, f32)]) -> Points {
    upper.iter().copied().chain(upper.iter().rev().map(|&(x, y)| (x, 1.0 - y))).collect()
}

fn star(name: &str) -> Option<Points> {
    let tips: u8 = if name.starts_with("irregularSeal") {
        12
    } else {
        name.strip_prefix("star")?.parse().ok()?
    };
    let corners = usize::from(tips) * 2;
    let corner = |index: usize| {
        let radius = if index.is_multiple_of(2) {
            0.5
        } else if tips < 7 {
            0.2
        } else {
            0.37
        };
        let (sin, cos) = (TAU * index as f32 / corners as f32 - FRAC_PI_2).sin_cos();
        (0.5 + radius * cos, 0.5 + radius * sin)
    };
    Some((0..corners).map(corner).collect())
}
