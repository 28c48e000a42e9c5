//! The namespaces whose prefixes code may rely on.

pub(crate) const CONTENT_TYPES: &str =
    "http://schemas.openxmlformats.org/package/2006/content-types";
pub(crate) const PACKAGE_RELATIONSHIPS: &str =
    "http://schemas.openxmlformats.org/package/2006/relationships";
pub const RELATIONSHIPS: &str =
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
pub const DRAWING: &str = "http://schemas.openxmlformats.org/drawingml/2006/main";
pub(crate) const CHART: &str = "http://schemas.openxmlformats.org/drawingml/2006/chart";
pub const PICTURE: &str = "http://schemas.openxmlformats.org/drawingml/2006/picture";
pub const SPREADSHEET: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
pub const SPREADSHEET_DRAWING: &str =
    "http://schemas.openxmlformats.org/drawingml/2006/spreadsheetDrawing";
pub const WORD: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
pub const WORD_DRAWING: &str =
    "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing";
pub const PRESENTATION: &str = "http://schemas.openxmlformats.org/presentationml/2006/main";
pub const MATH: &str = "http://schemas.openxmlformats.org/officeDocument/2006/math";
pub const COMPATIBILITY: &str = "http://schemas.openxmlformats.org/markup-compatibility/2006";

const USUAL_PREFIXES: [(&str, &str); 13] = [
    (CONTENT_TYPES, ""),
    (PACKAGE_RELATIONSHIPS, ""),
    (SPREADSHEET, ""),
    (RELATIONSHIPS, "r"),
    (DRAWING, "a"),
    (CHART, "c"),
    (PICTURE, "pic"),
    (SPREADSHEET_DRAWING, "xdr"),
    (WORD, "w"),
    (WORD_DRAWING, "wp"),
    (PRESENTATION, "p"),
    (MATH, "m"),
    (COMPATIBILITY, "mc"),
];

const TRANSITIONAL_ROOT: &str = "http://schemas.openxmlformats.org/";
pub(crate) const STRICT_ROOT: &str = "http://purl.oclc.org/ooxml/";

pub(super) fn usual_prefix(uri: &str) -> Option<&'static str> {
    let is_strict = uri.starts_with(STRICT_ROOT);
    let is_same = |known: &str| known == uri || (is_strict && to_strict(known) == uri);
    USUAL_PREFIXES.iter().find(|(known, _)| is_same(known)).map(|&(_, prefix)| prefix)
}

/// The name that a Strict file has for a Transitional namespace or relationship type.
pub(crate) fn to_strict(uri: &str) -> String {
    match uri.strip_prefix(TRANSITIONAL_ROOT) {
        Some(path) if !path.starts_with("package/") && uri != COMPATIBILITY => {
            format!("{STRICT_ROOT}{}", path.replacen("/2006", "", 1))
        }
        _ => uri.to_owned(),
    }
}
