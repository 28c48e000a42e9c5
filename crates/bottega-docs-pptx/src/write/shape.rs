//! Content as a shape, made to fit the place that it is given.

use bottega_docs_core::{Error, Image, Result};
use bottega_docs_office::xml::Element;
use bottega_docs_office::{chart, drawing};
use bottega_docs_render::Rect;

use super::{Builder, Typist, takes};
use crate::plan::{Content, Kind, Line};
use crate::shapes::{self, placement, role};
use crate::stage::Stage;

/// The sizes to which text shrinks, in percent, before it goes on to another slide.
const SCALES: [u32; 5] = [100, 92, 85, 77, 70];
/// No placeholder holds more paragraphs than this, so no more are measured.
const MAX_LINES: usize = 80;

/// A place on a slide, and the identity of the shape that is to fill it.
pub(crate) struct Slot<'a> {
    pub(crate) id: u64,
    pub(crate) area: Rect,
    /// The placeholder, on the layout or on the slide, if the place is one.
    pub(crate) placeholder: Option<&'a Element>,
}

impl<'a> Slot<'a> {
    pub(crate) fn of(stage: &Stage, shape: &'a Element, id: u64) -> Self {
        Self {
            id,
            area: stage.bounds(shape).unwrap_or_default(),
            placeholder: shapes::placeholder(shape).map(|_| shape),
        }
    }

    fn start(&self, kind: &str, name: &str, fills_placeholder: bool) -> Element {
        let mut link =
            self.placeholder.and_then(shapes::placeholder).filter(|_| fills_placeholder).cloned();
        if let Some(link) = &mut link {
            link.unset("hasCustomPrompt");
        }
        shapes::start(kind, self.id, &format!("{name} {}", self.id), link)
    }

    pub(super) fn text_shape(&self, paragraphs: Vec<Element>) -> Element {
        let (name, own_place) = match self.placeholder.and_then(role) {
            Some("title") => ("Title", None),
            Some("ftr") => ("Footer", None),
            Some("sldNum") => ("Slide Number", None),
            Some(_) => ("Text", None),
            None => ("Text", Some([placement("a:xfrm", self.area), drawing::rectangle()])),
        };
        let properties = Element::new("p:spPr").with_children(own_place.into_iter().flatten());
        let mut shape = self
            .start("Sp", name, true)
            .with_children([properties, shapes::text_body("p:txBody", paragraphs)]);
        if let Some(kind) = shape
            .find_mut(&|element| element.name == "p:cNvSpPr")
            .filter(|_| self.placeholder.is_none())
        {
            kind.set("txBox", 1);
        }
        shape
    }
}

