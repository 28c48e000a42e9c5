//! Lists, tables, quotes, code, pictures and charts.

use bottega_docs_core::markdown::{self, Block as Source};
use bottega_docs_core::{Align, Color, Image, Result};
use bottega_docs_render::{
    Block, Cell, Family, Frame, Inline, Paragraph, Row, Sides, Stroke, Table, VerticalAlign, chart,
    fit_columns,
};

use super::text::Voice;
use super::{BODY_SIZE, Composer};

const LIST_INDENT: f32 = 20.0;
const CELL_PADDING: f32 = 6.0;
/// The space around a table, a picture or a box.
const GAP: f32 = 11.0;

/// Where blocks are set, and in what type.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) voice: Voice,
    pub(super) left: f32,
    pub(super) width: f32,
    /// Below each paragraph.
    pub(super) spacing: f32,
    /// How many lists, quotes or footnotes it is inside.
    pub(super) depth: usize,
}

impl Place {
    pub(super) fn body(composer: &Composer) -> Self {
        Self {
            voice: composer.voice(BODY_SIZE, composer.theme.text),
            left: 0.0,
            width: composer.width(),
            spacing: 7.5,
            depth: 0,
        }
    }

    fn room(self) -> f32 {
        (self.width - self.left).max(20.0)
    }

    /// A table across the place.
    fn table(self, columns: Vec<f32>, rows: Vec<Row>, header_rows: usize) -> Block {
        Block::Table(Table {
            columns,
            rows,
            header_rows,
            left: self.left,
            space_before: GAP * 0.7,
            space_after: GAP,
        })
    }

    fn boxed(self, cell: Cell) -> Block {
        self.table(vec![self.room()], vec![Row { cells: vec![cell], min_height: 0.0 }], 0)
    }
}

