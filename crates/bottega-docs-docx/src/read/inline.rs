//! What a paragraph holds, as Markdown. Tracked changes are marked as `CriticMarkup` has them.

use bottega_docs_core::Result;
use bottega_docs_core::markdown::{Span, SpanStyle, escape, picture, push_spans};
use bottega_docs_office::graphic;
use bottega_docs_office::xml::Element;

use super::blocks::Line;
use super::{MAX_QUOTED, Reader, math};
use crate::markup::contents;
use crate::revisions::adds;
use crate::text;

#[derive(Default)]
pub(super) struct Inline {
    pub(super) markdown: String,
    /// Text boxes and charts, which come after the paragraph that they are anchored in.
    pub(super) following: Vec<Line>,
    pub(super) is_shown: bool,
    is_flat: bool,
    /// Text that is not yet in `markdown`.
    spans: Vec<Span>,
}

impl Inline {
    pub(super) fn new(is_flat: bool, is_shown: bool) -> Self {
        Self { is_shown, is_flat, ..Self::default() }
    }

    pub(super) fn flush(&mut self) {
        push_spans(&mut self.markdown, &std::mem::take(&mut self.spans));
    }

    fn push_markdown(&mut self, markdown: &str) {
        self.flush();
        self.markdown.push_str(markdown);
    }
}

/// The label of a note or a comment, or of a reference to one.
pub(super) fn label(element: &Element) -> String {
    let prefix =
        ["endnote", "comment"].into_iter().find(|kind| element.local_name().starts_with(kind));
    format!("{}{}", prefix.map_or("", |kind| &kind[..1]), element.get("w:id").unwrap_or_default())
}

impl Reader<'_> {
    pub(super) fn inlines(
        &mut self,
        parent: &Element,
        link: Option<&str>,
        inline: &mut Inline,
    ) -> Result<()> {
        let children = contents(parent);
        for (index, &child) in children.iter().enumerate() {
            match child.name.as_str() {
                "w:r" => self.run(child, link, inline)?,
                "w:hyperlink" => {
                    let target = child
                        .get("r:id")
                        .and_then(|id| self.links.get(id))
                        .map(|link| link.target.as_str());
                    let address = target.map(|target| match child.get("w:anchor") {
                        Some(anchor) => format!("{target}#{anchor}"),
                        None => target.to_owned(),
                    });
                    self.inlines(child, address.as_deref(), inline)?;
                }
                "w:fldSimple" => {
                    let own =
                        child.get("w:instr").and_then(|code| text::argument(code, "HYPERLINK"));
                    self.inlines(child, own.or(link), inline)?;
                }
                "w:commentRangeStart" => self.open_comments.push(label(child)),
                "w:commentRangeEnd" => self.open_comments.retain(|open| *open != label(child)),
                "m:oMath" => inline.push_markdown(&format!("${}$", math::latex(child))),
                "m:oMathPara" => inline.push_markdown(&format!("$${}$$", math::latex(child))),
                _ => {
                    let Some(is_added) = adds(child) else { continue };
                    let same_author = |index: Option<usize>| {
                        let other = children
                            .get(index?)
                            .filter(|other| other.get("w:author") == child.get("w:author"));
                        adds(other?)
                    };
                    let before = same_author(index.checked_sub(1));
                    let after = same_author(Some(index + 1));
                    let (opening, closing) = if is_added { ("{++", "++}") } else { ("{--", "--}") };
                    if before != Some(is_added) {
                        inline.push_markdown(opening);
                    }
                    self.inlines(child, link, inline)?;
                    if after != Some(is_added) {
                        inline.push_markdown(closing);
                    }
                    if after.is_none() {
                        inline.push_markdown(&format!(
                            "{{>>{}<<}}",
                            escape(child.get("w:author").unwrap_or_default())
                        ));
                    }
                }
            }
        }
        Ok(())
    }

    fn run(&mut self, run: &Element, link: Option<&str>, inline: &mut Inline) -> Result<()> {
        let format = self.styles.of_run(run.child("w:rPr"));
        for child in contents(run) {
            self.fields.track(child);
            let characters = text::characters(child);
            if !characters.is_empty() && !self.fields.hides_text() {
                for comment in &self.open_comments {
                    let quote = self.quotes.entry(comment.clone()).or_default();
                    quote.extend(
                        characters.chars().take((MAX_QUOTED * 4).saturating_sub(quote.len())),
                    );
                }
                let style = SpanStyle {
                    bold: format.is_on("w:b"),
                    italic: format.is_on("w:i"),
                    underline: format.is_on("w:u") && format.value("w:u").is_some(),
                    strike: format.is_on("w:strike") || format.is_on("w:dstrike"),
                    superscript: format.value("w:vertAlign") == Some("superscript"),
                    subscript: format.value("w:vertAlign") == Some("subscript"),
                    link: link.or(self.fields.link()).map(String::from),
                    ..SpanStyle::default()
                };
                inline.spans.push(Span { text: characters, style });
            }
            match child.name.as_str() {
                "w:footnoteReference" | "w:endnoteReference" | "w:commentReference"
                    if inline.is_shown =>
                {
                    inline.push_markdown(&format!("[^{}]", label(child)));
                    self.references.insert(label(child));
                }
                "w:fldChar" => {
                    if let Some(mark) = text::check_box(child) {
                        inline.push_markdown(mark);
                    }
                }
                "w:br" if child.get("w:type").is_some_and(|kind| kind != "textWrapping") => {
                    inline.push_markdown(" ");
                }
                "w:ruby" => {
                    child
                        .all("w:rubyBase")
                        .try_for_each(|base| self.inlines(base, link, inline))?;
                }
                "w:drawing" | "w:pict" | "w:object" => {
                    let description =
                        child.find("wp:docPr").and_then(|properties| properties.get("descr"));
                    self.drawing(child, description.unwrap_or_default(), inline)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn drawing(&mut self, element: &Element, description: &str, inline: &mut Inline) -> Result<()> {
        match element.name.as_str() {
            "w:txbxContent" => {
                inline.following.extend(self.blocks(element, inline.is_flat)?);
                return Ok(());
            }
            "a:blip" | "v:imagedata" => {
                let id =
                    ["r:embed", "r:link", "r:id"].into_iter().find_map(|name| element.get(name));
                if let Some(link) = id.and_then(|id| self.links.get(id)) {
                    inline.push_markdown(&picture(description, &link.target));
                }
            }
            "v:textpath" => {
                inline.push_markdown(&escape(element.get("string").unwrap_or_default()));
            }
            "a:graphicData" if inline.is_shown => {
                inline.following.extend(
                    graphic::to_markdown(&self.document.package, &self.links, element)?
                        .map(Line::new),
                );
            }
            _ => {}
        }
        contents(element).into_iter().try_for_each(|child| self.drawing(child, description, inline))
    }
}
