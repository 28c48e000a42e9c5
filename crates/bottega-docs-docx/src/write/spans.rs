//! Runs, links and footnotes.

use bottega_docs_core::markdown::Span;
use bottega_docs_core::{Error, Result};
use bottega_docs_office::xml::Element;

use super::blocks::Setting;

use super::contents::HEADING_LINK;
use super::{Model, Writer};
use crate::document::Kind;
use crate::markup::{self, RUN_PROPERTIES, run, run_content, valued};

impl Writer<'_> {
    /// Runs in the `base` format, with each span's emphasis on top.
    pub(super) fn runs(&mut self, spans: &[Span], base: Option<&Element>) -> Result<Vec<Element>> {
        let mut written = Vec::new();
        for spans in spans.chunk_by(|one, other| one.style.link == other.style.link) {
            let runs = spans.iter().map(|span| self.run(span, base)).collect::<Result<Vec<_>>>()?;
            match spans[0].style.link.as_deref().filter(|link| !link.is_empty()) {
                Some(link) => written.push(self.link(link)?.with_children(runs)),
                None => written.extend(runs),
            }
        }
        Ok(written)
    }

    fn link(&mut self, address: &str) -> Result<Element> {
        if let Some(heading) = address.strip_prefix('#') {
            return Ok(Element::new("w:hyperlink").with(HEADING_LINK, heading));
        }
        let document = &mut self.draft.document;
        let part = &document.stories[self.story].part;
        let id =
            document.package.relate_external(part, "hyperlink", &address.replace(' ', "%20"))?;
        Ok(Element::new("w:hyperlink").with("r:id", id))
    }

    fn run(&mut self, Span { text, style }: &Span, base: Option<&Element>) -> Result<Element> {
        if style.footnote {
            return self.footnote(text);
        }
        let named =
            if style.link.is_some() { Some("Hyperlink") } else { style.code.then_some("Code") };
        let named = named.map(|name| self.draft.style(name)).transpose()?;
        let emphases = [
            named.map(|id| valued("w:rStyle", id)),
            style.bold.then(|| Element::new("w:b")),
            style.italic.then(|| Element::new("w:i")),
            style.strike.then(|| Element::new("w:strike")),
            style.underline.then(|| valued("w:u", "single")),
            style.superscript.then(|| valued("w:vertAlign", "superscript")),
            style.subscript.then(|| valued("w:vertAlign", "subscript")),
        ];
        let mut format = base.cloned().unwrap_or_else(|| Element::new("w:rPr"));
        for emphasis in emphases.into_iter().flatten() {
            format.replace_ordered(emphasis, RUN_PROPERTIES);
        }
        Ok(run(Some(&format), run_content(text)))
    }

    /// Adds a footnote, and returns the run that refers to it.
    fn footnote(&mut self, label: &str) -> Result<Element> {
        let Some(blocks) = self.footnotes.get(label).filter(|_| self.story == 0) else {
            return Err(Error::input(format!(
                "the footnote `{label}` is not in the body, and Word allows it nowhere else"
            )));
        };
        let story = self.footnote_story()?;
        let mut writer = Writer { draft: self.draft, story, model: Model::default(), ..*self };
        let mut paragraphs = writer.blocks(blocks, Setting::Styled("footnote text"))?;
        if paragraphs.first().is_none_or(|first| first.child("w:pPr").is_none()) {
            paragraphs.insert(0, markup::paragraph(&self.draft.style("footnote text")?));
        }
        let format = Element::new("w:rPr")
            .with_child(valued("w:rStyle", self.draft.style("footnote reference")?));
        let mark =
            [run(Some(&format), [Element::new("w:footnoteRef")]), run(None, run_content(" "))];
        paragraphs[0].children.splice(1..1, mark.map(Into::into));
        let id = self.draft.footnote_ids.take();
        let notes = self.draft.document.stories[story].content_mut();
        notes.push(Element::new("w:footnote").with("w:id", id).with_children(paragraphs));
        Ok(run(Some(&format), [Element::new("w:footnoteReference").with("w:id", id)]))
    }

    fn footnote_story(&mut self) -> Result<usize> {
        let document = &mut self.draft.document;
        if let Some(index) = document.stories.iter().position(|story| story.kind == Kind::Footnotes)
        {
            return Ok(index);
        }
        let rules = [(-1, "separator"), (0, "continuationSeparator")].map(|(id, kind)| {
            let rule =
                Element::new("w:p").with_child(run(None, [Element::new(&format!("w:{kind}"))]));
            Element::new("w:footnote").with("w:type", kind).with("w:id", id).with_child(rule)
        });
        Ok(document.add_story(Kind::Footnotes, markup::root("w:footnotes").with_children(rules))?.0)
    }
}
