//! Office Open XML, below the level of any one format.
//!
//! A [`Package`] copies the parts that were not touched byte for byte. A part that is touched goes
//! through [`xml::Element`], a tree that keeps whatever it does not understand.

pub mod chart;
pub mod drawing;
pub mod graphic;
pub mod markers;
mod package;
pub mod properties;
pub mod replace;
pub mod rules;
pub mod theme;
pub mod xml;

pub use bottega_docs_core::a1;
pub use package::{Links, MAX_PART_BYTES, Package, Relationship, for_extension, relationship_type};
