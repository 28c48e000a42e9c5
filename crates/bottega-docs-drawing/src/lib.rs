//! Lays out the drawings that documents and decks share: shapes, pictures, text and tables
//! (ECMA-376 part 1, 20.1 and 21.1).
//!
//! Each format wraps the same markup in its own namespace, such as `p:spPr` or `wps:spPr`, so
//! wrappers are found by their local names.
#![expect(clippy::cast_precision_loss, reason = "geometry is approximate")]

mod assets;
mod fill;
mod geometry;
mod graphic;
mod palette;
mod shape;
mod table;
mod text;

use bottega_docs_office::Links;
use bottega_docs_office::xml::Element;
use bottega_docs_render::Frame;

pub use self::assets::Assets;
pub use self::palette::Palette;
pub use self::shape::{bounds, placement};
pub use self::text::LaidText;

/// Draws what one part holds.
#[derive(Clone, Copy)]
pub struct Painter<'a> {
    pub assets: &'a Assets<'a>,
    pub links: &'a Links,
    pub palette: &'a Palette,
    pub host: &'a dyn Host,
}

/// What a shape gets from the document or the slide that it is in.
pub trait Host {
    /// The placeholders that a shape inherits from, the nearest first.
    fn ancestors(&self, _shape: &Element) -> Vec<&Element> {
        Vec::new()
    }

    /// The list styles that apply after those of the shape and its ancestors.
    fn list_styles(&self, _shape: &Element) -> Vec<&Element> {
        Vec::new()
    }

    fn table_style(&self, _id: &str) -> Option<&Element> {
        None
    }

    fn slide_number(&self) -> Option<usize> {
        None
    }

    /// Lays out a `w:txbxContent`.
    fn text_box(&self, _content: &Element, _width: f32) -> Frame {
        Frame::default()
    }
}

/// The first child with a local name.
fn local<'a>(parent: &'a Element, name: &str) -> Option<&'a Element> {
    parent.elements().find(|child| child.local_name() == name)
}
