//! Drawing over existing pages.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bottega_docs_core::input::{self, Text};
use bottega_docs_core::{Color, Error, Image, Length, Output, Result, Selection, Source};
use bottega_docs_render::{
    Block, Family, Font, Frame, Metadata, Paragraph, TextStyle, Transform, stack, write_pdf,
};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream, dictionary};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Editor;
use super::objects::Lookup;

pub struct Watermark<'a> {
    pub text: &'a str,
    pub color: Color,
    /// From 0 to 1.
    pub opacity: f32,
}

/// Writes a text across pages, from corner to corner as they are shown.
pub fn watermark(
    source: &Source,
    selection: Option<&Selection>,
    mark: &Watermark,
) -> Result<Output> {
    if mark.text.trim().is_empty() || !(0.01..=1.0).contains(&mark.opacity) {
        return Err(Error::usage("a watermark needs a text, and an opacity from 0.01 to 1"));
    }
    let mut editor = Editor::open(source)?;
    let label =
        TextStyle::new(Font::new(Family::Sans, true, false), 100.0, mark.color).label(mark.text);
    let (label_width, label_height) = (label.width, label.height);
    let shape = editor.import(&[label])?[0];
    let resources = dictionary! {"XObject" => dictionary! {"Mark" => shape}, "ExtGState" => dictionary! {"Faint" => dictionary! {"ca" => mark.opacity}}};
    let faint = editor.document.add_object(form(
        [label_width, label_height],
        resources,
        b"/Faint gs /Mark Do".into(),
    ));
    for page in editor.selected(selection)?.into_iter().collect::<BTreeSet<_>>() {
        let (width, height) = editor.shown_size(page);
        let (sin, cos) = height.atan2(width).sin_cos();
        let scale = 0.8
            * (width / (label_width * cos + label_height * sin))
                .min(height / (label_width * sin + label_height * cos))
                .min(2.0);
        let slant = Transform::scale(scale, scale)
            .then(Transform::rotate(height.atan2(width).to_degrees(), (0.0, 0.0)));
        editor
            .draw_over(page, &[(faint, editor.centered(page, (label_width, label_height), slant))]);
    }
    editor.save()
}

/// Text or a picture at a place on a page, as the page is shown.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stamp {
    /// From 1.
    page: usize,
    /// From the left of the page to the left of the stamp.
    x: Length,
    /// From the top of the page to the top of the stamp.
    y: Length,
    text: Option<Text>,
    /// A PNG, JPEG or GIF file.
    image: Option<String>,
    /// The width of the picture, or that at which the text wraps.
    width: Option<Length>,
    /// Of the text. The default is 10 points.
    size: Option<Length>,
    color: Option<Color>,
    #[serde(default)]
    bold: bool,
}

impl Stamp {
    fn frame(&self, folder: &Path) -> Result<Frame> {
        let style = TextStyle::new(
            Font::new(Family::Sans, self.bold, false),
            self.size.map_or(10.0, |size| size.0),
            self.color.unwrap_or_default(),
        );
        match (&self.text, &self.image, self.width) {
            (Some(Text(text)), None, None) => Ok(style.label(text)),
            (Some(Text(text)), None, Some(width)) => {
                Ok(stack(&[Block::Paragraph(Paragraph::of(text, style))], width.0))
            }
            (None, Some(path), width) => {
                let image = Image::open(folder, path)?;
                let natural = image.fit(300.0, 300.0);
                let width = width.map_or(natural.0, |width| width.0);
                Ok(Frame::of_image(image, width, width * natural.1 / natural.0))
            }
            _ => Err(Error::input("a stamp has a `text` or an `image`")),
        }
    }
}

/// Adds a JSON list of stamps, as for a form that has no fields.
pub fn stamp(source: &Source, stamps: &Source) -> Result<Output> {
    let mut editor = Editor::open(source)?;
    let pages = editor.pages();
    let mut sheets = BTreeMap::<ObjectId, Frame>::new();
    input::apply_edits(input::parse_edits(&stamps.text()?)?, |stamp: Stamp| {
        let missing = || {
            Error::input(format!("there is no page {}: the file has {}", stamp.page, pages.len()))
        };
        let &page = pages.get(stamp.page.wrapping_sub(1)).ok_or_else(missing)?;
        let (width, height) = editor.shown_size(page);
        let frame = stamp.frame(stamps.folder())?;
        if stamp.x.0 + frame.width > width + 1.0 || stamp.y.0 + frame.height > height + 1.0 {
            return Err(Error::input(format!(
                "the stamp would reach beyond the page, which is {width:.0} by {height:.0} points"
            )));
        }
        sheets
            .entry(page)
            .or_insert_with(|| Frame::new(width, height))
            .place(stamp.x.0, stamp.y.0, frame);
        Ok(())
    })?;
    let (pages, frames): (Vec<ObjectId>, Vec<Frame>) = sheets.into_iter().unzip();
    for ((page, frame), drawing) in pages.into_iter().zip(&frames).zip(editor.import(&frames)?) {
        editor.draw_over(
            page,
            &[(drawing, editor.centered(page, (frame.width, frame.height), Transform::IDENTITY))],
        );
    }
    editor.save()
}

