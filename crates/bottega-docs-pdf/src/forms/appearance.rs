//! Drawing the values of fields. A viewer shows a widget's stored drawing, not its value.

use std::collections::BTreeSet;

use bottega_docs_core::{Align, Color, Error, Result};
use bottega_docs_render::{
    Block, Family, Font, Frame, Paragraph, Path, Rect, Sides, Stroke, TextStyle, Transform, stack,
};
use lopdf::{Dictionary, Document, Object, ObjectId, dictionary};
use serde_json::Value;

use super::{COMB, Field, Kind, MULTILINE, PASSWORD, list, on_state};
use crate::edit::Editor;
use crate::edit::objects::Lookup;

/// The size of text whose form leaves that open, and the least to which long text shrinks.
const AUTOMATIC_SIZE: f32 = 11.0;
const MIN_SIZE: f32 = 4.0;

impl Editor {
    /// Draws the fields that have changed, and those that were left to the viewer. Returns how
    /// many.
    pub(super) fn draw_fields(&mut self, changed: &BTreeSet<ObjectId>) -> Result<usize> {
        let mut form = self.catalog_entry("AcroForm").unwrap_or_default();
        let document = &self.document;
        let are_stale = document
            .value(&form, "NeedAppearances")
            .is_some_and(|flag| flag.as_bool().unwrap_or(false));
        let fields = list(document);
        let mut frames = Vec::new();
        let mut targets = Vec::new();
        for field in &fields {
            let is_new = changed.contains(&field.id);
            for (index, &id) in field.widgets.iter().enumerate() {
                let Some(widget) = Widget::new(document, &form, id) else { continue };
                match field.kind {
                    Kind::Text | Kind::Choice
                        if is_new
                            || field.is_unseen(document)
                            || (are_stale && !field.value.is_null()) =>
                    {
                        frames.push(widget.text(field, is_new)?);
                        targets.push((id, None));
                    }
                    Kind::Checkbox | Kind::Radio
                        if on_state(document, id).is_none()
                            && (is_new || field.is_unseen(document)) =>
                    {
                        frames.extend([widget.mark(field.kind), widget.finish(Frame::default())]);
                        targets.push((
                            id,
                            field.stored_options.get(index).and_then(|state| state.as_name().ok()),
                        ));
                    }
                    _ => {}
                }
            }
        }
        let mut drawings =
            if frames.is_empty() { Vec::new() } else { self.import(&frames)? }.into_iter();
        for &(widget, state) in &targets {
            let mut next = || drawings.next().map_or(Object::Null, Object::from);
            let normal = match state {
                Some(state) => dictionary! {state => next(), "Off" => next()}.into(),
                None => next(),
            };
            self.set(widget, "AP", dictionary! {"N" => normal});
        }
        // Adobe's viewers would show the XFA copy of the form, which has the old values.
        form.remove(b"XFA");
        form.remove(b"NeedAppearances");
        if self.document.list(&form, "Fields").is_empty() {
            form.set(
                "Fields",
                fields.iter().map(|field| Object::from(field.id)).collect::<Vec<_>>(),
            );
        }
        self.set_in_catalog("AcroForm", Some(form.into()));
        Ok(targets.len())
    }
}

/// How a widget looks, upright.
struct Widget {
    bounds: Rect,
    /// Anticlockwise.
    rotation: f32,
    style: TextStyle,
    align: Align,
    background: Option<Color>,
    border: Option<Stroke>,
}

/// From grey, RGB or CMYK.
fn color(components: &[f32]) -> Option<Color> {
    Some(Color::from_channels(match *components {
        [grey] => [grey; 3],
        [red, green, blue] => [red, green, blue],
        [cyan, magenta, yellow, black] => {
            [cyan, magenta, yellow].map(|ink| (1.0 - ink) * (1.0 - black))
        }
        _ => return None,
    }))
}

/// Reads a default appearance such as `/Helv 10 Tf 0 g`.
fn text_style(document: &Document, form: &Dictionary, instructions: &str) -> TextStyle {
    let spaced = instructions.replace('/', " /");
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let operands = |operator: &str, count: usize| {
        let end = words.iter().rposition(|word| *word == operator)?;
        words.get(end.checked_sub(count)?..end)
    };
    let numbers =
        |words: &[&str]| words.iter().filter_map(|word| word.parse().ok()).collect::<Vec<f32>>();
    let ink = [("g", 1), ("rg", 3), ("k", 4)]
        .into_iter()
        .find_map(|(operator, count)| color(&numbers(operands(operator, count)?)));
    let (key, size) = operands("Tf", 2).map_or(("", 0.0), |font| {
        (font[0].trim_start_matches('/'), font[1].parse().unwrap_or(0.0))
    });
    let listed = || {
        document.text(
            document
                .dictionary(document.dictionary(document.dictionary(form, "DR")?, "Font")?, key)?
                .get(b"BaseFont")
                .ok()?,
        )
    };
    let name = listed().unwrap_or_else(|| "Helvetica".into());
    TextStyle::new(
        Font::named(
            &name,
            name.contains("Bold"),
            name.contains("Italic") || name.contains("Oblique"),
        ),
        size,
        ink.unwrap_or(Color::BLACK),
    )
}

