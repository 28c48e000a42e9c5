//! Rectangles, paths and transforms, in points, with y growing downwards.

use std::f32::consts::{FRAC_PI_2, TAU};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    pub fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { x, y, width, height }
    }

    pub fn right(self) -> f32 {
        self.x + self.width
    }

    pub fn bottom(self) -> f32 {
        self.y + self.height
    }

    pub fn center(self) -> (f32, f32) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    pub fn inset(self, by: Sides<f32>) -> Self {
        Self::new(
            self.x + by.left,
            self.y + by.top,
            (self.width - by.left - by.right).max(1.0),
            (self.height - by.top - by.bottom).max(1.0),
        )
    }
}

/// Margins, padding or borders.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sides<T> {
    pub top: T,
    pub right: T,
    pub bottom: T,
    pub left: T,
}

impl<T: Copy> Sides<T> {
    pub fn all(value: T) -> Self {
        Self::symmetric(value, value)
    }

    pub fn symmetric(horizontal: T, vertical: T) -> Self {
        Self { top: vertical, right: horizontal, bottom: vertical, left: horizontal }
    }
}

/// An affine matrix, in the order of PDF's `cm`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform(pub [f32; 6]);

impl Transform {
    pub const IDENTITY: Self = Self([1.0, 0.0, 0.0, 1.0, 0.0, 0.0]);

    pub fn translate(x: f32, y: f32) -> Self {
        Self([1.0, 0.0, 0.0, 1.0, x, y])
    }

    pub fn scale(x: f32, y: f32) -> Self {
        Self([x, 0.0, 0.0, y, 0.0, 0.0])
    }

    /// Turns clockwise about a point.
    pub fn rotate(degrees: f32, (x, y): (f32, f32)) -> Self {
        let (sin, cos) = degrees.to_radians().sin_cos();
        Self::translate(-x, -y).then(Self([cos, sin, -sin, cos, x, y]))
    }

    /// This transform, followed by `outer`.
    pub fn then(self, outer: Self) -> Self {
        let [xx, xy, yx, yy, ..] = outer.0;
        let turn = |x: f32, y: f32| (x * xx + y * yx, x * xy + y * yy);
        let first = turn(self.0[0], self.0[1]);
        let second = turn(self.0[2], self.0[3]);
        let origin = outer.apply((self.0[4], self.0[5]));
        Self([first.0, first.1, second.0, second.1, origin.0, origin.1])
    }

    pub fn apply(self, (x, y): (f32, f32)) -> (f32, f32) {
        let [xx, xy, yx, yy, dx, dy] = self.0;
        (x * xx + y * yx + dx, x * xy + y * yy + dy)
    }

    /// How much lengths grow, on average.
    pub(crate) fn magnification(self) -> f32 {
        (self.0[0] * self.0[3] - self.0[1] * self.0[2]).abs().sqrt()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Segment {
    Move((f32, f32)),
    Line((f32, f32)),
    /// Two control points, then the end.
    Curve([(f32, f32); 3]),
    Close,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(pub Vec<Segment>);

impl Path {
    pub fn polyline(points: impl IntoIterator<Item = (f32, f32)>) -> Self {
        points.into_iter().fold(Self::default(), Self::line_to)
    }

    pub fn rect(rect: Rect) -> Self {
        Self::polyline([
            (rect.x, rect.y),
            (rect.right(), rect.y),
            (rect.right(), rect.bottom()),
            (rect.x, rect.bottom()),
        ])
        .close()
    }

    pub fn rounded_rect(rect: Rect, radius: f32) -> Self {
        let inner = rect.inset(Sides::all(radius));
        let corners = [
            (inner.right(), inner.bottom()),
            (inner.x, inner.bottom()),
            (inner.x, inner.y),
            (inner.right(), inner.y),
        ];
        let corner = |path: Self, (quarter, center)| {
            path.arc(center, (radius, radius), quarter as f32 * FRAC_PI_2, FRAC_PI_2)
        };
        corners.into_iter().enumerate().fold(Self::default(), corner).close()
    }

    pub fn ellipse(rect: Rect) -> Self {
        Self::default().arc(rect.center(), (rect.width / 2.0, rect.height / 2.0), 0.0, TAU).close()
    }

    /// Draws a line to a point, or starts there if the path is empty.
    pub fn line_to(mut self, point: (f32, f32)) -> Self {
        self.0.push(if self.0.is_empty() { Segment::Move(point) } else { Segment::Line(point) });
        self
    }

    /// Goes to an arc's start and along it. Angles are radians, clockwise from three o'clock.
    pub fn arc(self, center: (f32, f32), radii: (f32, f32), start: f32, sweep: f32) -> Self {
        let steps = (sweep.abs() / FRAC_PI_2).ceil().clamp(1.0, 8.0);
        let step = sweep / steps;
        let handle = 4.0 / 3.0 * (step / 4.0).tan();
        let point = |angle: f32, along: f32| {
            let (sin, cos) = angle.sin_cos();
            (center.0 + radii.0 * (cos - along * sin), center.1 + radii.1 * (sin + along * cos))
        };
        let mut path = self.line_to(point(start, 0.0));
        for index in 0..steps as i32 {
            let from = start + step * index as f32;
            path.0.push(Segment::Curve([
                point(from, handle),
                point(from + step, -handle),
                point(from + step, 0.0),
            ]));
        }
        path
    }

    pub fn close(mut self) -> Self {
        self.0.push(Segment::Close);
        self
    }
}
