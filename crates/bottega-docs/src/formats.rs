//! The formats that `read`, `replace`, `check`, `render` and `convert` know.

use bottega_docs_core::{Error, Format, Result, Source};
use bottega_docs_office::Package;

const FORMATS: &[&dyn Format] = &[
    &bottega_docs_xlsx::Spreadsheet,
    &bottega_docs_pdf::Pdf,
    &bottega_docs_docx::Docx,
    &bottega_docs_pptx::Pptx,
];

/// The format of a file, by its extension, or else by its contents.
pub(crate) fn of(source: &Source) -> Result<&'static dyn Format> {
    let reading = |extension: &str| {
        FORMATS.iter().copied().find(|format| format.extensions().contains(&extension))
    };
    reading(&source.extension()).or_else(|| reading(sniff(source)?)).ok_or_else(|| {
        let known: Vec<&str> =
            FORMATS.iter().flat_map(|format| format.extensions()).copied().collect();
        Error::input(format!(
            "`{}` is not a kind of file that this tool reads",
            source.path.display()
        ))
        .hint(format!("it reads {}", known.join(", ")))
    })
}

fn sniff(source: &Source) -> Option<&'static str> {
    if source.bytes.starts_with(b"%PDF") {
        return Some("pdf");
    }
    let main_part = Package::open(source).ok()?.main_part().ok()?;
    let folders = [("xl/", "xlsx"), ("word/", "docx"), ("ppt/", "pptx")];
    folders
        .into_iter()
        .find(|(folder, _)| main_part.starts_with(folder))
        .map(|(_, extension)| extension)
}
