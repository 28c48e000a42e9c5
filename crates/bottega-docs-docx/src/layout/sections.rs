//! Sections: their page set-up, headers, footers and page numbers.

use bottega_docs_office::xml::Element;
use bottega_docs_render::{Frame, PageSetup, Sides, paginate_section, stack};

use super::{Context, Layout};
use crate::document::Story;
use crate::markup::{contents, is_on, points, value};
use crate::numbering::numeral;

/// Less room than this is not worth starting a continuous section in.
const MIN_ROOM: f32 = 40.0;

pub(super) struct Page {
    pub(super) frame: Frame,
    /// The page's number, as it is printed.
    pub(super) label: String,
    number: u32,
    section: usize,
    is_first: bool,
}

struct Section<'a> {
    properties: &'a Element,
    blocks: &'a [&'a Element],
    /// Its own references to headers and footers, after those of the sections before it.
    references: Vec<&'a Element>,
    setup: PageSetup,
}

fn page_setup(section: &Element) -> PageSetup {
    let length = |child, attribute, default: f32| {
        section.child(child).and_then(|child| points(child, attribute)).map_or(default, f32::abs)
    };
    let margin = |side| length("w:pgMar", side, 72.0);
    let margins = Sides {
        top: margin("w:top"),
        right: margin("w:right"),
        bottom: margin("w:bottom"),
        left: margin("w:left") + length("w:pgMar", "w:gutter", 0.0),
    };
    let size = (length("w:pgSz", "w:w", 612.0).max(72.0), length("w:pgSz", "w:h", 792.0).max(72.0));
    let columns = section
        .child("w:cols")
        .and_then(|columns| columns.parsed::<usize>("w:num"))
        .unwrap_or(1)
        .clamp(1, 12);
    PageSetup {
        columns,
        column_gap: length("w:cols", "w:space", 36.0),
        ..PageSetup::new(size, margins)
    }
}

/// The width and the height of a section's column of text.
pub(crate) fn text_area(section: &Element) -> (f32, f32) {
    let column = page_setup(section).column(0);
    (column.width, column.height)
}

impl Section<'_> {
    fn is_continuous(&self) -> bool {
        value(self.properties, "w:type") == Some("continuous")
    }

    /// How far the header or the footer is from the page's edge.
    fn distance(&self, side: &str) -> f32 {
        self.properties.child("w:pgMar").and_then(|margins| points(margins, side)).unwrap_or(36.0)
    }
}

