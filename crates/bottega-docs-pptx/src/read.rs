//! A deck as Markdown.

use bottega_docs_core::markdown::{
    Span, SpanStyle, escape, escape_start, picture, push_spans, push_table,
};
use bottega_docs_core::{Error, ReadOptions, Result, Selection};
use bottega_docs_office::xml::Element;
use bottega_docs_office::{Links, drawing, graphic};

use crate::deck::{Deck, Slide, sections};
use crate::shapes::{self, role};
use crate::stage::{Stage, Stages};

pub(crate) fn to_markdown(deck: &Deck, options: &ReadOptions) -> Result<String> {
    let indices = match (&options.range, &options.pages) {
        (Some(_), Some(_)) => return Err(Error::usage("give `--range` or `--pages`, not both")),
        (Some(range), None) => deck.indices(range)?,
        (None, pages) => Selection::indices(pages.as_ref(), deck.slides.len())?,
    };
    let mut stages = Stages::new(deck)?;
    let sections: Vec<&str> = sections(&deck.presentation)
        .map(|section| section.get("name").unwrap_or_default())
        .collect();
    let mut blocks = Vec::new();
    let mut section = None;
    for index in indices {
        let slide = &deck.slides[index];
        if sections.len() > 1 && section.replace(slide.section) != Some(slide.section) {
            blocks.push(format!("# {}", escape(sections[slide.section])));
        }
        let reader = Reader {
            deck,
            stage: stages.of_slide(&deck.package, slide)?,
            links: deck.package.links(&slide.part)?,
            address: (options.addresses || options.outline || options.range.is_some())
                .then(|| format!("s{}", index + 1)),
        };
        blocks.push(reader.heading(index + 1, slide));
        if !options.outline {
            blocks.extend(reader.body(slide)?.into_iter().filter(|block| !block.is_empty()));
        }
    }
    Ok(blocks.join(if options.outline { "\n" } else { "\n\n" }) + "\n")
}

struct Reader<'a> {
    deck: &'a Deck,
    stage: Stage,
    links: Links,
    /// The slide's, if addresses are shown.
    address: Option<String>,
}

