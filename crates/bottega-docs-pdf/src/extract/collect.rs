//! A device that draws nothing, and notes the glyphs, the straight lines and the pictures of a
//! page.

use hayro::hayro_interpret::font::{self, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_interpret::{Device, DrawMode, DrawProps, Image, ImageDrawProps};
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, Line, PathSeg, Point, Rect, Vec2};
use unicode_normalization::UnicodeNormalization;

use super::Nature;
use super::lines::is_right_to_left;
use crate::device::ignore_clips_and_groups;
use crate::open::text_of;

/// Glyphs are drawn in thousandths of their size.
const UNITS: f64 = 1000.0;
/// Text this near to upright, in degrees, counts as upright. A scan is never quite straight.
const SKEW: f64 = 5.0;
/// A page with more is a drawing, whose lines are not searched for tables.
const MAX_RULES: usize = 200_000;

/// Its place is given on the page turned so that it reads from left to right.
#[derive(Clone, Copy)]
pub(super) struct Glyph {
    /// Its characters, as a range of [`Collector::text`].
    pub(super) text: (u32, u32),
    pub(super) left: f32,
    pub(super) right: f32,
    pub(super) baseline: f32,
    pub(super) size: f32,
    /// Degrees, clockwise.
    pub(super) angle: i16,
}

pub(super) struct Collector {
    page: Rect,
    pub(super) text: String,
    pub(super) glyphs: Vec<Glyph>,
    pub(super) rules: Vec<Line>,
    pub(super) pictures: usize,
    pictured_area: f64,
    shapes: usize,
    invisible: usize,
    unmapped: usize,
    /// For each open span of marked content, the text that stands for it and its first glyph.
    spans: Vec<Option<(String, usize)>>,
}

/// What turns the page so that text at an angle is upright.
pub(super) fn upright(angle: i16) -> Affine {
    if angle == 0 { Affine::IDENTITY } else { Affine::rotate(-f64::from(angle).to_radians()) }
}

impl Collector {
    pub(super) fn new(page: &Page) -> Self {
        let (width, height) = page.render_dimensions();
        Self {
            page: Rect::new(0.0, 0.0, width.into(), height.into()),
            text: String::new(),
            glyphs: Vec::new(),
            rules: Vec::new(),
            pictures: 0,
            pictured_area: 0.0,
            shapes: 0,
            invisible: 0,
            unmapped: 0,
            spans: Vec::new(),
        }
    }

    pub(super) fn nature(&self) -> Nature {
        let letters = self.text.chars().filter(|letter| !letter.is_whitespace()).take(100).count();
        let is_picture = self.pictured_area > self.page.area() / 2.0;
        match letters {
            _ if self.unmapped * 5 > self.glyphs.len() => Nature::Undecodable,
            1.. if is_picture && self.invisible * 2 > self.glyphs.len() => Nature::RecognisedScan,
            // A scanner or a court may stamp a line on it.
            0..100 if is_picture => Nature::Scan,
            0 if self.pictures + self.shapes > 0 => Nature::Graphics,
            0 => Nature::Blank,
            _ => Nature::Text,
        }
    }

    /// Appends characters as they stand from left to right, with ligatures taken apart.
    fn push_text(&mut self, text: &str) -> (u32, u32) {
        let start = self.text.len();
        for letter in text.chars() {
            match letter {
                ' '..='~' => self.text.push(letter),
                '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' | '\u{2F00}'..='\u{2FDF}' => {
                    self.text.extend([letter].into_iter().nfkc());
                }
                '\u{AD}' => self.text.push('-'),
                // The bullets of Symbol and Wingdings.
                '\u{F0B7}' | '\u{F0A7}' => self.text.push('•'),
                _ if letter.is_whitespace() => self.text.push(' '),
                _ => self
                    .text
                    .extend((!letter.is_control() && letter != '\u{FEFF}').then_some(letter)),
            }
        }
        if self.text.len() - start > 3 && self.text[start..].contains(is_right_to_left) {
            let reversed: String = self.text.drain(start..).rev().collect();
            self.text.push_str(&reversed);
        }
        (start as u32, self.text.len() as u32)
    }

    fn characters(&mut self, glyph: &font::Glyph) -> (u32, u32) {
        match (glyph.as_unicode(), u8::try_from(glyph.char_code())) {
            (Some(BfString::Char(letter)), _) => self.push_text(letter.encode_utf8(&mut [0; 4])),
            (Some(BfString::String(text)), _) => self.push_text(&text),
            (None, code) => {
                // Bitmap fonts rarely name their glyphs, but mostly keep to ASCII.
                let is_bitmap = matches!(glyph, font::Glyph::Type3(_));
                let guess = code
                    .ok()
                    .filter(|code| *code == b' ' || (is_bitmap && code.is_ascii_graphic()));
                self.unmapped += usize::from(guess.is_none());
                self.push_text(
                    guess.map_or(char::REPLACEMENT_CHARACTER, char::from).encode_utf8(&mut [0; 4]),
                )
            }
        }
    }
}

