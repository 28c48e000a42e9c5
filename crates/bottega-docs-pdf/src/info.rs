//! What a PDF says about itself.

use bottega_docs_core::{Result, Source};
use hayro::hayro_syntax::object::DateTime;
use serde::Serialize;

use crate::edit::{Editor, bookmarks};
use crate::{forms, open};

#[derive(Serialize)]
pub struct Info {
    pub title: Option<String>,
    pub author: Option<String>,
    pub subject: Option<String>,
    pub keywords: Option<String>,
    pub creator: Option<String>,
    pub producer: Option<String>,
    pub created: Option<String>,
    pub modified: Option<String>,
    pub version: String,
    pub pages: usize,
    /// The distinct sizes in points, as `595 x 842`.
    pub page_sizes: Vec<String>,
    pub encrypted: bool,
    pub form_fields: usize,
    /// With two spaces for each level, and each one's page.
    pub bookmarks: Vec<String>,
}

pub fn info(source: &Source) -> Result<Info> {
    let pdf = open::for_reading(source)?;
    let editor = Editor::open(source)?;
    let (metadata, document) = (pdf.metadata(), &editor.document);
    let text = |bytes: &Option<Box<[u8]>>| {
        bytes.as_deref().map(open::decode).filter(|text| !text.trim().is_empty())
    };
    let date = |date: Option<DateTime>| {
        date.map(|DateTime { year, month, day, hour, minute, .. }| {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}")
        })
    };
    let mut page_sizes = Vec::new();
    for (width, height) in
        pdf.pages().iter().map(hayro::hayro_syntax::page::Page::render_dimensions)
    {
        let size = format!("{width:.0} x {height:.0}");
        page_sizes.extend((!page_sizes.contains(&size)).then_some(size));
    }
    Ok(Info {
        title: text(&metadata.title),
        author: text(&metadata.author),
        subject: text(&metadata.subject),
        keywords: text(&metadata.keywords),
        creator: text(&metadata.creator),
        producer: text(&metadata.producer),
        created: date(metadata.creation_date),
        modified: date(metadata.modification_date),
        version: document.version.clone(),
        pages: pdf.pages().len(),
        page_sizes,
        encrypted: document.was_encrypted(),
        form_fields: forms::list(document).len(),
        bookmarks: bookmarks::describe(document),
    })
}
