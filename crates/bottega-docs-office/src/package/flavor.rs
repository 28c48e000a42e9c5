//! Plain files, templates and files with macros. Office refuses a file whose main part does not
//! have the content type that goes with its extension.

use bottega_docs_core::{Error, Finding, Result, Source};

use super::{Package, Relationship};

/// Each extension, and its main part's content type without the beginning and the end that all
/// have. The first letter of an extension tells the program.
const FLAVORS: [(&str, &str); 14] = [
    ("docx", "openxmlformats-officedocument.wordprocessingml.document"),
    ("dotx", "openxmlformats-officedocument.wordprocessingml.template"),
    ("docm", "ms-word.document.macroEnabled"),
    ("dotm", "ms-word.template.macroEnabledTemplate"),
    ("pptx", "openxmlformats-officedocument.presentationml.presentation"),
    ("potx", "openxmlformats-officedocument.presentationml.template"),
    ("ppsx", "openxmlformats-officedocument.presentationml.slideshow"),
    ("pptm", "ms-powerpoint.presentation.macroEnabled"),
    ("potm", "ms-powerpoint.template.macroEnabled"),
    ("ppsm", "ms-powerpoint.slideshow.macroEnabled"),
    ("xlsx", "openxmlformats-officedocument.spreadsheetml.sheet"),
    ("xltx", "openxmlformats-officedocument.spreadsheetml.template"),
    ("xlsm", "ms-excel.sheet.macroEnabled"),
    ("xltm", "ms-excel.template.macroEnabled"),
];
/// What someone might expect a new extension to convert to.
const OTHER_FORMATS: [&str; 8] = ["pdf", "doc", "ppt", "xls", "odt", "odp", "ods", "md"];

fn content_type(extension: &str) -> Option<String> {
    let (_, middle) = FLAVORS.iter().find(|flavor| flavor.0 == extension)?;
    Some(format!("application/vnd.{middle}.main+xml"))
}

/// An Office file, made fit to be saved with an extension. Any other file stays as it is.
pub fn for_extension(file: Vec<u8>, extension: &str) -> Result<Vec<u8>> {
    let source = Source::from_bytes("", file);
    let package = Package::open(&source).ok();
    let Some((own, mut package)) = package
        .and_then(|package| Some((package.extension().filter(|&own| own != extension)?, package)))
    else {
        return Ok(std::sync::Arc::unwrap_or_clone(source.bytes));
    };
    let main = package.main_part()?;
    let loses_macros = extension.ends_with('x') && package.related(&main, "vbaProject")?.is_some();
    match content_type(extension) {
        Some(wanted) if extension[..1] == own[..1] && !loses_macros => {
            package.set_content_type(&main, &wanted)?;
        }
        None if !OTHER_FORMATS.contains(&extension) => {}
        _ => {
            let cause = if loses_macros { "the file has macros, so " } else { "" };
            return Err(Error::usage(format!("{cause}the output's name must end in .{own}")));
        }
    }
    package.to_bytes()
}

impl Package {
    /// The extension under which Office opens it.
    pub fn extension(&self) -> Option<&'static str> {
        let own = self.content_type(&self.main_part().ok()?).ok()?;
        FLAVORS.iter().map(|flavor| flavor.0).find(|extension| content_type(extension) == own)
    }

    pub fn check_extension(&self, source: &Source) -> Option<Finding> {
        let given = source.extension();
        let own = self.extension().filter(|&own| own != given && content_type(&given).is_some())?;
        Some(Finding::new(
            "wrong-extension",
            "package",
            format!("Office opens this file only as .{own}"),
        ))
    }

    /// Turns a template into the start of a new file with an extension such as `docx`: without
    /// macros, and without the thumbnail and the statistics of its old content.
    pub fn make_plain(&mut self, extension: &str) -> Result<()> {
        let main = self.main_part()?;
        let is_unwanted = |link: &Relationship| {
            matches!(
                link.kind(),
                "vbaProject" | "keyMapCustomizations" | "thumbnail" | "extended-properties"
            )
        };
        let mut unwanted = Vec::new();
        for source in ["", &main] {
            let links = self.relationships(source)?.into_iter().filter(is_unwanted);
            unwanted.extend(links.map(|link| (source.to_owned(), link.id)));
        }
        self.unrelate_all(&unwanted)?;
        content_type(extension).map_or(Ok(()), |plain| self.set_content_type(&main, &plain))
    }
}