/// The direction of a vector in whole degrees, or the right angle that it is close to.
fn angle_of(direction: Vec2) -> i16 {
    let degrees = direction.atan2().to_degrees();
    let right = (degrees / 90.0).round() * 90.0;
    (if (degrees - right).abs() <= SKEW { right } else { degrees.round() } as i16).rem_euclid(360)
}

/// Where the letters of a run are all spaced out, widens them, so that the gaps do not part words.
/// A run that is `is_spelled`, with spaces of its own or as one word from OCR, may be spaced more
/// widely.
fn close_letter_spacing(run: &mut [Glyph], is_spelled: bool) {
    let gaps = run.windows(2).map(|pair| (pair[1].left - pair[0].right) / pair[0].size);
    let least = gaps.fold(f32::MAX, f32::min);
    let (shortest, widest) = if is_spelled { (2, 0.75) } else { (4, 0.45) };
    if run.len() >= shortest && (0.05..widest).contains(&least) {
        let count = run.len() - 1;
        run[..count].iter_mut().for_each(|glyph| glyph.right += least * glyph.size);
    }
}

impl<'a> Device<'a> for Collector {
    fn draw_glyph_run(
        &mut self,
        run: &GlyphRun<'_, 'a>,
        properties: DrawProps<'a>,
        mode: &DrawMode,
    ) {
        let Some(first) = run.glyphs().first() else { return };
        let [xx, xy, yx, yy, ..] = (properties.transform * first.transform()).as_coeffs();
        let along = Vec2::new(xx, xy);
        let up = Vec2::new(yx, yy);
        let is_vertical = run.writing_mode() == WritingMode::Vertical;
        let angle = angle_of(if is_vertical { -up } else { along });
        let turn = upright(angle);
        let size = (along.cross(up).abs() / along.hypot() * UNITS) as f32;
        let (start, text_start) = (self.glyphs.len(), self.text.len());
        for glyph in run.glyphs() {
            let place = properties.transform * glyph.transform();
            let advance = match &**glyph {
                font::Glyph::Outline(outline) => outline.advance_width(),
                font::Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let end = if is_vertical {
                Point::new(0.0, -UNITS)
            } else {
                Point::new(advance.unwrap_or(500.0).into(), 0.0)
            };
            let (origin, end) = (place * Point::ZERO, place * end);
            if !self.page.inflate(size.into(), size.into()).contains(origin) || !size.is_normal() {
                continue;
            }
            let origin = turn * origin;
            let end = turn * end;
            let text = self.characters(glyph);
            let (left, right) = (origin.x as f32, end.x as f32);
            // A bitmap font may have any unit, so its size is known only from its widths.
            let size = if matches!(**glyph, font::Glyph::Type3(_))
                && !(0.1..3.0).contains(&((right - left) / size))
            {
                (right - left).max(1.0) * 2.0
            } else {
                size
            };
            self.glyphs.push(Glyph { text, left, right, baseline: origin.y as f32, size, angle });
        }
        let is_invisible = matches!(mode, DrawMode::Invisible);
        close_letter_spacing(
            &mut self.glyphs[start..],
            is_invisible || self.text[text_start..].trim().contains(' '),
        );
        self.invisible += if is_invisible { self.glyphs.len() - start } else { 0 };
    }

    fn draw_path(&mut self, path: &BezPath, properties: DrawProps<'a>, _: &DrawMode) {
        self.shapes += 1;
        let lines = path.segments().filter_map(|segment| {
            if let PathSeg::Line(line) = segment { Some(properties.transform * line) } else { None }
        });
        let is_straight = |line: &Line| {
            ((line.p0.x - line.p1.x).abs() < 0.5) != ((line.p0.y - line.p1.y).abs() < 0.5)
        };
        self.rules.extend(lines.filter(is_straight).take(MAX_RULES - self.rules.len()));
    }

    fn draw_image(&mut self, image: Image<'a, '_>, properties: ImageDrawProps<'a>) {
        self.pictures += 1;
        self.pictured_area += properties.transform.determinant().abs()
            * f64::from(image.width())
            * f64::from(image.height());
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let text = properties.and_then(|properties| text_of(properties, "ActualText"));
        self.spans.push(text.map(|text| (text, self.glyphs.len())));
    }

    fn end_marked_content(&mut self) {
        let Some((text, first)) =
            self.spans.pop().flatten().filter(|(_, first)| *first < self.glyphs.len())
        else {
            return;
        };
        let covered = self.glyphs.split_off(first);
        let (left, right) = covered.iter().fold((f32::MAX, f32::MIN), |ends, glyph| {
            (ends.0.min(glyph.left), ends.1.max(glyph.right))
        });
        let text = self.push_text(&text);
        self.glyphs.push(Glyph { text, left, right, ..covered[0] });
    }

    ignore_clips_and_groups!('a);
}
