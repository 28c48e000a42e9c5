//! What has been laid out, ready to be placed or written.

use bottega_docs_core::{Color, Image};

use crate::{GlyphRun, Path, Rect, Sides, Transform};

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub width: f32,
    pub height: f32,
    /// From the back to the front.
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub enum Item {
    Text(GlyphRun),
    Shape(Shape),
    Image(Image, Rect),
    /// Items in coordinates of their own, in which `clip` is given too.
    Group {
        transform: Transform,
        clip: Option<Path>,
        items: Vec<Item>,
    },
    /// Items whose x, y or both count from the page's corner, wherever they end up.
    Pinned {
        x: bool,
        y: bool,
        items: Vec<Item>,
    },
    /// An area that leads to an address, or to an anchor if `target` starts with `#`.
    Link {
        area: Rect,
        target: String,
    },
    /// A place to link to. With a level and a title, it is among the PDF's bookmarks too.
    Anchor {
        name: String,
        bookmark: Option<(u8, String)>,
    },
    /// The footnote with this index belongs on the same page.
    Note(usize),
}

#[derive(Clone, Debug)]
pub struct Shape {
    pub path: Path,
    pub fill: Option<Paint>,
    pub stroke: Option<Stroke>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paint {
    pub color: Color,
    /// From 0 to 1.
    pub opacity: f32,
}

impl From<Color> for Paint {
    fn from(color: Color) -> Self {
        Self { color, opacity: 1.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stroke {
    pub color: Color,
    pub width: f32,
    pub is_dashed: bool,
}

impl Stroke {
    pub fn new(color: Color, width: f32) -> Self {
        Self { color, width, is_dashed: false }
    }
}

impl Frame {
    pub fn new(width: f32, height: f32) -> Self {
        Self { width, height, items: Vec::new() }
    }

    /// A frame that a picture fills.
    pub fn of_image(image: Image, width: f32, height: f32) -> Self {
        Self { width, height, items: vec![Item::Image(image, Rect::new(0.0, 0.0, width, height))] }
    }

    pub fn bounds(&self) -> Rect {
        Rect::new(0.0, 0.0, self.width, self.height)
    }

    pub fn place(&mut self, x: f32, y: f32, frame: Self) {
        self.place_transformed(Transform::translate(x, y), frame);
    }

    pub fn place_transformed(&mut self, transform: Transform, frame: Self) {
        self.items.push(Item::Group { transform, clip: None, items: frame.items });
    }

    /// The frame without what lies outside `clip`.
    pub fn clipped(self, clip: Path) -> Self {
        Self {
            items: vec![Item::Group {
                transform: Transform::IDENTITY,
                clip: Some(clip),
                items: self.items,
            }],
            ..self
        }
    }

    pub fn fill(&mut self, path: Path, paint: impl Into<Paint>) {
        self.items.push(Item::Shape(Shape { path, fill: Some(paint.into()), stroke: None }));
    }

    pub fn fill_rect(&mut self, rect: Rect, paint: impl Into<Paint>) {
        self.fill(Path::rect(rect), paint);
    }

    pub fn stroke(&mut self, path: Path, stroke: Stroke) {
        self.items.push(Item::Shape(Shape { path, fill: None, stroke: Some(stroke) }));
    }

    pub fn line(&mut self, from: (f32, f32), to: (f32, f32), stroke: Stroke) {
        self.stroke(Path::polyline([from, to]), stroke);
    }

    pub fn borders(&mut self, rect: Rect, borders: Sides<Option<Stroke>>) {
        let corners = [
            (rect.x, rect.y),
            (rect.right(), rect.y),
            (rect.right(), rect.bottom()),
            (rect.x, rect.bottom()),
        ];
        for (index, border) in
            [borders.top, borders.right, borders.bottom, borders.left].into_iter().enumerate()
        {
            if let Some(stroke) = border {
                self.line(corners[index], corners[(index + 1) % 4], stroke);
            }
        }
    }

    /// Every item, at any depth.
    pub fn walk(&self) -> impl Iterator<Item = &Item> {
        let mut pending: Vec<&Item> = self.items.iter().rev().collect();
        std::iter::from_fn(move || {
            let item = pending.pop()?;
            if let Item::Group { items, .. } | Item::Pinned { items, .. } = item {
                pending.extend(items.iter().rev());
            }
            Some(item)
        })
    }

    /// The names of the anchors in the frame, from which a table of contents learns its pages.
    pub fn anchors(&self) -> impl Iterator<Item = &str> {
        self.walk().filter_map(|item| {
            if let Item::Anchor { name, .. } = item { Some(name.as_str()) } else { None }
        })
    }
}
