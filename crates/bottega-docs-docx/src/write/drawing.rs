//! Pictures and charts, each in a paragraph of its own.

use bottega_docs_core::chart::Chart;
use bottega_docs_core::{Image, Length, Result};
use bottega_docs_office::xml::{Element, namespaces};
use bottega_docs_office::{chart, drawing};

use super::Writer;
use crate::markup::{self, run, set_paragraph_property};

const CHART_FONT_SIZE: f32 = 9.5;

impl Writer<'_> {
    /// A picture, and its description as a caption.
    pub(super) fn picture(&mut self, path: &str, description: &str) -> Result<Vec<Element>> {
        let image = Image::open(self.folder, path)?;
        let (width, height) = image.fit(self.size.0, self.size.1 * 0.8);
        let document = &mut self.draft.document;
        let id =
            document.package.add_image(&document.stories[self.story].part, "word/media", &image)?;
        let identity = [
            Element::new("pic:cNvPr").with("id", 0).with("name", "Picture"),
            Element::new("pic:cNvPicPr"),
        ];
        let picture =
            Element::new("pic:pic").with("xmlns:pic", namespaces::PICTURE).with_children([
                Element::new("pic:nvPicPr").with_children(identity),
                Element::new("pic:blipFill").with_children(drawing::stretched_picture(&id)),
                Element::new("pic:spPr").with_children([
                    drawing::placement("a:xfrm", [0.0, 0.0, width, height]),
                    drawing::rectangle(),
                ]),
            ]);
        let data =
            Element::new("a:graphicData").with("uri", namespaces::PICTURE).with_child(picture);
        let graphic =
            Element::new("a:graphic").with("xmlns:a", namespaces::DRAWING).with_child(data);
        let mut figure = self.figure(graphic, description, (width, height))?;
        if description.is_empty() {
            return Ok(vec![figure]);
        }
        set_paragraph_property(&mut figure, Element::new("w:keepNext"));
        Ok(vec![figure, self.plain("caption", description)?])
    }

    pub(super) fn chart(&mut self, chart: &Chart) -> Result<Element> {
        let document = &mut self.draft.document;
        let id = chart::add_embedded(
            &mut document.package,
            &document.stories[self.story].part,
            "word",
            chart,
            CHART_FONT_SIZE,
        )?;
        let size = (self.size.0, (self.size.0 * 0.52).min(self.size.1 * 0.7));
        self.figure(chart::graphic(&id), chart.title.as_deref().unwrap_or_default(), size)
    }

    fn figure(
        &mut self,
        graphic: Element,
        description: &str,
        (width, height): (f32, f32),
    ) -> Result<Element> {
        let id = self.draft.ids.take();
        let inline =
            Element::new("wp:inline").with("xmlns:wp", namespaces::WORD_DRAWING).with_children([
                Element::new("wp:extent")
                    .with("cx", Length(width).emu())
                    .with("cy", Length(height).emu()),
                Element::new("wp:docPr")
                    .with("id", id)
                    .with("name", format!("Figure {id}"))
                    .with("descr", description),
                graphic,
            ]);
        let drawing = Element::new("w:drawing").with_child(inline);
        Ok(markup::paragraph(&self.draft.paragraph_style("Figure")?)
            .with_child(run(None, [drawing])))
    }
}
