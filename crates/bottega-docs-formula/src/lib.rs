//! Spreadsheets without their file formats: cells, formulas and calculation, by Excel's rules.
//!
//! A [`Book`] holds the cells. [`calculate`] gives each formula its value, and names those to which
//! it cannot give one. [`rewrite`] changes the text of formulas when cells move.
#![expect(
    clippy::cast_possible_truncation,
    clippy::cast_possible_wrap,
    clippy::cast_precision_loss,
    clippy::cast_sign_loss,
    clippy::float_cmp,
    reason = "a spreadsheet's counts and positions are doubles, and its casts saturate"
)]

mod address;
mod book;
pub mod date;
mod engine;
mod functions;
mod grid;
pub mod number;
mod syntax;
mod value;

pub use address::{Area, Axis, Position, Range, Shift};
pub use book::{Book, Name, Sheet, Table, is_same_name};
pub use engine::{Evaluator, Obstacle, Uncalculated, calculate, needs_array};
pub use functions::function_names;
pub use grid::{Cell, Formula, FormulaKind, Grid, Row, Visibility};
pub use syntax::{rewrite, validate};
pub use value::{ErrorCode, Value};
