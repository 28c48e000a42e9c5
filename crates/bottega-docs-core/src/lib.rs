//! What the formats of `bottega-docs` share.
//!
//! A format implements [`Format`] for the commands that every file has, and takes its own
//! commands' input in the language that [`input`] describes.

pub mod a1;
pub mod chart;
mod color;
pub mod csv;
mod error;
mod file;
mod finding;
mod format;
mod image;
pub mod input;
mod length;
pub mod markdown;
mod number_format;
mod page;
mod parallel;
mod selection;
pub mod settings;
mod theme;

pub use color::Color;
pub use error::{Error, ErrorKind, Result, counted};
pub use file::{Source, write_atomically};
pub use finding::Finding;
pub use format::{Format, Output, Pagination, ReadOptions};
pub use image::{Image, ImageKind};
pub use length::Length;
pub use number_format::{Epoch, NumberFormat};
pub use page::{Align, PageSize};
pub use parallel::{STACK_BYTES, map_in_parallel};
pub use selection::Selection;
pub use theme::{Theme, ThemeName};
