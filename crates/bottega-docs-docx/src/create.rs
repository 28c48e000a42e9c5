//! A new document from Markdown.

use std::path::Path;

use bottega_docs_core::settings::{BYLINE_SEPARATOR, check_margin, running_parts};
use bottega_docs_core::{
    Error, Output, PageSize, Result, Source, Theme, markdown, with_page_settings,
};
use bottega_docs_office::xml::Element;
use bottega_docs_office::{Package, properties, theme};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::document::{Document, Kind};
use crate::edit::Inventory;
use crate::layout::text_area;
use crate::markup::{
    self, PARAGRAPH_PROPERTIES, SECTION_PROPERTIES, field, run, run_content,
    set_paragraph_property, twips, valued,
};
use crate::write::{Draft, List, Model, Writer, built_in_styles};

const MAIN: &str = "word/document.xml";
const MARGIN: f32 = 72.0;

with_page_settings! {
    /// The `key: value` lines between two `---` lines at the top of the Markdown.
    #[derive(Default, Deserialize, JsonSchema)]
    #[serde(default, deny_unknown_fields)]
    pub struct Settings {
        /// A .docx or .dotx file whose styles, page set-up, headers and footers are used.
        template: Option<String>,
        /// For a contract: top headings are numbered 1, and the numbered lists in them 1.1, (a) and
        /// (i).
        clauses: bool,
        /// For spelling and hyphenation, such as `en-GB`.
        language: Option<String>,
    }
}

/// Makes a document from a Markdown file. `template` goes before the one that the file names.
pub fn create(source: &Source, template: Option<&Path>) -> Result<Output> {
    let (settings, content) = Settings::read(source)?;
    let template = template
        .map(Path::to_owned)
        .or_else(|| Some(source.folder().join(settings.template.as_ref()?)));
    let document = match (&template, settings.theme) {
        (Some(_), Some(_)) => {
            return Err(Error::input("a template has a theme of its own").hint("leave out `theme`"));
        }
        (Some(path), None) => emptied(Document::open(&Source::open(path)?)?)?,
        (None, theme) => blank(&Theme::named(theme.unwrap_or_default()))?,
    };
    let mut draft = Draft::new(document)?;
    let mut section = draft
        .document
        .body()
        .child("w:sectPr")
        .cloned()
        .unwrap_or_else(|| Element::new("w:sectPr"));
    settings.set_up_page(&mut section)?;
    let model = settings.adjust_styles(&mut draft)?;
    let size = text_area(&section);
    let usual_footer = format!(
        "{} | {{page}}",
        settings.title.as_deref().unwrap_or_default().replace(['|', '{', '}'], " ")
    );
    let footer = settings.footer.as_ref().or(template.is_none().then_some(&usual_footer));
    for (kind, text) in [(Kind::Header, settings.header.as_ref()), (Kind::Footer, footer)] {
        let text = text.filter(|text| template.is_some() || !text.is_empty());
        text.map_or(Ok(()), |text| set_running_text(&mut draft, &mut section, kind, text))?;
    }

    let mut writer = Writer {
        draft: &mut draft,
        story: 0,
        folder: source.folder(),
        size,
        model,
        footnotes: &content.footnotes,
    };
    let mut blocks = settings.title_block(&mut writer)?;
    let new_page =
        (settings.cover && !content.blocks.is_empty()).then_some(markdown::Block::PageBreak);
    blocks.extend(writer.write(&new_page.into_iter().chain(content.blocks).collect::<Vec<_>>())?);
    if blocks.last().is_none_or(|last| last.name != "w:p") {
        blocks.push(Element::new("w:p"));
    }
    *draft.document.stories[0].content_mut() =
        Element::new("w:body").with_children(blocks).with_child(section);
    draft.link_headings(&mut |_, _| {})?;
    properties::write(
        &mut draft.document.package,
        settings.title.as_deref(),
        settings.author.as_deref(),
    )?;
    draft.save().map(Output::from)
}

fn blank(theme: &Theme) -> Result<Document> {
    let mut package = Package::default();
    package.add_xml(
        MAIN,
        &markup::content_type("document.main"),
        &markup::root("w:document").with_child(Element::new("w:body")),
    )?;
    package.relate("", "officeDocument", MAIN)?;
    theme::add(&mut package, MAIN, "word/theme/theme1.xml", theme)?;
    let mut document = Document::of(package)?;
    document.write_linked("styles", &built_in_styles(theme)?)?;
    // Without this, Word opens the file in its compatibility mode.
    let mode = valued("w:compatSetting", 15)
        .with("w:name", "compatibilityMode")
        .with("w:uri", "http://schemas.microsoft.com/office/word");
    document.write_linked(
        "settings",
        &markup::root("w:settings").with_child(Element::new("w:compat").with_child(mode)),
    )?;
    Ok(document)
}

/// A template without its text, macros, and all that only those used.
fn emptied(mut document: Document) -> Result<Document> {
    let inventory = Inventory::of(&document);
    let sections: Vec<&Element> =
        document.body().descendants().filter(|element| element.name == "w:sectPr").collect();
    let mut section =
        document.body().child("w:sectPr").cloned().unwrap_or_else(|| Element::new("w:sectPr"));
    // A section takes the headers and footers that it lacks from those before it.
    for reference in sections
        .iter()
        .rev()
        .flat_map(|section| section.elements())
        .filter(|child| child.name.ends_with("Reference"))
    {
        if !section.all(&reference.name).any(|own| own.get("w:type") == reference.get("w:type")) {
            section.children.insert(0, reference.clone().into());
        }
    }
    *document.stories[0].content_mut() = Element::new("w:body").with_child(section);
    inventory.tidy(&mut document)?;
    document.package.make_plain("docx")?;
    Ok(document)
}