/// A reusable drawing of a size.
fn form([width, height]: [f32; 2], resources: impl Into<Object>, content: Vec<u8>) -> Stream {
    let bounds = [0.0, 0.0, width, height].map(Object::from).to_vec();
    Stream::new(
        dictionary! {"Type" => "XObject", "Subtype" => "Form", "BBox" => bounds, "Resources" => resources},
        content,
    )
}

impl Editor {
    /// Adds frames as reusable drawings, with the fonts that they need.
    pub(crate) fn import(&mut self, frames: &[Frame]) -> Result<Vec<ObjectId>> {
        let pdf = write_pdf(frames, &Metadata::default());
        if let Some(fault) = pdf.faults().pop() {
            return Err(Error::input(fault).hint("install a font that has them, such as Noto"));
        }
        let mut drawn =
            Document::load_mem(&pdf.bytes).map_err(|error| Error::unexpected(error.to_string()))?;
        self.make_room_for(&mut drawn);
        let as_form = |(page, frame): (ObjectId, &Frame)| {
            let resources = drawn
                .get_dictionary(page)
                .ok()
                .and_then(|page| drawn.dictionary(page, "Resources"))
                .cloned();
            self.document.add_object(form(
                [frame.width, frame.height],
                resources.unwrap_or_default(),
                drawn.get_page_content(page),
            ))
        };
        let forms = drawn.page_iter().zip(frames).map(as_form).collect();
        self.document.objects.append(&mut drawn.objects);
        Ok(forms)
    }

    fn visible_box(&self, page: ObjectId) -> [f32; 4] {
        let own = |key| {
            self.document
                .rectangle(self.document.inherited(self.document.get_dictionary(page).ok()?, key)?)
        };
        let paper = own("MediaBox").unwrap_or([0.0, 0.0, 612.0, 792.0]);
        // Viewers show only as much of a crop box as lies on the paper.
        let cropped = own("CropBox").map(|[left, bottom, right, top]| {
            [left.max(paper[0]), bottom.max(paper[1]), right.min(paper[2]), top.min(paper[3])]
        });
        cropped.filter(|[left, bottom, right, top]| left < right && bottom < top).unwrap_or(paper)
    }

    fn shown_size(&self, page: ObjectId) -> (f32, f32) {
        let [left, bottom, right, top] = self.visible_box(page);
        if self.rotation(page) % 180 == 0 {
            (right - left, top - bottom)
        } else {
            (top - bottom, right - left)
        }
    }

    /// What puts a drawing of a size in the middle of a page as it is shown, after a `change` about
    /// its own. With y growing upwards, turns are anticlockwise, which undoes the page's.
    fn centered(
        &self,
        page: ObjectId,
        (width, height): (f32, f32),
        change: Transform,
    ) -> Transform {
        let [left, bottom, right, top] = self.visible_box(page);
        Transform::translate(-width / 2.0, -height / 2.0)
            .then(change)
            .then(Transform::rotate(self.rotation(page) as f32, (0.0, 0.0)))
            .then(Transform::translate(f32::midpoint(left, right), f32::midpoint(bottom, top)))
    }

    /// Shows reusable drawings on top of a page, each through a transform.
    pub(crate) fn draw_over(&mut self, id: ObjectId, drawings: &[(ObjectId, Transform)]) {
        let Ok(page) = self.document.get_dictionary(id) else { return };
        // Copies, since other pages may share these.
        let mut resources = self
            .document
            .inherited(page, "Resources")
            .and_then(|own| own.as_dict().ok())
            .cloned()
            .unwrap_or_default();
        let mut shapes: Dictionary =
            self.document.dictionary(&resources, "XObject").cloned().unwrap_or_default();
        let mut content = String::from("\nQ\n");
        for &(shape, Transform(matrix)) in drawings {
            let mut name = format!("Over{}", shapes.len());
            while shapes.has(name.as_bytes()) {
                name.push('x');
            }
            content.extend([
                "q ",
                &matrix.map(|number| format!("{number:.4}")).join(" "),
                " cm /",
                &name,
                " Do Q\n",
            ]);
            shapes.set(name, shape);
        }
        resources.set("XObject", shapes);
        // The old content is bracketed, since it need not undo its own transforms.
        let old = self.document.get_page_contents(id);
        let [before, after] = ["q\n".to_owned(), content]
            .map(|text| self.document.add_object(Stream::new(Dictionary::new(), text.into())));
        self.set(
            id,
            "Contents",
            [before].into_iter().chain(old).chain([after]).map(Object::from).collect::<Vec<_>>(),
        );
        self.set(id, "Resources", resources);
    }
}
