//! Embedding the glyphs that were used, with a map back to their text.

use std::hash::{DefaultHasher, Hash, Hasher};

use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Finish, Name, Ref, Str};
use rustybuzz::ttf_parser::name_id;
use subsetter::GlyphRemapper;

use super::{Writer, deflate};
use crate::Font;
use crate::text::Glyph;

const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

pub(super) struct UsedFont {
    pub(super) font: Font,
    glyphs: GlyphRemapper,
    /// By code.
    characters: Vec<[char; 4]>,
}

impl UsedFont {
    pub(super) fn new(font: Font) -> Self {
        Self {
            font,
            glyphs: GlyphRemapper::new(),
            characters: vec![['\u{FFFD}', '\0', '\0', '\0']],
        }
    }

    /// The glyph's number in the subset.
    pub(super) fn code(&mut self, glyph: &Glyph) -> u16 {
        let code = self.glyphs.remap(glyph.id);
        if usize::from(code) == self.characters.len() {
            self.characters.push(glyph.characters);
        }
        code
    }

    /// The font's name after six letters that stand for this subset, as ISO 32000 9.6.4 asks.
    fn name(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.characters.hash(&mut hasher);
        let tag: String = Hasher::finish(&hasher).to_le_bytes()[..6]
            .iter()
            .map(|byte| char::from(b'A' + byte % 26))
            .collect();
        let names = self.font.0.tables.names().into_iter();
        let name = names
            .filter(|name| name.name_id == name_id::POST_SCRIPT_NAME)
            .find_map(|name| name.to_string());
        format!("{tag}+{}", name.as_deref().unwrap_or("Font"))
    }

    pub(super) fn write(&self, writer: &mut Writer) -> Ref {
        let (font, face) = (self.font, self.font.0);
        let [id, descendant, descriptor, program] = [(); 4].map(|()| writer.reserve());
        let name = self.name();
        let name = Name(name.as_bytes());
        let is_compact = face.tables.tables().cff.is_some();

        let mut map = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        for (characters, code) in
            self.characters.iter().zip(0_u16..).filter(|(characters, _)| characters[0] != '\0')
        {
            map.pair_with_multiple(
                code,
                characters.iter().copied().take_while(|&character| character != '\0'),
            );
        }
        let to_unicode = writer.compressed_stream(&map.finish());
        writer
            .file
            .type0_font(id)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(descendant)
            .to_unicode(to_unicode);

        let mut glyphs = writer.file.cid_font(descendant);
        glyphs
            .subtype(if is_compact { CidFontType::Type0 } else { CidFontType::Type2 })
            .base_font(name)
            .system_info(IDENTITY)
            .font_descriptor(descriptor);
        if !is_compact {
            glyphs.cid_to_gid_map_predefined(Name(b"Identity"));
        }
        glyphs
            .widths()
            .consecutive(0, self.glyphs.remapped_gids().map(|glyph| font.advance(glyph) * 1000.0));
        glyphs.finish();

        let thousandths = |units: i16| font.scaled(units) * 1000.0;
        let bounds = face.tables.global_bounding_box();
        let mut description = writer.file.font_descriptor(descriptor);
        description
            .name(name)
            .flags(FontFlags::SYMBOLIC)
            .bbox(pdf_writer::Rect::new(
                thousandths(bounds.x_min),
                thousandths(bounds.y_min),
                thousandths(bounds.x_max),
                thousandths(bounds.y_max),
            ))
            .italic_angle(face.tables.italic_angle())
            .ascent(thousandths(face.tables.ascender()))
            .descent(thousandths(face.tables.descender()))
            .cap_height(face.tables.capital_height().map_or(700.0, thousandths))
            .stem_v(80.0);
        // An installed font that cannot be cut is named without being embedded.
        let Ok(subset) = subsetter::subset(face.data, face.index, &self.glyphs) else { return id };
        description.pair(Name(if is_compact { b"FontFile3" } else { b"FontFile2" }), program);
        description.finish();
        let compressed = deflate(&subset);
        let mut stream = writer.file.stream(program, &compressed);
        stream.filter(Filter::FlateDecode);
        if is_compact {
            stream.pair(Name(b"Subtype"), Name(b"OpenType"));
        }
        id
    }
}
