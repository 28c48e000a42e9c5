//! A PDF as Markdown, and its tables alone.

use std::collections::BTreeMap;
use std::fmt::Write;

use bottega_docs_core::markdown::{escape, escape_line, push_table};
use bottega_docs_core::{ReadOptions, Result, Selection, Source, counted, map_in_parallel};
use hayro::hayro_interpret::InterpreterCache;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Array, Dict, Name};
use serde::Serialize;

use crate::extract::{self, Block, Content, Nature};
use crate::open::{self, text_of};

/// Each thread loads the fonts anew, which pays only for this many pages.
const PAGES_A_JOB: usize = 16;
/// How much larger than the body the headings of each level are, at least.
const HEADING_SCALES: [f32; 3] = [1.7, 1.35, 1.14];

#[derive(Serialize)]
pub struct FoundTable {
    pub page: usize,
    /// Whether it has a grid. If not, its columns were found from the gaps in its text.
    pub ruled: bool,
    pub rows: Vec<Vec<String>>,
}

impl FoundTable {
    pub fn to_markdown(&self) -> String {
        table_markdown(&self.rows)
    }
}

fn table_markdown(rows: &[Vec<String>]) -> String {
    let escaped = |row: &Vec<String>| row.iter().map(|cell| escape(cell).into()).collect();
    let mut markdown = String::new();
    push_table(&mut markdown, &rows.iter().map(escaped).collect::<Vec<_>>());
    markdown
}

/// The contents of some pages, each with its index.
fn contents(
    pdf: &Pdf,
    selection: Option<&Selection>,
    splits_rows: bool,
) -> Result<Vec<(usize, Content)>> {
    let indices = Selection::indices(selection, pdf.pages().len())?;
    let jobs: Vec<&[usize]> = indices.chunks(PAGES_A_JOB).collect();
    let done = map_in_parallel(&jobs, InterpreterCache::new, |cache, job| {
        let content = |&index: &usize| {
            Ok((index, extract::content(&pdf.pages()[index], cache, splits_rows)?))
        };
        job.iter().map(content).collect::<Vec<Result<_>>>()
    });
    done.into_iter().flatten().collect()
}

/// With `splits_rows`, a ruled row that stacks several rows of figures becomes those rows.
pub fn tables(
    source: &Source,
    selection: Option<&Selection>,
    splits_rows: bool,
) -> Result<Vec<FoundTable>> {
    let pages = contents(&open::for_reading(source)?, selection, splits_rows)?;
    let of_page = |(index, content): (usize, Content)| {
        content.blocks.into_iter().filter_map(move |block| match block {
            Block::Table(table) => {
                Some(FoundTable { page: index + 1, ruled: table.is_ruled, rows: table.rows })
            }
            Block::Paragraph(..) => None,
        })
    };
    Ok(pages.into_iter().flat_map(of_page).collect())
}

pub(crate) fn to_markdown(source: &Source, options: &ReadOptions) -> Result<String> {
    let pdf = open::for_reading(source)?;
    let pages = contents(&pdf, options.pages.as_ref(), true)?;
    let (body_size, mut output) = (body_size(&pages), String::new());
    for (index, content) in &pages {
        let _ = writeln!(output, "<!-- page {} of {} -->\n", index + 1, pdf.pages().len());
        output.extend(remark(content.nature).into_iter().flat_map(|remark| ["[", remark, "]\n\n"]));
        for block in &content.blocks {
            // The sizes of recognised text are guesses.
            let level = heading_level(block, body_size).filter(|_| content.nature == Nature::Text);
            match (block, level) {
                (Block::Paragraph(lines, _), Some(level)) => {
                    output.extend([&"#".repeat(level), " ", &escape(&lines.join(" ")), "\n"]);
                }
                (Block::Table(table), _) if options.outline => {
                    let _ = writeln!(
                        output,
                        "[Table of {}: {}]",
                        counted(table.rows.len(), "row"),
                        escape(&table.rows[0].join(", ").replace('\n', " "))
                    );
                }
                (Block::Paragraph(..), _) if options.outline => continue,
                (Block::Paragraph(lines, _), _) => push_lines(&mut output, lines),
                (Block::Table(table), _) => output.push_str(&table_markdown(&table.rows)),
            }
            output.push('\n');
        }
        if content.pictures > 0 && content.nature == Nature::Text {
            let _ = writeln!(output, "[{}]\n", counted(content.pictures, "picture"));
        }
        let annotations =
            pdf.pages()[*index].raw().get::<Array>("Annots").filter(|_| !options.outline);
        let mut notes: Vec<String> = annotations
            .iter()
            .flat_map(Array::filter_iter)
            .filter_map(|note| describe(&note))
            .collect();
        notes.dedup();
        output.extend(
            notes
                .iter()
                .flat_map(|note| ["- ", note, "\n"])
                .chain((!notes.is_empty()).then_some("\n")),
        );
    }
    output.pop();
    Ok(output)
}

