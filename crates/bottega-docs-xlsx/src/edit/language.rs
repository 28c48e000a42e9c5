//! The edits of a workbook. The comments here are the descriptions in the JSON Schema.

use bottega_docs_core::chart::ChartKind;
use bottega_docs_core::input::Text;
use bottega_docs_core::{Color, Length, with_chart_options};
use schemars::JsonSchema;
use serde::Deserialize;

use super::content::{Content, Record};
use crate::import::{DateOrder, DecimalMark};
use crate::styles::Style;

/// One change. `at` is a cell or a range with its sheet (`Sales!B2`, `Sales!A1:D9`, `Sales!C:C`,
/// `Sales!3:5`), a sheet, a table, a table's column (`Orders[Price]`) or a defined name.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Edit {
    /// Adds an empty sheet, at the end unless a position is given.
    AddSheet {
        name: Text,
        position: Option<usize>,
        gridlines: Option<bool>,
    },
    /// Renames, moves or sets up a sheet.
    SetSheet(SheetSettings),
    /// Deletes a sheet. Formulas that refer to it become #REF!.
    DeleteSheet {
        at: String,
    },
    /// Writes values or a formula, changes the look, or both.
    Set(Set),
    /// Empties cells.
    Clear {
        at: String,
        /// Whether their formats, links, rules and validation go too.
        #[serde(default)]
        formats: bool,
    },
    /// Sets the width of columns or the height of rows, or hides them.
    Resize(Resize),
    /// Joins cells. All but the first must be empty.
    Merge {
        at: String,
    },
    Unmerge {
        at: String,
    },
    /// Inserts as many rows as `at` has, above it. References move, and formats come from the row
    /// above.
    InsertRows {
        at: String,
    },
    /// Inserts as many columns as `at` has, to its left.
    InsertColumns {
        at: String,
    },
    DeleteRows {
        at: String,
    },
    DeleteColumns {
        at: String,
    },
    /// Writes a table with a header, filters and banded rows, which formulas can refer to by name.
    AddTable(NewTable),
    /// Adds rows to a table. They get its formats and formulas, and ranges that cover it grow.
    AppendRows {
        at: String,
        rows: Vec<Record>,
    },
    /// Copies the values of a CSV file or of another spreadsheet. Text never becomes a formula.
    Import(Import),
    AddChart(Box<NewChart>),
    AddImage {
        /// The cell of its top left corner.
        at: String,
        /// A PNG, JPEG or GIF file.
        path: String,
        width: Option<Length>,
        /// What it shows, for those who cannot see it.
        alt: Option<String>,
    },
    /// Deletes the charts, pictures and shapes whose top left corner is in a range.
    DeleteDrawings {
        at: String,
    },
    /// Adds a conditional format.
    AddRule {
        at: String,
        rule: Rule,
        /// The look of the cells that the rule picks. The default is the `warning` preset.
        style: Option<Style>,
    },
    /// Limits what can be typed into cells.
    AddValidation {
        at: String,
        allow: Allowed,
        /// Shown while the cell is selected.
        prompt: Option<String>,
        /// Shown when an entry is refused.
        error: Option<String>,
    },
    /// Names a cell or a range, for use in formulas.
    DefineName {
        name: String,
        at: String,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SheetSettings {
    pub at: String,
    /// Its new name. Formulas follow.
    pub name: Option<Text>,
    pub position: Option<usize>,
    /// The first cell that scrolls: `B2` freezes row 1 and column A, and `A1` nothing.
    pub freeze: Option<String>,
    pub gridlines: Option<bool>,
    pub hidden: Option<bool>,
    pub tab_color: Option<Color>,
    /// For printing.
    pub landscape: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Set {
    pub at: String,
    /// Goes into each cell of `at`.
    #[serde(default, deserialize_with = "super::content::present")]
    pub value: Option<Content>,
    /// Rows of cells, from the first cell of `at`.
    pub values: Option<Vec<Vec<Content>>>,
    /// Written for the first cell of `at`, and filled into the others as Excel would.
    pub formula: Option<String>,
    /// For all cells of `at`, or with `values` for all that those fill.
    pub style: Option<Style>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resize {
    pub at: String,
    /// In characters. Without one, a column fits what is written into it.
    pub width: Option<f32>,
    pub height: Option<Length>,
    /// `at` must be whole rows or whole columns.
    pub hidden: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTable {
    /// The first cell of the header, or without `rows` the range of cells that become the table.
    pub at: String,
    /// One word, such as `Orders`.
    pub name: String,
    /// Without `rows`, only those that need settings; a new one is added on the right.
    #[serde(default)]
    pub columns: Vec<Column>,
    pub rows: Option<Vec<Record>>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Column {
    pub name: Text,
    /// An Excel number format.
    pub format: Option<String>,
    /// For every row, such as `[@Price]*[@Units]`.
    pub formula: Option<String>,
    /// Adds a row of totals: `sum`, `average`, `count`, `min`, `max`, or a formula that starts with
    /// `=`.
    pub total: Option<String>,
    /// In characters.
    pub width: Option<f32>,
    pub style: Option<Style>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Import {
    /// The first cell to fill.
    pub at: String,
    /// A csv, tsv, xlsx, xls or ods file.
    pub path: String,
    /// The sheet or the range to copy, if the file has several sheets.
    pub range: Option<String>,
    /// Makes the header and the rows below it a table of this name.
    pub table: Option<String>,
    /// Settings for the table's columns, as in `add_table`.
    #[serde(default)]
    pub columns: Vec<Column>,
    /// Needed only where the file leaves it open.
    pub decimal: Option<DecimalMark>,
    /// Needed only where the file leaves it open.
    pub dates: Option<DateOrder>,
}

with_chart_options! {
    #[derive(Deserialize, JsonSchema)]
    #[serde(deny_unknown_fields)]
    pub struct NewChart {
        /// The cell of its top left corner, or the range that it covers.
        pub at: String,
        /// A table, or a range with a header: the first column has the categories, and each other a
        /// series.
        pub data: Option<String>,
        /// Whether `data` has the categories in its first row, and a series in each other.
        #[serde(default)]
        pub series_in_rows: bool,
        /// In place of `data`: the cells with the labels, or with a scatter chart's x values.
        pub categories: Option<String>,
        #[serde(default)]
        pub series: Vec<NewSeries>,
        pub width: Option<Length>,
        pub height: Option<Length>,
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSeries {
    /// A row or a column of cells, such as `Orders[Total]`.
    pub values: String,
    /// The default is the text of the cell before the values.
    pub name: Option<Text>,
    pub color: Option<Color>,
    /// Draws this series as `column`, `line` or `area` in a chart of another of those types.
    #[serde(rename = "type")]
    pub kind: Option<ChartKind>,
    /// Puts this series on an axis of its own, on the right.
    #[serde(default)]
    pub secondary: bool,
    pub format: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Above(Content),
    Below(Content),
    Equals(Content),
    Between([Content; 2]),
    Contains(String),
    /// This many of the largest values.
    Top(u16),
    Bottom(u16),
    Duplicates,
    /// Written for the first cell, such as `$D2>$C2`.
    Formula(String),
    /// Two or three colours, from the least value to the greatest.
    ColorScale(Vec<Color>),
    DataBar(Color),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Allowed {
    /// The choices of a drop-down list.
    List(Vec<Text>),
    /// The cells that hold the choices.
    ListFrom(String),
    Whole(Bounds),
    Number(Bounds),
    Date(Bounds),
    /// The number of characters.
    Length(Bounds),
    /// Written for the first cell.
    Formula(String),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    pub min: Option<Content>,
    pub max: Option<Content>,
}