impl<'d> Layout<'d> {
    fn context<'a>(&'a self, story: &'a Story, page: &'a PageSetup) -> Context<'a, 'd> {
        let width = page.column(0).width;
        Context {
            layout: self,
            story,
            page,
            width,
            table_style: &[],
            background: None,
            numbers: None,
            note: None,
        }
    }

    pub(super) fn pages(&self) -> Vec<Page> {
        let body = self.document.body();
        let blocks = contents(body);
        let ends = |block: &&Element| block.path(&["w:pPr", "w:sectPr"]).is_some();
        let mut references: Vec<&Element> = Vec::new();
        let section = |blocks| {
            let last =
                <[&Element]>::last(blocks).and_then(|last| last.path(&["w:pPr", "w:sectPr"]));
            let properties = last.or(body.child("w:sectPr")).unwrap_or(body);
            for own in properties.elements().filter(|child| child.name.ends_with("Reference")) {
                references
                    .retain(|old| old.name != own.name || old.get("w:type") != own.get("w:type"));
                references.push(own);
            }
            Section {
                properties,
                blocks,
                references: references.clone(),
                setup: page_setup(properties),
            }
        };
        let sections: Vec<Section> = blocks
            .split_inclusive(ends)
            .chain(blocks.is_empty().then_some(&[][..]))
            .map(section)
            .collect();
        let (mut pages, mut bottom) = (Vec::new(), 0.0);
        for index in 0..sections.len() {
            bottom = self.flow(&sections, index, bottom, &mut pages);
        }
        let count = pages.len();
        for page in &mut pages {
            self.decorate(page, &sections[page.section], count);
        }
        pages
    }

    /// Adds a section's pages, given where the text before it ends, and returns where its own does.
    fn flow(&self, sections: &[Section], index: usize, bottom: f32, pages: &mut Vec<Page>) -> f32 {
        let section = &sections[index];
        let mut setup = section.setup;
        // A tall header or footer pushes the text away.
        let needed = |name, side| {
            self.running_text(section, name, "default", ("1", 1))
                .map_or(0.0, |text| text.height + section.distance(side))
        };
        setup.margins.top =
            setup.margins.top.max(needed("w:headerReference", "w:header").min(setup.height / 3.0));
        setup.margins.bottom = setup
            .margins
            .bottom
            .max(needed("w:footerReference", "w:footer").min(setup.height / 3.0));

        let mut blocks =
            self.context(&self.document.stories[0], &section.setup).blocks(section.blocks);
        if index + 1 == sections.len() {
            blocks.extend(self.endnotes.take().into_iter().flatten());
        }
        let fits = |page: &Page| {
            (page.frame.width - setup.width).abs() < 1.0
                && bottom + MIN_ROOM < setup.column(0).bottom()
        };
        let continues = section.is_continuous() && pages.last().is_some_and(fits);
        let is_balanced = sections.get(index + 1).is_some_and(Section::is_continuous);
        let (frames, bottom) = paginate_section(
            &blocks,
            &self.footnotes.take(),
            &setup,
            if continues { bottom } else { 0.0 },
            is_balanced,
        );

        let numbering = section.properties.child("w:pgNumType");
        for (position, mut frame) in frames.into_iter().enumerate() {
            if let Some(shared) = pages.last_mut().filter(|_| continues && position == 0) {
                shared.frame.items.append(&mut frame.items);
                continue;
            }
            let restart = numbering
                .and_then(|numbering| numbering.parsed("w:start"))
                .filter(|_| position == 0);
            let number = restart
                .unwrap_or_else(|| pages.last().map_or(1, |page| page.number.saturating_add(1)));
            let label = numeral(number, numbering.and_then(|numbering| numbering.get("w:fmt")));
            pages.push(Page { frame, label, number, section: index, is_first: position == 0 });
        }
        bottom
    }

    fn running_text(
        &self,
        section: &Section,
        name: &str,
        pages: &str,
        numbers: (&str, usize),
    ) -> Option<Frame> {
        let reference = section
            .references
            .iter()
            .find(|reference| reference.name == name && reference.get("w:type") == Some(pages))?;
        let part = self.links[self.document.main()].part(reference.get("r:id")?)?;
        let story = self.document.stories.iter().find(|story| story.part == part)?;
        let setup = PageSetup { columns: 1, ..section.setup };
        let context = Context { numbers: Some(numbers), ..self.context(story, &setup) };
        Some(stack(&context.blocks(&contents(&story.root)), context.width))
    }

    /// Puts the header and the footer behind a page's text.
    fn decorate(&self, page: &mut Page, section: &Section, count: usize) {
        let pages = if page.is_first && section.properties.child("w:titlePg").is_some_and(is_on) {
            "first"
        } else if self.has_even_headers && page.number.is_multiple_of(2) {
            "even"
        } else {
            "default"
        };
        let text = std::mem::take(&mut page.frame.items);
        let left = section.setup.margins.left;
        if let Some(header) =
            self.running_text(section, "w:headerReference", pages, (&page.label, count))
        {
            page.frame.place(left, section.distance("w:header"), header);
        }
        if let Some(footer) =
            self.running_text(section, "w:footerReference", pages, (&page.label, count))
        {
            page.frame.place(
                left,
                page.frame.height - section.distance("w:footer") - footer.height,
                footer,
            );
        }
        page.frame.items.extend(text);
    }
}