impl Builder<'_> {
    /// The shape for some content on the slide in `part`, and what of it there was no room for.
    pub(crate) fn shape(
        &mut self,
        stage: &Stage,
        part: &str,
        slot: &Slot,
        content: Content,
    ) -> Result<(Element, Option<Content>)> {
        let suits = slot.placeholder.is_some_and(|placeholder| takes(placeholder, &content));
        let frame = |name, area, graphic| {
            slot.start("GraphicFrame", name, suits)
                .with_children([placement("p:xfrm", area), graphic])
        };
        Ok(match content {
            Content::Text(lines) => return self.text(stage, part, slot, lines),
            Content::Table(table) => {
                let (graphic, height, rest) = self.table(stage, part, slot.area, table)?;
                (frame("Table", Rect { height, ..slot.area }, graphic), rest.map(Content::Table))
            }
            Content::Chart(chart) => {
                let font_size =
                    (slot.area.height.min(slot.area.width) / 22.0).clamp(10.0, 14.0).round();
                let id =
                    chart::add_embedded(&mut self.deck.package, part, "ppt", &chart, font_size)?;
                (
                    described(
                        frame("Chart", slot.area, chart::graphic(&id)),
                        chart.title.as_deref().unwrap_or_default(),
                    ),
                    None,
                )
            }
            Content::Image { path, description } => {
                let image = Image::open(self.folder, &path)?;
                let id = self.deck.package.add_image(part, "ppt/media", &image)?;
                let properties = Element::new("p:spPr").with_children(
                    (slot.placeholder.and_then(role) != Some("pic")).then(drawing::rectangle),
                );
                let mut picture = slot
                    .start("Pic", "Picture", suits)
                    .with_children([Element::new("p:blipFill"), properties]);
                fit_picture(&mut picture, &image, &id, slot.area);
                (described(picture, &description), None)
            }
        })
    }

    fn text(
        &mut self,
        stage: &Stage,
        part: &str,
        slot: &Slot,
        mut lines: Vec<Line>,
    ) -> Result<(Element, Option<Content>)> {
        let inherits_bullets =
            slot.placeholder.is_some_and(|placeholder| stage.has_bullets(placeholder));
        let trial = |lines: &[Line], scales: &[u32]| {
            let paragraphs =
                Typist { inherits_bullets, ..Typist::default() }.paragraphs(lines).ok()?;
            self.shrink(stage, &mut slot.text_shape(paragraphs), slot.area, scales).then_some(())
        };
        let mut rest = Vec::new();
        if lines.len() > MAX_LINES || trial(&lines, &SCALES).is_none() {
            let fitting = (1..lines.len().min(MAX_LINES))
                .take_while(|&count| trial(&lines[..count], &SCALES[..2]).is_some())
                .count();
            // Slides share the lines evenly, and break before an item of the top level if they can.
            let even = lines.len().div_ceil(lines.len().div_ceil(fitting.max(1)));
            let is_clean = |&count: &usize| {
                lines.get(count).is_some_and(|next| next.level == 0)
                    && lines[count - 1].kind != Kind::Heading
            };
            rest = lines.split_off((even.div_ceil(2)..=even).rfind(is_clean).unwrap_or(even));
        }
        let mut typist = Typist {
            links: Some((&mut self.deck.package, part)),
            models: Vec::new(),
            inherits_bullets,
        };
        let mut shape = slot.text_shape(typist.paragraphs(&lines)?);
        if !self.shrink(stage, &mut shape, slot.area, &SCALES) {
            let start: String = shapes::text(&shape).chars().take(40).collect();
            return Err(Error::input(format!(
                "the text that starts `{start}` is too long for its place"
            ))
            .hint("shorten it, divide it into paragraphs, or move some to the notes"));
        }
        Ok((shape, (!rest.is_empty()).then_some(Content::Text(rest))))
    }

    /// Grows an existing shape or shrinks its text if that overflows, as PowerPoint does in typing.
    pub(crate) fn refit(&self, stage: &Stage, shape: &mut Element) {
        let Some(area) = stage.bounds(shape) else { return };
        let text = stage
            .measure(&self.deck.package, |painter| painter.text(shape, (area.width, area.height)));
        if let Some(text) = text.filter(|text| text.grows && role(shape).is_none()) {
            return shapes::set_area(shape, Rect { height: area.height + text.overflow, ..area });
        }
        let mut shrunk = shape.clone();
        if let Some(fit) = shrunk.find_mut(&|element| element.name == "a:normAutofit") {
            fit.attributes.clear();
        }
        if self.shrink(stage, &mut shrunk, area, &SCALES) {
            *shape = shrunk;
        }
    }

    /// Gives a shape's text the first of `scales` at which it fits, and says if there is one.
    fn shrink(&self, stage: &Stage, shape: &mut Element, area: Rect, scales: &[u32]) -> bool {
        scales.iter().any(|&scale| {
            if let Some(settings) =
                shape.find_mut(&|element| element.name == "a:bodyPr").filter(|_| scale < 100)
            {
                settings.retain(|setting| !setting.name.to_lowercase().ends_with("autofit"));
                let fit = Element::new("a:normAutofit")
                    .with("fontScale", scale * 1000)
                    .with("lnSpcReduction", if scale < 90 { 10_000 } else { 0 });
                settings.insert_ordered(
                    fit,
                    &[
                        "a:prstTxWarp",
                        "a:normAutofit",
                        "a:scene3d",
                        "a:sp3d",
                        "a:flatTx",
                        "a:extLst",
                    ],
                );
            }
            let text = stage.measure(&self.deck.package, |painter| {
                painter.text(shape, (area.width, area.height))
            });
            text.is_none_or(|text| text.overflow <= 1.0)
        })
    }
}

fn described(mut shape: Element, description: &str) -> Element {
    if let Some(identity) = shape.find_mut(&|element| element.name == "p:cNvPr") {
        identity.set("descr", description);
    }
    shape
}

/// Makes a `p:pic` show an image undistorted: cropped to fill a placeholder for pictures, and
/// otherwise whole, in the middle of `area`.
pub(crate) fn fit_picture(picture: &mut Element, image: &Image, link: &str, area: Rect) {
    let (width, height) = (f32::from(image.width), f32::from(image.height));
    let scales = (area.width / width, area.height / height);
    let [blip, stretch] = drawing::stretched_picture(link);
    let (crop, area) = if role(picture) == Some("pic") {
        let cut = |scale: f32| {
            ((1.0 - scale / scales.0.max(scales.1).max(f32::EPSILON)) * 50_000.0).round()
        };
        let (across, down) = (cut(scales.0), cut(scales.1));
        (
            Some(
                Element::new("a:srcRect")
                    .with("l", across)
                    .with("t", down)
                    .with("r", across)
                    .with("b", down),
            ),
            area,
        )
    } else {
        let (scale, (x, y)) = (scales.0.min(scales.1), area.center());
        (
            None,
            Rect::new(
                x - width * scale / 2.0,
                y - height * scale / 2.0,
                width * scale,
                height * scale,
            ),
        )
    };
    *picture.ensure("p:blipFill", &[]) =
        Element::new("p:blipFill").with_child(blip).with_children(crop).with_child(stretch);
    shapes::set_area(picture, area);
}
