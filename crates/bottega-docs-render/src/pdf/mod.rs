//! Frames as the pages of a PDF.

mod content;
mod fonts;
mod images;
mod navigation;

use std::io::Write;

use bottega_docs_core::{Output, counted};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::{Filter, Finish, Name, Ref, TextStr};

use self::content::{Painter, Resources};
use crate::Frame;

#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub title: Option<String>,
    pub author: Option<String>,
}

/// A written PDF, and what could not be drawn in it.
pub struct Pdf {
    pub bytes: Vec<u8>,
    /// Characters that no font has, which show as empty boxes.
    pub missing_characters: String,
    /// How many pictures could not be decoded, and were left out.
    pub damaged_images: usize,
}

impl Pdf {
    /// What could not be drawn, as sentences.
    pub fn faults(&self) -> Vec<String> {
        let shown: String = self.missing_characters.chars().take(20).collect();
        let characters = (!shown.is_empty())
            .then(|| format!("no font on this machine has the characters {shown}"));
        let images = (self.damaged_images > 0)
            .then(|| format!("{} could not be decoded", counted(self.damaged_images, "picture")));
        characters.into_iter().chain(images).collect()
    }
}

/// For a preview, in which what could not be drawn is worth a warning.
impl From<Pdf> for Output {
    fn from(pdf: Pdf) -> Self {
        Self {
            notes: pdf.faults().iter().map(|fault| format!("warning: {fault}")).collect(),
            bytes: pdf.bytes,
        }
    }
}

/// The file that is being written, and the next free object number.
struct Writer {
    file: pdf_writer::Pdf,
    next: Ref,
}

impl Writer {
    fn reserve(&mut self) -> Ref {
        self.next.bump()
    }

    fn compressed_stream(&mut self, data: &[u8]) -> Ref {
        let id = self.reserve();
        self.file.stream(id, &deflate(data)).filter(Filter::FlateDecode);
        id
    }
}

fn deflate(data: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
    encoder
        .write_all(data)
        .and_then(|()| encoder.finish())
        .unwrap_or_else(|_| unreachable!("writing to memory cannot fail"))
}

/// Writes each frame as a page, with its fonts embedded. The same frames give the same bytes.
pub fn write_pdf(pages: &[Frame], metadata: &Metadata) -> Pdf {
    let mut writer = Writer { file: pdf_writer::Pdf::new(), next: Ref::new(1) };
    let [catalog, tree, info] = [(); 3].map(|()| writer.reserve());
    let page_ids: Vec<Ref> = pages.iter().map(|_| writer.reserve()).collect();
    let mut resources = Resources::default();
    let painted: Vec<_> = pages.iter().map(|page| Painter::paint(page, &mut resources)).collect();
    let fonts: Vec<Ref> = resources.fonts.iter().map(|font| font.write(&mut writer)).collect();
    let images: Vec<Option<Ref>> =
        resources.images.iter().map(|image| images::write(image, &mut writer)).collect();
    let blank = images.contains(&None).then(|| images::write_blank(&mut writer));
    let anchors = navigation::Anchors::new(&painted, &page_ids);

    for ((frame, painted), &id) in pages.iter().zip(&painted).zip(&page_ids) {
        let contents = writer.compressed_stream(&painted.content);
        let links = anchors.write_links(&painted.links, &mut writer);
        let mut page = writer.file.page(id);
        page.parent(tree)
            .media_box(pdf_writer::Rect::new(0.0, 0.0, frame.width, frame.height))
            .contents(contents);
        if !links.is_empty() {
            page.annotations(links);
        }
        let mut own = page.resources();
        let named = |prefix: char, index: usize| format!("{prefix}{index}");
        let mut dictionary = own.fonts();
        for &index in &painted.fonts {
            dictionary.pair(Name(named('F', index).as_bytes()), fonts[index]);
        }
        dictionary.finish();
        let mut dictionary = own.x_objects();
        for (index, id) in
            painted.images.iter().filter_map(|&index| Some((index, images[index].or(blank)?)))
        {
            dictionary.pair(Name(named('I', index).as_bytes()), id);
        }
        dictionary.finish();
        let mut dictionary = own.ext_g_states();
        for &percent in &painted.opacities {
            dictionary
                .insert(Name(named('A', percent).as_bytes()))
                .dict()
                .pair(Name(b"ca"), percent as f32 / 100.0);
        }
    }

    let bookmarks = anchors.write_bookmarks(&mut writer);
    writer.file.pages(tree).count(i32::try_from(page_ids.len()).unwrap_or(i32::MAX)).kids(page_ids);
    let mut root = writer.file.catalog(catalog);
    root.pages(tree);
    if let Some(bookmarks) = bookmarks {
        root.outlines(bookmarks);
    }
    root.finish();
    let mut info = writer.file.document_info(info);
    for (key, text) in [
        ("Title", metadata.title.as_deref()),
        ("Author", metadata.author.as_deref()),
        ("Producer", Some("Bottega")),
    ] {
        if let Some(text) = text {
            info.pair(Name(key.as_bytes()), TextStr(text));
        }
    }
    info.finish();
    Pdf {
        bytes: writer.file.finish(),
        missing_characters: resources.missing.into_iter().collect(),
        damaged_images: images.iter().filter(|image| image.is_none()).count(),
    }
}
