//! A query with its parameters, and a row of its result.

use bottega_skill::Digest;
use serde::de::DeserializeOwned;

use crate::{BlobId, Error, Time};

/// Builds a [`Query`] from SQL and a value for each `?` in it.
macro_rules! query {
    ($sql:expr $(, $parameter:expr)* $(,)?) => {
        $crate::database::Query {
            sql: $sql.into(),
            parameters: vec![$($crate::database::Parameter::to_cell(&$parameter)),*],
        }
    };
}
pub(crate) use query;

#[derive(Debug, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub(crate) enum Cell {
    Null,
    Integer(i64),
    Text(String),
}

pub(crate) struct Query {
    pub(crate) sql: String,
    pub(crate) parameters: Vec<Cell>,
}

impl Query {
    pub(crate) fn then(mut self, more: Self) -> Self {
        self.sql.push(' ');
        self.sql.push_str(&more.sql);
        self.parameters.extend(more.parameters);
        self
    }

    /// Adds `AND condition` if there is a value for its `?`.
    pub(crate) fn and(self, condition: &str, value: Option<impl Parameter>) -> Self {
        match value {
            Some(value) => self.then(query!(format!("AND {condition}"), value)),
            None => self,
        }
    }

    /// Adds `AND column IN (values)` if there are any.
    pub(crate) fn and_among(self, column: &str, values: &[impl Parameter]) -> Self {
        if values.is_empty() {
            return self;
        }
        // Each length is a statement that every connection prepares and keeps, so few are used.
        let length = values.len().next_power_of_two();
        let sql = format!("AND {column} IN ({})", vec!["?"; length].join(", "));
        let parameters = values.iter().cycle().take(length).map(Parameter::to_cell).collect();
        self.then(Self { sql, parameters })
    }
}

pub(crate) trait Parameter {
    fn to_cell(&self) -> Cell;
}

impl Parameter for str {
    fn to_cell(&self) -> Cell {
        // PostgreSQL cannot hold NUL in text. Stored text is checked or JSON, so this meets only
        // look-ups.
        Cell::Text(self.replace('\0', "\u{fffd}"))
    }
}

impl Parameter for String {
    fn to_cell(&self) -> Cell {
        self.as_str().to_cell()
    }
}

impl Parameter for i64 {
    fn to_cell(&self) -> Cell {
        Cell::Integer(*self)
    }
}

impl Parameter for u64 {
    fn to_cell(&self) -> Cell {
        Cell::Integer(i64::try_from(*self).unwrap_or(i64::MAX))
    }
}

impl Parameter for std::time::Duration {
    fn to_cell(&self) -> Cell {
        Cell::Integer(self.as_micros().try_into().unwrap_or(i64::MAX))
    }
}

impl Parameter for bool {
    fn to_cell(&self) -> Cell {
        Cell::Integer((*self).into())
    }
}

impl Parameter for Time {
    fn to_cell(&self) -> Cell {
        Cell::Integer(self.microseconds())
    }
}

impl Parameter for Digest {
    fn to_cell(&self) -> Cell {
        Cell::Text(self.to_string())
    }
}

impl Parameter for serde_json::Value {
    fn to_cell(&self) -> Cell {
        Cell::Text(self.to_string())
    }
}

impl<T: Parameter> Parameter for Option<T> {
    fn to_cell(&self) -> Cell {
        self.as_ref().map_or(Cell::Null, T::to_cell)
    }
}

impl<T: Parameter + ?Sized> Parameter for &T {
    fn to_cell(&self) -> Cell {
        T::to_cell(self)
    }
}

/// The cells of a row, taken in the order of the query's columns.
pub(crate) struct Row(pub(super) std::vec::IntoIter<Cell>);

impl Row {
    pub(crate) fn into_cells(self) -> Vec<Cell> {
        self.0.collect()
    }

    pub(crate) fn take<T: Column>(&mut self) -> Result<T, Error> {
        let value = self.0.next().and_then(T::from_cell);
        value.ok_or_else(|| {
            Error::Damaged(format!("a column does not hold a {}", std::any::type_name::<T>()))
        })
    }

    pub(crate) fn json<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let text: Option<String> = self.take()?;
        serde_json::from_str(text.as_deref().unwrap_or("null"))
            .map_err(|error| Error::Damaged(error.to_string()))
    }
}

pub(crate) trait Column: Sized {
    fn from_cell(cell: Cell) -> Option<Self>;
}

impl Column for String {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Text(text) = cell { Some(text) } else { None }
    }
}

impl Column for i64 {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Integer(number) = cell { Some(number) } else { None }
    }
}

impl Column for u64 {
    fn from_cell(cell: Cell) -> Option<Self> {
        i64::from_cell(cell)?.try_into().ok()
    }
}

impl Column for bool {
    fn from_cell(cell: Cell) -> Option<Self> {
        Some(i64::from_cell(cell)? != 0)
    }
}

impl Column for Time {
    fn from_cell(cell: Cell) -> Option<Self> {
        Self::from_microseconds(i64::from_cell(cell)?)
    }
}

impl Column for Digest {
    fn from_cell(cell: Cell) -> Option<Self> {
        String::from_cell(cell)?.parse().ok()
    }
}

impl Column for BlobId {
    fn from_cell(cell: Cell) -> Option<Self> {
        String::from_cell(cell).map(Self)
    }
}

impl<T: Column> Column for Option<T> {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Null = cell { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}
