//! Paragraphs as blocks, with their markers, borders and page breaks.

use bottega_docs_office::xml::Element;
use bottega_docs_render::{
    Block, Cell, Inline, Item, Paragraph, Row, Sides, Table, TextStyle, stack,
};

use super::runs::{Gathered, revised};
use super::{Context, look};
use crate::markup::value;
use crate::revisions::change_of;
use crate::styles::Properties;
use crate::text;

/// A floating picture that the paragraphs after its anchor move aside for.
#[derive(Clone, Copy, Default)]
pub(super) struct Obstacle {
    pub(super) left: f32,
    pub(super) right: f32,
    /// How far it still reaches down.
    pub(super) height: f32,
}

impl Context<'_, '_> {
    pub(super) fn blocks(&self, elements: &[&Element]) -> Vec<Block> {
        let styles = self.layout.styles;
        let mut blocks = Vec::new();
        let mut obstacle = Obstacle::default();
        for (index, &element) in elements.iter().enumerate() {
            match element.name.as_str() {
                "w:p" => {
                    let is_alike = |index: Option<usize>| {
                        let other = index
                            .and_then(|index| elements.get(index))
                            .filter(|other| other.name == "w:p");
                        other.is_some_and(|other| {
                            styles.paragraph_style(other) == styles.paragraph_style(element)
                        })
                    };
                    self.paragraph(
                        element,
                        [index.checked_sub(1), Some(index + 1)].map(is_alike),
                        &mut obstacle,
                        &mut blocks,
                    );
                }
                "w:tbl" => {
                    obstacle = Obstacle::default();
                    blocks.push(Block::Table(self.table(element)));
                }
                _ => {}
            }
        }
        blocks
    }

    /// `neighbours` says whether the paragraphs before and after have the same style.
    fn paragraph(
        &self,
        element: &Element,
        neighbours: [bool; 2],
        obstacle: &mut Obstacle,
        blocks: &mut Vec<Block>,
    ) {
        let styles = self.layout.styles;
        let mut properties = styles.of_paragraph(element);
        let marker = self.layout.counter.borrow_mut().next(&properties);
        if let Some(indents) = marker.as_ref().and_then(|marker| marker.level.child("w:pPr")) {
            // A list's indents rank just below the properties that name the list.
            let naming =
                properties.0.iter().position(|properties| properties.child("w:numPr").is_some());
            properties.0.insert(naming.map_or(0, |index| index + 1), indents);
        }
        properties.0.extend(self.fallbacks("w:pPr"));
        let fill = properties.child("w:shd").and_then(look::shading);
        let context = Context { background: fill.or(self.background), ..*self };
        let chain = styles.chain(Some(styles.paragraph_style(element)));
        let fonts: Vec<&Element> =
            chain.filter_map(|style| style.child("w:rPr")).chain(self.fallbacks("w:rPr")).collect();
        let mark = Properties(
            element.path(&["w:pPr", "w:rPr"]).into_iter().chain(fonts.iter().copied()).collect(),
        );

        let mut shape = look::paragraph(&properties);
        if properties.is_on("w:contextualSpacing") {
            shape.space_before *= f32::from(!neighbours[0]);
            shape.space_after *= f32::from(!neighbours[1]);
        }
        let mut gathered = Gathered::default();
        if let Some(marker) = marker {
            let own = Properties(
                marker.level.child("w:rPr").into_iter().chain(mark.0.iter().copied()).collect(),
            );
            let style = revised(
                TextStyle { underline: false, ..context.text_style(&own) },
                change_of(element),
            );
            let gap = match value(marker.level, "w:suff") {
                Some("space") => " ",
                Some("nothing") => "",
                _ => "\t",
            };
            gathered.inlines.push(Inline::Text(marker.text + gap, style));
        }
        gathered.inlines.extend(self.bookmark(element));
        context.gather(element, &fonts, None, None, &mut gathered);
        shape.tabs.extend(gathered.tabs);
        *obstacle = gathered.obstacle.unwrap_or(*obstacle);

        if properties.is_on("w:pageBreakBefore")
            && !matches!(blocks.last(), None | Some(Block::PageBreak))
        {
            blocks.push(Block::PageBreak);
        }
        blocks.append(&mut gathered.floats);
        let is_broken = !gathered.earlier_pages.is_empty();
        let is_spent =
            is_broken || element.path(&["w:pPr", "w:sectPr"]).is_some() || mark.is_on("w:vanish");
        let has_rest = !is_spent
            || gathered
                .inlines
                .iter()
                .any(|inline| !matches!(inline, Inline::Mark(Item::Anchor { .. })));
        let pieces = gathered.earlier_pages.into_iter().map(|inlines| (inlines, true));
        for (mut inlines, ends_page) in pieces.chain(has_rest.then_some((gathered.inlines, false)))
        {
            inlines.push(Inline::Text(String::new(), context.text_style(&mark)));
            let mut paragraph = Paragraph { inlines, ..shape.clone() };
            if obstacle.height > 0.0 {
                (paragraph.left, paragraph.right) =
                    (paragraph.left + obstacle.left, paragraph.right + obstacle.right);
                let lines: f32 = paragraph.lines(self.width).iter().map(|line| line.height).sum();
                obstacle.height -= lines + paragraph.space_after;
            }
            self.push_framed(paragraph, &properties, blocks);
            blocks.extend(ends_page.then_some(Block::PageBreak));
        }
    }

