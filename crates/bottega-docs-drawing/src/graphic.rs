//! What a graphic frame or a document's drawing holds.

use bottega_docs_office::chart;
use bottega_docs_office::xml::Element;
use bottega_docs_render::{self as render, Frame, Transform};

use crate::{Painter, local};

impl Painter<'_> {
    /// An `a:graphicData` at a size. A table is as high as its rows need.
    pub fn graphic(&self, data: &Element, size: (f32, f32)) -> Frame {
        let Some(content) = data.elements().next() else { return Frame::new(size.0, size.1) };
        let drawn = match content.local_name() {
            "tbl" => Some(self.table(content)),
            "chart" => self.chart(content, size),
            "relIds" => self.diagram(content, size),
            "wsp" | "wgp" | "wpc" => Some(self.alone(content, size)),
            // An embedded object shows as a picture.
            _ => data
                .descendants()
                .find(|element| element.local_name() == "pic")
                .map(|picture| self.alone(picture, size)),
        };
        drawn.unwrap_or_else(|| self.assets.omit(&data.to_string(), size))
    }

    fn alone(&self, shape: &Element, (width, height): (f32, f32)) -> Frame {
        let mut frame = Frame::new(width, height);
        self.draw_at(shape, frame.bounds(), Transform::IDENTITY, None, &mut frame);
        frame
    }

    fn linked(&self, id: &str) -> Option<Element> {
        self.assets.package.read_xml(self.links.part(id)?).ok()
    }

    fn chart(&self, reference: &Element, size: (f32, f32)) -> Option<Frame> {
        let space =
            self.linked(reference.get("r:id")?).filter(|space| space.name == "c:chartSpace")?;
        let properties = space.child("c:txPr").or_else(|| {
            let labelled =
                |element: &&Element| element.name == "c:legend" || element.name.ends_with("Ax");
            space.descendants().filter(labelled).find_map(|element| element.child("c:txPr"))
        });
        let font_size =
            properties.and_then(|properties| properties.find("a:defRPr")?.parsed::<f32>("sz"));
        let theme = self.palette.mapped();
        let font_size = font_size.map_or(10.0, |size| (size / 100.0).clamp(4.0, 40.0));
        Some(render::chart::draw(&chart::read(&space, &theme), &theme, size, font_size))
    }

    /// Office saves a diagram's finished shapes beside its data.
    fn diagram(&self, references: &Element, (width, height): (f32, f32)) -> Option<Frame> {
        let data = self.linked(references.get("r:dm")?)?;
        let id = data
            .descendants()
            .find(|element| element.local_name() == "dataModelExt")?
            .get("relId")?;
        let links = self.assets.package.links(self.links.part(id)?).ok()?;
        let mut frame = Frame::new(width, height);
        // A frame in a diagram could lead back to the diagram, and Office writes none.
        let drawing = self.linked(id).filter(|drawing| drawing.find("a:graphicData").is_none())?;
        for shape in local(&drawing, "spTree")?.elements() {
            Painter { links: &links, ..*self }.draw(shape, &mut frame);
        }
        Some(frame)
    }
}
