//! An XML tree that loses nothing.
//!
//! Names are compared as written, such as `w:p`. That is safe because parsing gives the main
//! namespaces their usual prefixes (see `namespaces.rs`), whatever the file called them, and
//! whether it is Transitional or Strict.

mod element;
pub mod namespaces;
mod parse;
mod write;

pub use element::{Element, Node};
pub use parse::{damaged, decode, parse};
pub use write::{escape, push_escaped};
