//! What files are called.

use crate::Error;
use crate::error::invalid;

/// Clients save a file under its name, so that must be harmless on every system.
fn is_forbidden(character: char) -> bool {
    character.is_control() || "<>:\"|?*\\".contains(character)
}

/// The name for what a sandbox wrote at `path`.
pub(super) fn of_output(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).replace(is_forbidden, "_")
}

/// The last part of a name that a client sent, which may have come with its folders.
pub(crate) fn check_filename(sent: &str) -> Result<&str, Error> {
    let name = sent.rsplit(['/', '\\']).next().unwrap_or(sent);
    if name.chars().count() > 255 || name.contains(is_forbidden) || matches!(name, "." | "..") {
        return invalid(
            "a file's name has 1 to 255 characters, and none of < > : \" | ? * or control \
             characters",
        );
    }
    Ok(name)
}

/// `name`, or the first of `name-2`, `name-3`… that is not taken. The extension stays last.
pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    /// File systems allow 255 bytes, where the API allows as many characters.
    const ROOM: usize = 240;
    let dot = name.rfind('.').filter(|dot| *dot > 0 && name.len() - dot <= 16);
    let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
    let stem = &stem[..stem.floor_char_boundary(ROOM - extension.len())];
    let mut candidate = format!("{stem}{extension}");
    let mut number = 1_u64;
    while is_taken(&candidate) {
        number += 1;
        candidate = format!("{stem}-{number}{extension}");
    }
    candidate
}

pub(super) fn unnamed(mime_type: &str) -> String {
    let essence = mime_type.split(';').next().unwrap_or(mime_type);
    let known = mime_guess::get_mime_extensions_str(essence).unwrap_or_default();
    // The table is in alphabetical order, so the usual extension has to be picked out.
    let usual = ["txt", "jpg", "bin", "md", essence.rsplit('/').next().unwrap_or_default()];
    let extension =
        usual.into_iter().find(|usual| known.contains(usual)).or(known.first().copied());
    extension.map_or_else(|| "unnamed".to_owned(), |extension| format!("unnamed.{extension}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_free_name_keeps_its_extension_and_fits_a_file_system() {
        assert_eq!(free_name("a.csv", |name| ["a.csv", "a-2.csv"].contains(&name)), "a-3.csv");
        assert_eq!(free_name(".env", |name| name == ".env"), ".env-2");
        assert_eq!(
            free_name(&format!("{}.pdf", "é".repeat(250)), |_| false),
            format!("{}.pdf", "é".repeat(118))
        );
    }

    #[test]
    fn an_unnamed_file_gets_the_usual_extension() {
        let names =
            ["text/plain; charset=utf-8", "image/jpeg", "text/html", "application/pdf", "x/y"]
                .map(unnamed);
        assert_eq!(names, ["unnamed.txt", "unnamed.jpg", "unnamed.html", "unnamed.pdf", "unnamed"]);
    }
}
