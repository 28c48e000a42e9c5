//! A page's drawing operators.

use std::collections::BTreeSet;

use bottega_docs_core::{Color, Image};
use pdf_writer::types::LineJoinStyle;
use pdf_writer::{Content, Name, Str};

use super::fonts::UsedFont;
use crate::{Frame, GlyphRun, Item, Path, Rect, Segment, Shape, Transform};

/// What all pages draw on. Each is named by its index.
#[derive(Default)]
pub(super) struct Resources {
    pub(super) fonts: Vec<UsedFont>,
    pub(super) images: Vec<Image>,
    pub(super) missing: BTreeSet<char>,
}

#[derive(Default)]
pub(super) struct PaintedPage<'a> {
    pub(super) content: Vec<u8>,
    pub(super) fonts: BTreeSet<usize>,
    pub(super) images: BTreeSet<usize>,
    /// In percent.
    pub(super) opacities: BTreeSet<usize>,
    pub(super) links: Vec<(pdf_writer::Rect, &'a str)>,
    /// Each [`Item::Anchor`], with its height on the page.
    pub(super) anchors: Vec<(&'a Item, f32)>,
}

/// Transforms are applied here and not left to the viewer, so the content is flat.
pub(super) struct Painter<'a, 'r> {
    content: Content,
    page: PaintedPage<'a>,
    resources: &'r mut Resources,
    height: f32,
}

/// A hundredth of a point is invisible, and short numbers make a small file.
fn rounded((x, y): (f32, f32)) -> (f32, f32) {
    let round = |value: f32| {
        if value.is_finite() { (value.clamp(-1e6, 1e6) * 100.0).round() / 100.0 } else { 0.0 }
    };
    (round(x), round(y))
}

fn index_of<T>(list: &mut Vec<T>, is_it: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> usize {
    list.iter().position(is_it).unwrap_or_else(|| {
        list.push(new());
        list.len() - 1
    })
}

impl<'a, 'r> Painter<'a, 'r> {
    pub(super) fn paint(frame: &'a Frame, resources: &'r mut Resources) -> PaintedPage<'a> {
        let mut painter = Self {
            content: Content::new(),
            page: PaintedPage::default(),
            resources,
            height: frame.height,
        };
        painter.content.set_line_join(LineJoinStyle::RoundJoin);
        painter.items(&frame.items, Transform([1.0, 0.0, 0.0, -1.0, 0.0, frame.height]));
        PaintedPage { content: painter.content.finish().into_vec(), ..painter.page }
    }

    fn items(&mut self, items: &'a [Item], outer: Transform) {
        for item in items {
            match item {
                Item::Text(run) => self.text(run, outer),
                Item::Shape(shape) => self.shape(shape, outer),
                Item::Image(image, area) => self.image(image, *area, outer),
                Item::Group { transform, clip: None, items } => {
                    self.items(items, transform.then(outer));
                }
                Item::Group { transform, clip: Some(clip), items } => {
                    self.content.save_state();
                    self.path(clip, transform.then(outer));
                    self.content.clip_nonzero().end_path();
                    self.items(items, transform.then(outer));
                    self.content.restore_state();
                }
                Item::Pinned { x, y, items } => {
                    let [.., left, top] = outer.0;
                    self.items(
                        items,
                        Transform([
                            1.0,
                            0.0,
                            0.0,
                            -1.0,
                            if *x { 0.0 } else { left },
                            if *y { self.height } else { top },
                        ]),
                    );
                }
                Item::Link { area, target } => {
                    let one = rounded(outer.apply((area.x, area.bottom())));
                    let other = rounded(outer.apply((area.right(), area.y)));
                    self.page
                        .links
                        .push((pdf_writer::Rect::new(one.0, one.1, other.0, other.1), target));
                }
                Item::Anchor { .. } => self.page.anchors.push((item, outer.0[5])),
                Item::Note(_) => {}
            }
        }
    }

    fn path(&mut self, path: &Path, transform: Transform) {
        let place = |point| rounded(transform.apply(point));
        for segment in &path.0 {
            match *segment {
                Segment::Move(point) => self.content.move_to(place(point).0, place(point).1),
                Segment::Line(point) => self.content.line_to(place(point).0, place(point).1),
                Segment::Curve(points) => {
                    let [first, second, end] = points.map(place);
                    self.content.cubic_to(first.0, first.1, second.0, second.1, end.0, end.1)
                }
                Segment::Close => self.content.close_path(),
            };
        }
    }

    fn channels(color: Color) -> [f32; 3] {
        color.channels().map(|channel| (channel * 1000.0).round() / 1000.0)
    }

    fn shape(&mut self, shape: &Shape, transform: Transform) {
        if shape.path.0.is_empty() {
            return;
        }
        self.content.save_state();
        if let Some(paint) = shape.fill {
            let [red, green, blue] = Self::channels(paint.color);
            self.content.set_fill_rgb(red, green, blue);
            if paint.opacity < 1.0 {
                let percent = (paint.opacity * 100.0).round() as usize;
                self.page.opacities.insert(percent);
                self.content.set_parameters(Name(format!("A{percent}").as_bytes()));
            }
        }
        if let Some(stroke) = shape.stroke {
            let [red, green, blue] = Self::channels(stroke.color);
            let width = stroke.width * transform.magnification();
            self.content.set_stroke_rgb(red, green, blue).set_line_width(width);
            if stroke.is_dashed {
                self.content.set_dash_pattern([width.max(0.5) * 4.0, width.max(0.5) * 3.0], 0.0);
            }
        }
        self.path(&shape.path, transform);
        match (shape.fill, shape.stroke) {
            (Some(_), Some(_)) => self.content.fill_even_odd_and_stroke(),
            (Some(_), None) => self.content.fill_even_odd(),
            (None, Some(_)) => self.content.stroke(),
            (None, None) => self.content.end_path(),
        };
        self.content.restore_state();
    }

    fn image(&mut self, image: &Image, area: Rect, outer: Transform) {
        let index = index_of(&mut self.resources.images, |known| known == image, || image.clone());
        self.page.images.insert(index);
        let transform =
            Transform([area.width, 0.0, 0.0, -area.height, area.x, area.bottom()]).then(outer);
        self.content
            .save_state()
            .transform(transform.0)
            .x_object(Name(format!("I{index}").as_bytes()))
            .restore_state();
    }

    fn text(&mut self, run: &GlyphRun, outer: Transform) {
        let index = index_of(
            &mut self.resources.fonts,
            |used| used.font == run.font,
            || UsedFont::new(run.font),
        );
        self.page.fonts.insert(index);
        let mut matrix = Transform([1.0, 0.0, 0.0, -1.0, run.origin.0, run.origin.1]).then(outer).0;
        (matrix[4], matrix[5]) = rounded((matrix[4], matrix[5]));
        let [red, green, blue] = Self::channels(run.color);
        self.content
            .set_fill_rgb(red, green, blue)
            .begin_text()
            .set_font(Name(format!("F{index}").as_bytes()), run.size)
            .set_text_matrix(matrix);
        let mut rise = 0.0;
        for glyphs in run.glyphs.chunk_by(|one, other| (one.offset.1 - other.offset.1).abs() < 1e-4)
        {
            if (glyphs[0].offset.1 - rise).abs() >= 1e-4 {
                rise = glyphs[0].offset.1;
                self.content.set_rise(rise * run.size);
            }
            let mut operation = self.content.show_positioned();
            let mut array = operation.items();
            let mut codes = Vec::new();
            // How far the next glyph is from where the viewer would put it.
            let mut shift = 0.0;
            for glyph in glyphs {
                shift += glyph.offset.0;
                if shift.abs() > 1e-4 {
                    array.show(Str(&std::mem::take(&mut codes))).adjust(-shift * 1000.0);
                }
                if glyph.id == 0 {
                    self.resources.missing.insert(glyph.characters[0]);
                }
                codes.extend(self.resources.fonts[index].code(glyph).to_be_bytes());
                shift = glyph.advance - run.font.advance(glyph.id) - glyph.offset.0;
            }
            array.show(Str(&codes));
            if shift.abs() > 1e-4 {
                array.adjust(-shift * 1000.0);
            }
        }
        if rise != 0.0 {
            self.content.set_rise(0.0);
        }
        self.content.end_text();
    }
}