impl Composer<'_> {
    pub(super) fn blocks(&mut self, sources: &[Source], place: Place) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for source in sources {
            match source {
                Source::Heading { level, spans } => {
                    blocks.push(Block::Paragraph(self.heading(*level, spans, place)));
                }
                Source::Paragraph(spans) => {
                    // A sentence that leads into a list or a table stays with it.
                    let keep_with_next = spans.last().is_some_and(|last| last.text.ends_with(':'));
                    blocks.push(Block::Paragraph(Paragraph {
                        keep_with_next,
                        ..self.paragraph(spans, place)
                    }));
                }
                Source::List { start, items } => blocks.extend(self.list(*start, items, place)?),
                Source::Quote(inner) => blocks.push(self.quote(inner, place)?),
                Source::Code { text, .. } => blocks.push(self.code(text, place)),
                Source::Table(table) => blocks.push(self.table(table, place)),
                Source::Image { path, alt } => {
                    let image = Image::open(self.folder, path)?;
                    let (width, height) =
                        image.fit(place.room(), self.setup.column(0).height * 0.7);
                    blocks.extend(self.figure(Frame::of_image(image, width, height), alt, place));
                }
                Source::Chart(own) => {
                    let size = (
                        place.room(),
                        (place.room() * 0.52).min(self.setup.column(0).height * 0.6),
                    );
                    blocks.extend(self.figure(chart::draw(own, &self.theme, size, 9.0), "", place));
                }
                Source::Contents => blocks.extend(self.contents(place)),
                Source::Rule => blocks.push(place.boxed(Cell {
                    borders: Sides { top: Some(self.rule()), ..Sides::default() },
                    ..Cell::default()
                })),
                Source::PageBreak => blocks.push(Block::PageBreak),
                Source::Comment(_) => {}
            }
        }
        Ok(blocks)
    }

    pub(super) fn rule(&self) -> Stroke {
        Stroke::new(self.theme.rule(), 0.6)
    }

    /// Blocks that hang from a marker.
    fn item(
        &mut self,
        marker: Inline,
        sources: &[Source],
        inner: Place,
        indent: f32,
    ) -> Result<Vec<Block>> {
        let mut blocks = self.blocks(sources, inner)?;
        if !matches!(sources.first(), Some(Source::Paragraph(_))) {
            blocks.insert(
                0,
                Block::Paragraph(Paragraph { keep_with_next: true, ..self.paragraph(&[], inner) }),
            );
        }
        if let Block::Paragraph(first) = &mut blocks[0] {
            first.inlines.splice(0..0, [marker, Inline::Text("\t".into(), inner.voice.style())]);
            first.first_line = -indent;
        }
        Ok(blocks)
    }

    fn list(
        &mut self,
        start: Option<u64>,
        items: &[Vec<Source>],
        place: Place,
    ) -> Result<Vec<Block>> {
        let style = Voice { color: self.theme.accents[0], ..place.voice }.style();
        let indent = start
            .map_or(0.0, |start| style.width(&format!("{}.  ", start + items.len() as u64)))
            .max(LIST_INDENT * 0.8);
        let inner = Place {
            left: place.left + indent + 4.0,
            spacing: place.spacing.min(3.0),
            depth: place.depth + 1,
            ..place
        };
        let mut blocks = Vec::new();
        for (index, item) in (0..).zip(items) {
            let is_task = matches!(item.first(), Some(Source::Paragraph(spans)) if spans[0].text.starts_with(['☐', '☑']));
            let bullet = if is_task { "" } else { ["•", "–"][place.depth % 2] };
            let marker = start.map_or(bullet.into(), |start| format!("{}.", start + index));
            blocks.extend(self.item(Inline::Text(marker, style.clone()), item, inner, indent)?);
        }
        if let Some(Block::Paragraph(last)) = blocks.last_mut() {
            last.space_after = place.spacing;
        }
        Ok(blocks)
    }

    pub(super) fn footnote(&mut self, number: usize, text: &[Source]) -> Result<Vec<Block>> {
        let place = Place {
            voice: self.voice(9.0, self.theme.muted()),
            left: 12.0,
            spacing: 2.0,
            depth: 1,
            ..Place::body(self)
        };
        self.item(
            Inline::Text(number.to_string(), place.voice.style().superscript()),
            text,
            place,
            place.left,
        )
    }

    fn quote(&mut self, inner: &[Source], place: Place) -> Result<Block> {
        let padding = Sides::symmetric(12.0, 8.0);
        let blocks = self.blocks(
            inner,
            Place {
                left: 0.0,
                width: place.room() - 2.0 * padding.left,
                depth: place.depth + 1,
                ..place
            },
        )?;
        let borders =
            Sides { left: Some(Stroke::new(self.theme.accents[0], 2.5)), ..Sides::default() };
        Ok(place.boxed(Cell {
            blocks,
            fill: Some(self.theme.surface),
            borders,
            padding,
            ..Cell::default()
        }))
    }

    fn code(&self, text: &str, place: Place) -> Block {
        let style =
            Voice { family: Family::Mono, size: place.voice.size * 0.8, ..place.voice }.style();
        let blocks = text
            .replace('\t', "    ")
            .lines()
            .map(|line| Block::Paragraph(Paragraph::of(line, style.clone())))
            .collect();
        place.boxed(Cell {
            blocks,
            fill: Some(self.theme.surface),
            padding: Sides::all(8.0),
            ..Cell::default()
        })
    }

    fn table(&mut self, table: &markdown::Table, place: Place) -> Block {
        let size = place.voice.size * if table.alignments.len() > 7 { 0.76 } else { 0.9 };
        let padding = if table.alignments.len() > 7 { CELL_PADDING / 2.0 } else { CELL_PADDING };
        let columns = fit_columns(table, (&self.theme.body_font, size), padding, place.room());
        let alignments: Vec<Align> =
            (0..columns.len()).map(|column| table.alignment(column)).collect();
        let mut rows = Vec::new();
        for (index, row) in table.rows.iter().enumerate() {
            let (voice, fill) = match index {
                0 => (
                    Voice { bold: true, size, color: Color::WHITE, ..place.voice },
                    Some(self.theme.primary),
                ),
                _ => (Voice { size, ..place.voice }, None),
            };
            let cell = |(spans, &align): (&Vec<markdown::Span>, &Align)| Cell {
                blocks: vec![Block::Paragraph(Paragraph {
                    inlines: self.inlines(spans, voice),
                    align,
                    ..Paragraph::default()
                })],
                fill,
                // Lines in the header's own colour hide the seams between its cells.
                borders: fill
                    .map_or(Sides { bottom: Some(self.rule()), ..Sides::default() }, |fill| {
                        Sides::all(Some(Stroke::new(fill, 0.6)))
                    }),
                padding: Sides::symmetric(padding, 4.0),
                vertical_align: if index == 0 { VerticalAlign::Bottom } else { VerticalAlign::Top },
                ..Cell::default()
            };
            rows.push(Row {
                cells: row.iter().zip(&alignments).map(cell).collect(),
                min_height: 0.0,
            });
        }
        place.table(columns, rows, 1)
    }

    fn figure(&self, frame: Frame, caption: &str, place: Place) -> Vec<Block> {
        let centered = Paragraph {
            align: Align::Center,
            left: place.left,
            space_after: GAP,
            ..Paragraph::default()
        };
        let picture = Paragraph {
            inlines: vec![Inline::Object(frame)],
            space_before: GAP * 0.7,
            ..centered.clone()
        };
        if caption.is_empty() {
            return vec![Block::Paragraph(picture)];
        }
        let caption = vec![Inline::Text(
            caption.into(),
            self.voice(place.voice.size * 0.85, self.theme.muted()).style(),
        )];
        [
            Paragraph { space_after: 3.0, keep_with_next: true, ..picture },
            Paragraph { inlines: caption, ..centered },
        ]
        .map(Block::Paragraph)
        .into()
    }
}