impl Reader<'_> {
    fn heading(&self, number: usize, slide: &Slide) -> String {
        let title = shapes::with_role(&slide.root, "title").map(shapes::text).unwrap_or_default();
        let title = escape(&title.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned();
        let hidden = if slide.root.flag("show") == Some(false) { " (hidden)" } else { "" };
        match &self.address {
            Some(address) => format!(
                "## [{address}]{hidden} {title} (layout: {})",
                escape(self.stage.layout.name())
            ),
            None if title.is_empty() => format!("## Slide {number}{hidden}"),
            None => format!("## Slide {number}{hidden}: {title}"),
        }
    }

    fn body(&self, slide: &Slide) -> Result<Vec<String>> {
        let title = shapes::with_role(&slide.root, "title").filter(|_| self.address.is_none());
        let (mut blocks, mut margins) = (Vec::new(), Vec::new());
        for shape in shapes::all(&slide.root)
            .into_iter()
            .filter(|shape| title.is_none_or(|title| !std::ptr::eq(*shape, title)))
        {
            let content = self.content(shape)?;
            match &self.address {
                Some(address) => blocks.push(
                    format!("{}\n{content}", self.label(address, shape)).trim_end().to_owned(),
                ),
                None if role(shape).is_some_and(shapes::is_marginal) => {
                    margins.extend(Some(content).filter(|text| !text.is_empty()));
                }
                None => blocks.push(content),
            }
        }
        blocks.extend((!margins.is_empty()).then(|| format!("Footer: {}", margins.join(" · "))));
        blocks.extend(self.notes(slide)?);
        blocks.extend(self.comments(slide)?);
        Ok(blocks)
    }

    /// A shape's address, what it is, and where, in points.
    fn label(&self, slide: &str, shape: &Element) -> String {
        let name =
            shapes::identity(shape).and_then(|identity| identity.get("name")).unwrap_or_default();
        let place = self.stage.bounds(shape).map(|area| {
            format!(" at {:.0},{:.0} size {:.0}x{:.0}", area.x, area.y, area.width, area.height)
        });
        format!(
            "[{slide}.{}] {}{}",
            shapes::id(shape),
            escape(&name.replace('\n', " ")),
            place.unwrap_or_default()
        )
    }

    fn content(&self, shape: &Element) -> Result<String> {
        if let Some(table) = shapes::table(shape) {
            let cell = |cell: &Element| {
                let paragraphs =
                    cell.child("a:txBody").into_iter().flat_map(|body| body.all("a:p"));
                paragraphs
                    .map(|paragraph| line(paragraph, &self.links))
                    .filter(|line| !line.is_empty())
                    .collect::<Vec<_>>()
                    .join("<br>")
            };
            let mut markdown = String::new();
            push_table(
                &mut markdown,
                &table
                    .all("a:tr")
                    .map(|row| row.all("a:tc").map(cell).collect())
                    .collect::<Vec<_>>(),
            );
            return Ok(markdown.trim_end().into());
        }
        if let Some(data) = shapes::graphic_data(shape) {
            let object = || {
                Some(format!(
                    "[Embedded object: {}]",
                    escape(data.find("p:oleObj")?.get("progId")?)
                ))
            };
            return Ok(graphic::to_markdown(&self.deck.package, &self.links, data)?
                .or_else(object)
                .unwrap_or_default());
        }
        if let Some(blip) = shape.path(&["p:blipFill", "a:blip"]) {
            let link = blip.get("r:embed").or(blip.get("r:link")).and_then(|id| self.links.get(id));
            let description = shapes::identity(shape).and_then(|identity| identity.get("descr"));
            return Ok(picture(
                description.unwrap_or_default(),
                link.map_or("", |link| &link.target),
            ));
        }
        Ok(self.text(shape))
    }

    fn text(&self, shape: &Element) -> String {
        let lists = self.stage.list_chain(shape);
        let mut markdown = String::new();
        // The level of each list that is open, and its last number.
        let mut open: Vec<(u8, u32)> = Vec::new();
        for paragraph in shape.child("p:txBody").into_iter().flat_map(|body| body.all("a:p")) {
            let text = line(paragraph, &self.links);
            if text.is_empty() {
                continue;
            }
            let own = paragraph.child("a:pPr");
            let level = own.and_then(|own| own.parsed::<u8>("lvl")).unwrap_or(0).min(8);
            let name = format!("a:lvl{}pPr", level + 1);
            let mut settings = own
                .into_iter()
                .chain(lists.iter().filter_map(|list| list.child(&name)))
                .flat_map(Element::elements);
            let bullet = settings
                .find(|setting| drawing::is_bullet(setting))
                .filter(|bullet| bullet.name != "a:buNone");
            if !markdown.is_empty() {
                markdown.push_str(if bullet.is_some() && !open.is_empty() { "\n" } else { "\n\n" });
            }
            let previous = open
                .iter()
                .find(|list| list.0 == level && list.1 > 0)
                .map(|list| list.1.saturating_add(1));
            open.retain(|list| bullet.is_some() && list.0 < level);
            if let Some(bullet) = bullet {
                let number = (bullet.name == "a:buAutoNum")
                    .then(|| previous.or(bullet.parsed("startAt")).unwrap_or(1));
                markdown.push_str(&"    ".repeat(open.len()));
                markdown
                    .push_str(&number.map_or_else(|| "- ".into(), |number| format!("{number}. ")));
                open.push((level, number.unwrap_or(0)));
            }
            markdown.push_str(&escape_start(text.into()));
        }
        markdown
    }

    fn notes(&self, slide: &Slide) -> Result<Option<String>> {
        let Some(part) = self.deck.package.related(&slide.part, "notesSlide")? else {
            return Ok(None);
        };
        let root = self.deck.package.read_xml(&part)?;
        let links = self.deck.package.links(&part)?;
        let written = shapes::all(&root)
            .into_iter()
            .filter(|shape| role(shape).is_none_or(|role| !shapes::is_marginal(role)));
        let paragraphs =
            written.filter_map(|shape| shape.child("p:txBody")).flat_map(|body| body.all("a:p"));
        let texts: Vec<String> = paragraphs
            .map(|paragraph| line(paragraph, &links))
            .filter(|line| !line.is_empty())
            .collect();
        let address =
            self.address.as_ref().map(|slide| format!("[{slide}.notes] ")).unwrap_or_default();
        Ok((!texts.is_empty()).then(|| format!("{address}Notes: {}", texts.join("<br>"))))
    }

    /// Comments of the old kind and of the threaded kind, which differ in little but their names.
    fn comments(&self, slide: &Slide) -> Result<Vec<String>> {
        let package = &self.deck.package;
        let Some(part) = package.related(&slide.part, "comments")? else { return Ok(Vec::new()) };
        let mut authors = Vec::new();
        for kind in ["commentAuthors", "authors"] {
            authors.extend(
                package
                    .related(&self.deck.main, kind)?
                    .map(|part| package.read_xml(&part))
                    .transpose()?,
            );
        }
        let comment = |comment: &Element| {
            let body =
                comment.elements().find(|child| matches!(child.local_name(), "text" | "txBody"))?;
            let text = if body.local_name() == "text" { body.text() } else { drawing::text(body) };
            let author = authors
                .iter()
                .flat_map(Element::elements)
                .find(|author| author.get("id") == comment.get("authorId"));
            let name = author.and_then(|author| author.get("name")).unwrap_or("someone");
            Some(format!(
                "Comment by {}: {}",
                escape(name),
                escape(text.trim()).replace('\r', "").replace('\n', "<br>")
            ))
        };
        Ok(package.read_xml(&part)?.descendants().filter_map(comment).collect())
    }
}

fn line(paragraph: &Element, links: &Links) -> String {
    let span = |run: &Element| {
        let format = run.child("a:rPr");
        let get = |name| format.and_then(|format| format.get(name));
        let rise = format.and_then(|format| drawing::share(format, "baseline")).unwrap_or(0.0);
        let link = format.and_then(|format| links.get(format.child("a:hlinkClick")?.get("r:id")?));
        let style = SpanStyle {
            bold: matches!(get("b"), Some("1" | "true")),
            italic: matches!(get("i"), Some("1" | "true")),
            underline: get("u").is_some_and(|line| line != "none"),
            strike: get("strike").is_some_and(|line| line != "noStrike"),
            superscript: rise > 0.0,
            subscript: rise < 0.0,
            link: link.filter(|link| link.is_external).map(|link| link.target.clone()),
            ..SpanStyle::default()
        };
        let equation =
            run.current_descendants().filter(|inner| inner.name == "m:t").map(Element::text);
        Span { text: drawing::run_text(run) + &equation.collect::<String>(), style }
    };
    let mut markdown = String::new();
    push_spans(
        &mut markdown,
        &paragraph.elements().map(span).filter(|span| !span.text.is_empty()).collect::<Vec<_>>(),
    );
    markdown.trim().trim_end_matches("<br>").to_owned()
}
