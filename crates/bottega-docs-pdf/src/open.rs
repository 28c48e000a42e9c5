//! Opening a PDF, with errors that say why it cannot be.

use bottega_docs_core::{Error, Result, Source};
use hayro::hayro_interpret::{
    Context, Device, InterpreterCache, InterpreterSettings, RenderContent, TransformExt,
    interpret_page,
};
use hayro::hayro_syntax::object::{Array, Dict, Stream};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{DecryptionError, Filter, LoadPdfError, Pdf};
use hayro::kurbo::Rect;
use lopdf::{DEFAULT_MAX_DECOMPRESSED_SIZE, DecompressError, Document, LoadOptions, dictionary};

/// Opens a file lazily: only the objects that are asked for get parsed.
pub(crate) fn for_reading(source: &Source) -> Result<Pdf> {
    let password = source.password.as_deref().unwrap_or_default();
    match Pdf::new_with_password(source.bytes.clone(), password) {
        Ok(pdf) if pdf.pages().is_empty() => Err(damaged(source, "it has no pages")),
        Ok(_) if password.is_empty() && needs_user_password(source) => Err(locked(source)),
        Ok(pdf) => Ok(pdf),
        Err(LoadPdfError::Decryption(DecryptionError::PasswordProtected)) => Err(locked(source)),
        Err(LoadPdfError::Decryption(cause)) => {
            Err(Error::input(format!("cannot decrypt `{}`: {cause}", source.path.display())))
        }
        Err(LoadPdfError::Invalid) => Err(damaged(source, "its pages cannot be found")),
    }
}

/// With AES-256, an owner's password that was left empty opens a file too. Viewers ask all the
/// same.
fn needs_user_password(source: &Source) -> bool {
    let ask = || {
        memchr::memmem::find(&source.bytes, b"/AESV3")?;
        let settings = Document::load_mem(&source.bytes).ok()?.encryption_state?.encode().ok()?;
        let mut stand_in = Document::new();
        let id = stand_in.add_object(settings);
        stand_in.trailer.set("Encrypt", id);
        Some(stand_in.authenticate_user_password("").is_err())
    };
    ask().unwrap_or(false)
}

fn damaged(source: &Source, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("`{}` is damaged or is not a PDF: {cause}", source.path.display()))
}

fn locked(source: &Source) -> Error {
    let path = source.path.display();
    if source.password.as_ref().is_some_and(|password| !password.is_empty()) {
        Error::input(format!("`{path}` is encrypted, and the password is wrong"))
    } else {
        Error::input(format!("`{path}` is encrypted")).hint("give its password with --password")
    }
}

/// Opens a file with all its objects, decrypted.
pub(crate) fn for_editing(source: &Source) -> Result<Document> {
    for_reading(source)?;
    let options = LoadOptions { password: source.password.clone(), ..LoadOptions::default() };
    match Document::load_mem_with_options(&source.bytes, options) {
        Ok(document) if document.is_encrypted() => Err(locked(source)),
        Ok(document) if document.page_iter().next().is_none() => {
            Err(damaged(source, "its pages cannot be found"))
        }
        Ok(document) => Ok(document),
        Err(lopdf::Error::InvalidPassword) => Err(locked(source)),
        Err(cause) => Err(damaged(source, cause)),
    }
}

/// Refuses a page whose content would unpack to more than lopdf's limit. hayro has none.
pub(crate) fn check_size(page: &Page) -> Result<()> {
    // Deflate packs about a thousand to one at best.
    const SMALL: usize = DEFAULT_MAX_DECOMPRESSED_SIZE / 1100;
    let list = page.raw().get::<Array>("Contents");
    let streams = page
        .raw()
        .get::<Stream>("Contents")
        .into_iter()
        .chain(list.iter().flat_map(Array::filter_iter));
    let streams: Vec<Stream> = streams
        .filter(|stream| stream.filters().iter().all(|filter| *filter == Filter::FlateDecode))
        .collect();
    if streams
        .iter()
        .map(|stream| stream.dict().get("Length").unwrap_or(SMALL))
        .fold(0, usize::saturating_add)
        < SMALL
        && streams.iter().all(|stream| stream.filters().len() < 2)
    {
        return Ok(());
    }
    let mut room = DEFAULT_MAX_DECOMPRESSED_SIZE;
    for stream in streams {
        let filters = vec![lopdf::Object::from("FlateDecode"); stream.filters().len()];
        let packed =
            lopdf::Stream::new(dictionary! {"Filter" => filters}, stream.raw_data().into());
        match packed.decompressed_content_with_limit(room) {
            Ok(content) => room = room.saturating_sub(content.len()),
            Err(lopdf::Error::Decompress(DecompressError::MemoryLimitExceeded { .. })) => {
                return Err(Error::input(format!(
                    "a page unpacks to more than {} MiB",
                    DEFAULT_MAX_DECOMPRESSED_SIZE >> 20
                )));
            }
            Err(_) => {}
        }
    }
    Ok(())
}

/// A string that is meant for people, in whichever of PDF's encodings it has.
pub(crate) fn decode(bytes: &[u8]) -> String {
    // lopdf's table for PDFDocEncoding drops line ends.
    let line = |bytes: &[u8]| {
        lopdf::decode_text_string(&lopdf::Object::string_literal(bytes)).unwrap_or_default()
    };
    let text = if bytes.is_ascii() {
        String::from_utf8_lossy(bytes).into()
    } else if bytes.starts_with(b"\xFE\xFF") || bytes.starts_with(b"\xEF\xBB\xBF") {
        line(bytes)
    } else {
        bytes.split(|byte| b"\r\n".contains(byte)).map(line).collect::<Vec<_>>().join("\n")
    };
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "")
}

pub(crate) fn text_of(dictionary: &Dict, key: &str) -> Option<String> {
    let string = dictionary.get::<hayro::hayro_syntax::object::String>(key)?;
    Some(decode(string.as_bytes())).filter(|text| !text.trim().is_empty())
}

pub(crate) fn catalog(pdf: &Pdf) -> Option<Dict<'_>> {
    pdf.xref().get(pdf.xref().root_id())
}

/// Runs a page's content, without its annotations, in points from the top left corner as it is
/// shown.
pub(crate) fn interpret<'a>(
    page: &Page<'a>,
    cache: &InterpreterCache<'a>,
    settings: InterpreterSettings,
    device: &mut impl Device<'a>,
) -> Result<()> {
    check_size(page)?;
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let settings = InterpreterSettings { render_content: RenderContent::PAGE, ..settings };
    let mut context =
        Context::new(page.initial_transform(true).to_kurbo(), bounds, cache, page.xref(), settings);
    interpret_page(page, &mut context, device);
    Ok(())
}
