//! The bundled fonts, and the machine's own for the characters that those lack.
//!
//! Each bundled family has the widths of a font that Office files commonly name, so lines break
//! where they do in Office, and a file looks the same on every machine.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use rustybuzz::ttf_parser::{self, GlyphId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    /// As wide as Calibri.
    #[default]
    Text,
    /// As wide as Arial and Helvetica.
    Sans,
    /// As wide as Times New Roman.
    Serif,
    /// As wide as Courier New.
    Mono,
}

impl Family {
    /// The bundled family that is closest to a font's name.
    pub fn matching(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let has = |parts: &str| parts.split(' ').any(|part| name.contains(part));
        if has("mono courier consol menlo typewriter") && !has("monotype") {
            Self::Mono
        } else if has("calibri carlito candara corbel narrow condensed gill") || name.is_empty() {
            Self::Text
        } else if has(
            "times serif roman cambria caladea georgia garamond palatino antiqua bookman \
             schoolbook constantia baskerville mincho",
        ) && !has("sans")
        {
            Self::Serif
        } else {
            Self::Sans
        }
    }
}

macro_rules! bundled {
    ($($name:literal),*) => { [$(include_bytes!(concat!("../fonts/Bottega", $name, ".ttf"))),*] };
}

/// In the order of [`Family`], and within one regular, bold, italic, bold italic.
static BUNDLED: [&[u8]; 15] = bundled![
    "Text-Regular",
    "Text-Bold",
    "Text-Italic",
    "Text-BoldItalic",
    "Sans-Regular",
    "Sans-Bold",
    "Sans-Italic",
    "Sans-BoldItalic",
    "Serif-Regular",
    "Serif-Bold",
    "Serif-Italic",
    "Serif-BoldItalic",
    "Mono-Regular",
    "Mono-Bold",
    "Symbols-Regular"
];
const SYMBOLS: usize = 14;

/// A face of one weight and slant. Faces live as long as the process.
#[derive(Clone, Copy)]
pub struct Font(pub(crate) &'static Face);

pub(crate) struct Face {
    pub(crate) data: &'static [u8],
    pub(crate) index: u32,
    pub(crate) tables: ttf_parser::Face<'static>,
    ascii: [u16; 128],
}

impl Face {
    fn parse(data: &'static [u8], index: u32) -> Option<Self> {
        let tables = ttf_parser::Face::parse(data, index).ok()?;
        let ascii = std::array::from_fn(|code| {
            tables.glyph_index(char::from(code as u8)).map_or(0, |glyph| glyph.0)
        });
        Some(Self { data, index, tables, ascii })
    }
}

impl Font {
    pub fn new(family: Family, bold: bool, italic: bool) -> Self {
        Self::bundled(
            family as usize * 4
                + usize::from(bold)
                + 2 * usize::from(italic && family != Family::Mono),
        )
    }

    /// The bundled font that is closest to a font's name.
    pub fn named(name: &str, bold: bool, italic: bool) -> Self {
        Self::new(Family::matching(name), bold, italic)
    }

    fn bundled(index: usize) -> Self {
        static FACES: [OnceLock<Face>; 15] = [const { OnceLock::new() }; 15];
        Self(FACES[index].get_or_init(|| {
            Face::parse(BUNDLED[index], 0)
                .unwrap_or_else(|| unreachable!("bundled fonts are valid"))
        }))
    }

    /// Above the baseline, as a share of the size, with the font's gap between lines.
    pub(crate) fn ascent(self) -> f32 {
        self.scaled(self.0.tables.ascender()) + self.scaled(self.0.tables.line_gap())
    }

    /// Below the baseline, as a share of the size.
    pub(crate) fn descent(self) -> f32 {
        -self.scaled(self.0.tables.descender())
    }

    pub(crate) fn scaled(self, units: impl Into<i32>) -> f32 {
        units.into() as f32 / f32::from(self.0.tables.units_per_em())
    }

    pub(crate) fn glyph(self, character: char) -> Option<u16> {
        let id = self
            .0
            .ascii
            .get(character as usize)
            .copied()
            .or_else(|| Some(self.0.tables.glyph_index(character)?.0));
        id.filter(|&id| id != 0)
    }

    pub(crate) fn advance(self, glyph: u16) -> f32 {
        self.scaled(self.0.tables.glyph_hor_advance(GlyphId(glyph)).unwrap_or(0))
    }

    /// This font if it has the character, or else one that does, if there is any.
    pub(crate) fn covering(self, character: char) -> Self {
        let has = |font: &Self| font.glyph(character).is_some();
        if has(&self) {
            return self;
        }
        Some(Self::bundled(SYMBOLS)).filter(has).or_else(|| installed(character)).unwrap_or(self)
    }
}

impl Default for Font {
    fn default() -> Self {
        Self::bundled(0)
    }
}

impl PartialEq for Font {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl fmt::Debug for Font {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Font({:p})", self.0)
    }
}

struct Installed {
    database: fontdb::Database,
    loaded: Vec<Font>,
    by_character: HashMap<char, Option<Font>>,
    /// Every character that any font has, once a search has failed and more are likely to.
    covered: Option<HashSet<u32>>,
}

/// A font of this machine that has the character. Nothing is scanned until one is needed.
fn installed(character: char) -> Option<Font> {
    static INSTALLED: LazyLock<Mutex<Installed>> = LazyLock::new(|| {
        let mut database = fontdb::Database::new();
        database.load_system_fonts();
        Mutex::new(Installed {
            database,
            loaded: Vec::new(),
            by_character: HashMap::new(),
            covered: None,
        })
    });
    let Installed { database, loaded, by_character, covered } =
        &mut *INSTALLED.lock().unwrap_or_else(PoisonError::into_inner);
    *by_character.entry(character).or_insert_with(|| {
        if let Some(font) = loaded.iter().find(|font| font.glyph(character).is_some()) {
            return Some(*font);
        }
        if covered.as_ref().is_some_and(|covered| !covered.contains(&character.into())) {
            return None;
        }
        let mut faces: Vec<_> = database.faces().collect();
        faces.sort_by_key(|face| {
            (
                face.style != fontdb::Style::Normal,
                face.weight.0.abs_diff(400),
                face.monospaced,
                &face.post_script_name,
            )
        });
        let load = |data: &[u8], index| {
            let tables = ttf_parser::Face::parse(data, index).ok()?;
            // A colour emoji font has pictures, which cannot be embedded as outlines.
            let has_outlines = tables.tables().glyf.is_some() || tables.tables().cff.is_some();
            tables.glyph_index(character).filter(|glyph| glyph.0 != 0 && has_outlines)?;
            Some(Font(Box::leak(Box::new(Face::parse(data.to_vec().leak(), index)?))))
        };
        let font = faces.iter().find_map(|face| database.with_face_data(face.id, load)?);
        if font.is_none() {
            covered.get_or_insert_with(|| characters(database));
        }
        loaded.extend(font);
        font
    })
}

fn characters(database: &fontdb::Database) -> HashSet<u32> {
    let mut characters = HashSet::new();
    for face in database.faces() {
        database.with_face_data(face.id, |data, index| {
            let map = ttf_parser::Face::parse(data, index).ok().and_then(|face| face.tables().cmap);
            for table in map.into_iter().flat_map(|map| map.subtables) {
                table.codepoints(|code| characters.extend([code]));
            }
        });
    }
    characters
}