impl Widget {
    fn new(document: &Document, form: &Dictionary, id: ObjectId) -> Option<Self> {
        let widget = document.get_dictionary(id).ok()?;
        let [left, bottom, right, top] = document
            .rectangle(document.value(widget, "Rect")?)
            .filter(|own| own[2] > own[0] && own[3] > own[1])?;
        let setting = |key| document.inherited(widget, key).or_else(|| document.value(form, key));
        let within = |outer, key| document.value(document.dictionary(widget, outer)?, key);
        let rotation = within("MK", "R").and_then(|degrees| degrees.as_float().ok()).unwrap_or(0.0);
        let (width, height) = if rotation % 180.0 == 0.0 {
            (right - left, top - bottom)
        } else {
            (top - bottom, right - left)
        };
        let [background, line] =
            ["BG", "BC"].map(|key| color(&document.numbers(within("MK", key)?)));
        let thickness = within("BS", "W").and_then(|width| width.as_float().ok()).unwrap_or(1.0);
        Some(Self {
            bounds: Rect::new(0.0, 0.0, width, height),
            rotation,
            style: text_style(
                document,
                form,
                &setting("DA").and_then(|text| document.text(text)).unwrap_or_default(),
            ),
            align: match setting("Q").and_then(|align| align.as_i64().ok()) {
                Some(1) => Align::Center,
                Some(2) => Align::Right,
                _ => Align::Left,
            },
            background,
            border: line.filter(|_| thickness > 0.0).map(|line| Stroke::new(line, thickness)),
        })
    }

    /// Content over the widget's background and border, turned as the widget is.
    fn finish(&self, content: Frame) -> Frame {
        let Rect { width, height, .. } = self.bounds;
        let mut upright = Frame::new(width, height);
        self.background.into_iter().for_each(|color| upright.fill_rect(self.bounds, color));
        self.border.into_iter().for_each(|line| {
            upright.stroke(Path::rect(self.bounds.inset(Sides::all(line.width / 2.0))), line);
        });
        upright.place(0.0, 0.0, content);
        let mut frame = if self.rotation % 180.0 == 0.0 {
            Frame::new(width, height)
        } else {
            Frame::new(height, width)
        };
        let centered =
            Transform::translate((frame.width - width) / 2.0, (frame.height - height) / 2.0);
        frame.place_transformed(
            centered.then(Transform::rotate(-self.rotation, frame.bounds().center())),
            upright,
        );
        frame
    }

    fn mark(&self, kind: Kind) -> Frame {
        let style = TextStyle::new(
            Font::new(Family::Sans, false, false),
            self.bounds.width.min(self.bounds.height) * 0.8,
            self.style.color,
        );
        let mark = style.label(if kind == Kind::Radio { "●" } else { "✓" });
        let mut content = Frame::default();
        content.place(
            (self.bounds.width - mark.width) / 2.0,
            (self.bounds.height - mark.height) / 2.0,
            mark,
        );
        self.finish(content)
    }

    /// Text shrinks until it fits. If it cannot and `must_fit`, that is an error.
    fn text(&self, field: &Field, must_fit: bool) -> Result<Frame> {
        let lines: Vec<&str> = field
            .value
            .as_array()
            .map_or(vec![&field.value], |several| several.iter().collect())
            .into_iter()
            .filter_map(Value::as_str)
            .collect();
        let text = if field.bits & PASSWORD == 0 {
            lines.join("\n")
        } else {
            "•".repeat(lines.concat().chars().count())
        };
        let room = self.bounds.inset(Sides::symmetric(2.0, 1.0));
        let wraps = field.bits & MULTILINE != 0 || lines.len() > 1;
        let mut style = self.style.clone();
        style.size = if style.size > 0.0 { style.size } else { AUTOMATIC_SIZE }
            .min(self.bounds.height * 0.9)
            .min(200.0);
        let mut content = Frame::default();
        if let Some(boxes) = field.max_length.filter(|_| field.bits & COMB != 0) {
            let step = self.bounds.width / boxes as f32;
            for (index, letter) in
                text.chars().map(|letter| style.label(&letter.to_string())).enumerate()
            {
                content.place(
                    step * (index as f32 + 0.5) - letter.width / 2.0,
                    (self.bounds.height - letter.height) / 2.0,
                    letter,
                );
            }
            return Ok(self.finish(content));
        }
        let set = |style: &TextStyle| {
            let paragraph = Paragraph { align: self.align, ..Paragraph::of(&text, style.clone()) };
            if wraps {
                stack(&[Block::Paragraph(paragraph)], room.width)
            } else {
                style.label(&text)
            }
        };
        let fits = |laid: &Frame| {
            if wraps {
                laid.height <= self.bounds.height + 1.0
            } else {
                laid.width <= room.width + 1.0
            }
        };
        let mut laid = set(&style);
        while !fits(&laid) && style.size > MIN_SIZE {
            style.size *= 0.95;
            laid = set(&style);
        }
        if must_fit && !fits(&laid) {
            return Err(Error::input(format!(
                "`{}`: the text does not fit in the field, even in small type",
                field.name
            ))
            .hint("shorten it"));
        }
        let top = if wraps { room.y } else { (self.bounds.height - laid.height) / 2.0 };
        content.place(room.x + (room.width - laid.width).max(0.0) * self.align.share(), top, laid);
        Ok(self.finish(content))
    }
}
