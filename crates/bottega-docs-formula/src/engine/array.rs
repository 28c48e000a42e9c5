//! Rectangles of values.

use std::cell::{Cell as Slot, OnceCell};

use rustc_hash::FxHashMap;

use super::{Halt, Outcome};
use crate::number::to_15_digits;
use crate::{ErrorCode, Value};

const MAX_VALUES: usize = 20_000_000;
/// How often an array is searched from end to end before it is worth an index.
const SEARCHES_BEFORE_INDEX: u32 = 8;

type Key = (u8, u64, String);
type Index = FxHashMap<Key, Vec<usize>>;

/// Criteria take numbers for equal if 15 digits are, so an index lists those together.
fn index_key(value: &Value) -> Key {
    value
        .as_number()
        .map_or_else(|| value.key(), |number| Value::Number(to_15_digits(number)).key())
}

pub(crate) struct Array {
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// The first rows. A whole column such as `A:A` is mostly padding.
    pub(crate) values: Vec<Value>,
    /// The value of all that follows.
    pub(crate) padding: Value,
    searches: Slot<u32>,
    index: OnceCell<Index>,
    sorted: OnceCell<Vec<f64>>,
}

impl Array {
    pub(crate) fn new(columns: usize, values: Vec<Value>) -> Self {
        Self::padded((values.len() / columns.max(1), columns), values, Value::Empty)
    }

    pub(crate) fn padded(
        (rows, columns): (usize, usize),
        values: Vec<Value>,
        padding: Value,
    ) -> Self {
        Self {
            rows,
            columns,
            values,
            padding,
            searches: Slot::new(0),
            index: OnceCell::new(),
            sorted: OnceCell::new(),
        }
    }

    /// An array with the values that `value` gives for each row and column. It cannot be empty.
    pub(crate) fn build(
        (rows, columns): (usize, usize),
        mut value: impl FnMut(usize, usize) -> Outcome<Value>,
    ) -> Outcome<Self> {
        let count = Self::checked_count(rows, columns)?;
        if count == 0 {
            return Err(ErrorCode::Calculation.into());
        }
        let values = (0..count).map(|index| value(index / columns, index % columns));
        Ok(Self::new(columns, values.collect::<Outcome<_>>()?))
    }

    pub(crate) fn checked_count(rows: usize, columns: usize) -> Outcome<usize> {
        let count = rows.checked_mul(columns).filter(|&count| count <= MAX_VALUES);
        count.ok_or_else(|| Halt::unsupported(format!("an array of over {MAX_VALUES} values")))
    }

    pub(crate) fn size(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    pub(crate) fn len(&self) -> usize {
        self.rows * self.columns
    }

    /// The value at an index, counted row by row.
    pub(crate) fn item(&self, index: usize) -> &Value {
        self.values.get(index).unwrap_or(&self.padding)
    }

    pub(crate) fn get(&self, row: usize, column: usize) -> &Value {
        self.item(row * self.columns + column)
    }

    /// The value when the array meets a larger one: a single row or column repeats.
    pub(crate) fn stretched(&self, row: usize, column: usize) -> &Value {
        let row = if self.rows == 1 { 0 } else { row };
        let column = if self.columns == 1 { 0 } else { column };
        if row < self.rows && column < self.columns {
            self.get(row, column)
        } else {
            &Value::Error(ErrorCode::NotAvailable)
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Value> {
        (0..self.len()).map(|index| self.item(index))
    }

    /// The values without the padding, if that is blank.
    pub(crate) fn filled(&self) -> impl ExactSizeIterator<Item = &Value> {
        let count = if self.padding.is_empty() { self.values.len() } else { self.len() };
        (0..count).map(|index| self.item(index))
    }

    pub(crate) fn transposed(&self) -> Outcome<Self> {
        Self::build((self.columns, self.rows), |row, column| Ok(self.get(column, row).clone()))
    }

    /// The numbers, from the least.
    pub(crate) fn sorted_numbers(&self) -> &[f64] {
        self.sorted.get_or_init(|| {
            let mut numbers: Vec<f64> = self.filled().filter_map(Value::as_number).collect();
            numbers.sort_unstable_by(f64::total_cmp);
            numbers
        })
    }

    /// The indices of the values that may equal `wanted`, once the array is searched often enough
    /// to have an index. Text that is a number is listed under that number too.
    pub(crate) fn candidates(&self, wanted: &Value) -> Option<&[usize]> {
        self.searches.update(|count| count.saturating_add(1));
        if self.searches.get() <= SEARCHES_BEFORE_INDEX {
            return None;
        }
        let index = self.index.get_or_init(|| {
            let mut index = Index::default();
            for (place, value) in self.values.iter().enumerate() {
                let number = value.as_text().and_then(|text| text.trim().parse::<f64>().ok());
                for key in [value].into_iter().chain(&number.map(Value::Number)).map(index_key) {
                    index.entry(key).or_default().push(place);
                }
            }
            index
        });
        Some(index.get(&index_key(wanted)).map_or(&[], Vec::as_slice))
    }
}

/// Applies `apply` to each set of matching values. It is given one value from each array.
pub(super) fn broadcast(
    arrays: &[&Array],
    mut apply: impl FnMut(&[&Value]) -> Outcome<Value>,
) -> Outcome<Array> {
    let size = arrays
        .iter()
        .fold((1, 1), |size, array| (size.0.max(array.rows), size.1.max(array.columns)));
    // Where the arrays are alike, their padding is worked out once.
    let are_alike = arrays.iter().all(|array| array.len() == 1 || array.size() == size);
    let stored = arrays.iter().map(|array| array.values.len().div_ceil(size.1)).max().unwrap_or(1);
    let rows = if are_alike { (stored + 1).min(size.0) } else { size.0 };
    let mut arguments = Vec::with_capacity(arrays.len());
    let Array { values, .. } = Array::build((rows, size.1), |row, column| {
        arguments.clear();
        arguments.extend(arrays.iter().map(|array| array.stretched(row, column)));
        apply(&arguments)
    })?;
    let padding = values.last().filter(|_| rows < size.0).cloned().unwrap_or_default();
    Ok(Array::padded(size, values, padding))
}
