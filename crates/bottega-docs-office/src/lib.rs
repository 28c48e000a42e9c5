//! Office Open XML, below the level of any one format.
//!
//! A [`Package`] copies the parts that were not touched byte for byte. A part that is touched goes
//! through [`xml::Element`], a tree that keeps whatever it does not understand.

pub mod chart;
pub mod drawing;
pub mod graphic;
mod ids;
pub mod markers;
mod package;
pub mod properties;
pub mod replace;
pub mod rules;
pub mod theme;
pub mod xml;

pub use ids::Ids;
pub use package::{Links, Package, Relationship, for_extension};