fn remark(nature: Nature) -> Option<&'static str> {
    Some(match nature {
        Nature::Text => return None,
        Nature::Scan => {
            "This page is a scanned image, whose text cannot be extracted. Look at it with \
             `render`, or run OCR."
        }
        Nature::RecognisedScan => {
            "This page is a scanned image. Its text comes from OCR, and may have errors."
        }
        Nature::Undecodable => {
            "This page's fonts do not say which characters they draw. Look at it with `render`."
        }
        Nature::Graphics => {
            "This page has pictures or shapes, but no text. Look at it with `render`."
        }
        Nature::Blank => "This page is blank.",
    })
}

fn push_lines(output: &mut String, lines: &[String]) {
    for line in lines {
        match line
            .strip_prefix(['•', '▪', '◦', '●', '■', '‣'])
            .filter(|item| !item.trim().is_empty())
        {
            Some(item) => output.extend(["- ", &escape_line(item)]),
            // A numbered item may as well be one in Markdown.
            None if line.starts_with(|first: char| first.is_ascii_digit()) => {
                output.push_str(&escape(line));
            }
            None => output.push_str(&escape_line(line)),
        }
        output.push('\n');
    }
}

/// The size of type that most of the text has.
fn body_size(pages: &[(usize, Content)]) -> f32 {
    let mut amounts = BTreeMap::<u32, usize>::new();
    for block in pages.iter().flat_map(|(_, content)| &content.blocks) {
        if let Block::Paragraph(lines, size) = block {
            *amounts.entry((size * 4.0).round() as u32).or_default() +=
                lines.iter().map(String::len).sum::<usize>();
        }
    }
    amounts
        .into_iter()
        .max_by_key(|&(_, amount)| amount)
        .map_or(10.0, |(quarters, _)| quarters as f32 / 4.0)
}

fn heading_level(block: &Block, body_size: f32) -> Option<usize> {
    let Block::Paragraph(lines, size) = block else { return None };
    let letters =
        lines.iter().flat_map(|line| line.chars()).filter(|letter| letter.is_alphabetic()).count();
    let level = HEADING_SCALES.iter().position(|scale| *size >= body_size * scale)? + 1;
    (lines.len() <= 3 && (3..140).contains(&letters)).then_some(level)
}

/// A comment, a link that leads outside, or the value of a form's field.
fn describe(annotation: &Dict) -> Option<String> {
    let one_line =
        |text: &str| escape(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned();
    match annotation.get::<Name>("Subtype")?.as_str() {
        "Link" => Some(format!("Link: {}", one_line(&text_of(&annotation.get("A")?, "URI")?))),
        "Popup" => None,
        "Widget" => {
            let lineage: Vec<Dict> =
                std::iter::successors(Some(annotation.clone()), |field| field.get("Parent"))
                    .take(32)
                    .collect();
            let name = lineage
                .iter()
                .rev()
                .filter_map(|field| text_of(field, "T"))
                .collect::<Vec<_>>()
                .join(".");
            let state = |field: &Dict| {
                field
                    .get::<Name>("V")
                    .map(|state| state.as_str().to_owned())
                    .filter(|state| !matches!(&**state, "" | "Off"))
            };
            let value =
                lineage.iter().find_map(|field| text_of(field, "V").or_else(|| state(field)))?;
            Some(format!("Field {}: {}", one_line(&name), one_line(&value)))
        }
        kind => {
            let author = text_of(annotation, "T")
                .map(|author| format!(" by {}", one_line(&author)))
                .unwrap_or_default();
            let kind = if matches!(kind, "Text" | "FreeText") { "Comment" } else { kind };
            Some(format!(
                "{}{author}: {}",
                one_line(kind),
                one_line(&text_of(annotation, "Contents")?)
            ))
        }
    }
}