impl Settings {
    fn set_up_page(&self, section: &mut Element) -> Result<()> {
        let old = section
            .child("w:pgSz")
            .and_then(|size| markup::points(size, "w:w").zip(markup::points(size, "w:h")));
        let (one, other) = self
            .size
            .map(|size| size.points(false))
            .or(old)
            .unwrap_or(PageSize::default().points(false));
        let is_landscape =
            self.landscape.unwrap_or(old.is_some_and(|(width, height)| width > height));
        let (width, height) =
            if is_landscape == (one > other) { (one, other) } else { (other, one) };
        let size = Element::new("w:pgSz").with("w:w", twips(width)).with("w:h", twips(height));
        section.replace_ordered(
            size.with("w:orient", if is_landscape { "landscape" } else { "portrait" }),
            SECTION_PROPERTIES,
        );
        if let Some(margin) = self
            .margin
            .map(|margin| margin.0)
            .or(section.child("w:pgMar").is_none().then_some(MARGIN))
        {
            check_margin(margin, (width, height))?;
            let sides =
                [("w:top", margin), ("w:right", margin), ("w:bottom", margin), ("w:left", margin)];
            let all = sides.into_iter().chain([
                ("w:header", margin / 2.0),
                ("w:footer", margin / 2.0),
                ("w:gutter", 0.0),
            ]);
            let margins = all.fold(Element::new("w:pgMar"), |margins, (side, points)| {
                margins.with(side, twips(points))
            });
            section.replace_ordered(margins, SECTION_PROPERTIES);
        }
        if self.cover {
            section.replace_ordered(Element::new("w:titlePg"), SECTION_PROPERTIES);
        }
        Ok(())
    }

    /// Returns what the body's paragraphs and lists are to be like.
    fn adjust_styles(&self, draft: &mut Draft) -> Result<Model> {
        if let Some(language) = &self.language
            && let Some(default) =
                draft.styles.root.find_mut(&|element| element.name == "w:rPrDefault")
        {
            default
                .ensure("w:rPr", &[])
                .ensure("w:lang", markup::RUN_PROPERTIES)
                .set("w:val", language);
            draft.styles.is_changed = true;
        }
        let id = (self.numbered || self.clauses)
            .then(|| draft.number_headings(self.clauses))
            .transpose()?;
        let list = id.filter(|_| self.clauses).map(|id| List { id, depth: 1, has_bullets: false });
        Ok(Model { list, ..Model::default() })
    }

    fn title_block(&self, writer: &mut Writer) -> Result<Vec<Element>> {
        let byline = self.byline(BYLINE_SEPARATOR).filter(|_| self.title.is_some());
        let lines =
            [("Title", &self.title), ("Subtitle", &self.subtitle), ("Byline", &byline)].into_iter();
        let mut paragraphs: Vec<Element> = lines
            .filter_map(|(style, text)| Some(writer.plain(style, text.as_ref()?)))
            .collect::<Result<_>>()?;
        if let Some(first) = paragraphs.first_mut().filter(|_| self.cover) {
            let spacing =
                markup::properties_mut(first, "w:pPr").ensure("w:spacing", PARAGRAPH_PROPERTIES);
            spacing.set("w:before", twips(writer.size.1 * 0.3));
        }
        Ok(paragraphs)
    }
}

/// Sets a section's header or footer.
fn set_running_text(
    draft: &mut Draft,
    section: &mut Element,
    kind: Kind,
    text: &str,
) -> Result<()> {
    let pieces = running_parts(kind.name(), text)?;
    let width = text_area(section).0;
    let style = draft.style(kind.name())?;
    let inherited = draft
        .styles
        .chain(Some(&style))
        .filter_map(|style| style.path(&["w:pPr", "w:tabs"]))
        .flat_map(Element::elements);
    let cleared = inherited.map(|stop| stop.clone().with("w:val", "clear"));
    let stops = [("center", width / 2.0), ("right", width)]
        .map(|(align, at)| valued("w:tab", align).with("w:pos", twips(at)));
    let tabs = Element::new("w:tabs")
        .with_children(cleared)
        .with_children(stops.into_iter().skip(usize::from(pieces.len() < 3)));
    let mut paragraph = markup::paragraph(&style);
    set_paragraph_property(&mut paragraph, tabs);
    for piece in pieces.join("\t").split_inclusive('}') {
        let fields = [("{page}", "PAGE"), ("{pages}", "NUMPAGES")].into_iter();
        let found = fields
            .into_iter()
            .find_map(|(name, code)| Some((piece.strip_suffix(name)?, field(code, "1"))));
        let (words, field) = found.unwrap_or((piece, Vec::new()));
        paragraph = paragraph.with_child(run(None, run_content(words))).with_children(field);
    }
    let root =
        markup::root(if kind == Kind::Header { "w:hdr" } else { "w:ftr" }).with_child(paragraph);
    let name = format!("w:{}Reference", kind.name());
    section.retain(|child| child.name != name || child.get("w:type") != Some("default"));
    let id = draft.document.add_story(kind, root)?.1;
    section
        .children
        .insert(0, Element::new(&name).with("w:type", "default").with("r:id", id).into());
    Ok(())
}