    /// A heading's entry among the PDF's bookmarks.
    fn bookmark(&self, paragraph: &Element) -> Option<Inline> {
        let level =
            self.layout.styles.heading_level(paragraph).filter(|_| self.numbers.is_none())?;
        let title = Some(text::of(paragraph)).filter(|title| !title.trim().is_empty())?;
        let count = self.layout.heading_count.replace(self.layout.heading_count.get() + 1);
        Some(Inline::Mark(Item::Anchor {
            name: format!("heading {count}"),
            bookmark: Some((u8::try_from(level).ok()?, title)),
        }))
    }

    /// A paragraph with borders or shading is a table of one cell, which like paragraphs share.
    fn push_framed(&self, paragraph: Paragraph, properties: &Properties, blocks: &mut Vec<Block>) {
        let side = |name| properties.all("w:pBdr").find_map(|borders| borders.child(name));
        let sides = ["w:top", "w:right", "w:bottom", "w:left"].map(side);
        let [top, right, bottom, left] = sides.map(|side| look::border(side?));
        let borders = Sides { top, right, bottom, left };
        let fill = properties.child("w:shd").and_then(look::shading);
        if borders == Sides::default()
            && fill.is_none_or(|fill| fill == bottega_docs_core::Color::WHITE)
        {
            return blocks.push(Block::Paragraph(paragraph));
        }
        let [top, right, bottom, left] = sides
            .map(|side| side.and_then(|side| side.parsed::<u8>("w:space")).map_or(0.0, f32::from));
        let indent = paragraph.left + paragraph.first_line.min(0.0);
        let columns = vec![self.width - indent - paragraph.right + left + right];
        let (space_before, space_after) = (paragraph.space_before, paragraph.space_after);
        let mut inner = Paragraph { left: paragraph.left - indent, right: 0.0, ..paragraph };
        inner.tabs.iter_mut().for_each(|stop| stop.position -= indent);
        if let Some(Block::Table(table)) = blocks.last_mut()
            && let [Row { cells, .. }] = &mut table.rows[..]
            && let [cell] = &mut cells[..]
            && (cell.borders, cell.fill, &table.columns) == (borders, fill, &columns)
        {
            table.space_after = space_after;
            return cell.blocks.push(Block::Paragraph(inner));
        }
        inner.space_before = 0.0;
        let cell = Cell {
            blocks: vec![Block::Paragraph(inner)],
            fill,
            borders,
            padding: Sides { top, right, bottom, left },
            ..Cell::default()
        };
        let rows = vec![Row { cells: vec![cell], min_height: 0.0 }];
        blocks.push(Block::Table(Table {
            columns,
            rows,
            header_rows: 0,
            left: indent - left,
            space_before,
            space_after,
        }));
    }
}

impl bottega_docs_drawing::Host for Context<'_, '_> {
    fn text_box(&self, content: &Element, width: f32) -> bottega_docs_render::Frame {
        let inside = Context { width, table_style: &[], background: None, ..*self };
        stack(&inside.blocks(&crate::markup::contents(content)), width)
    }
}
