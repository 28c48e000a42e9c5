//! Deciding how each column of a text file is read, from all its fields and those of the others.

use bottega_docs_core::Error;
use bottega_docs_core::a1::column_name;
use bottega_docs_formula::Value;
use csv::StringRecord;
use schemars::JsonSchema;
use serde::Deserialize;

use super::fields::{self, DATE, DATE_AND_TIME};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// What someone who knows the file has said of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conventions {
    pub(crate) decimal: Option<DecimalMark>,
    pub(crate) dates: Option<DateOrder>,
}

const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

/// What a column's fields say for each of two ways to read them.
#[derive(Default)]
struct Evidence<'a> {
    /// For each way, a field that can be read only so.
    only: [Option<&'a str>; 2],
    /// A field that can be read both ways, with different results.
    either: Option<&'a str>,
}

impl<'a> Evidence<'a> {
    fn add(&mut self, field: &'a str, readings: [Option<f64>; 2]) {
        match readings {
            [Some(_), None] => self.only[0] = self.only[0].or(Some(field)),
            [None, Some(_)] => self.only[1] = self.only[1].or(Some(field)),
            [Some(one), Some(other)] if one.to_bits() != other.to_bits() => {
                self.either = self.either.or(Some(field));
            }
            _ => {}
        }
    }

    /// The way to read the column, or the field that leaves it open. `usual` is the file's way.
    fn settle(&self, usual: Option<usize>) -> Result<usize, &'a str> {
        match (self.only, self.either) {
            ([Some(_), Some(field)], _) => Err(field),
            ([None, None], Some(field)) => usual.ok_or(field),
            (only, _) => Ok(usize::from(only[1].is_some())),
        }
    }

    /// The way of all the columns that show one, if they agree.
    fn of_file(
        surveys: &[Survey<'a>],
        of: for<'b> fn(&'b Survey<'a>) -> &'b Self,
    ) -> Option<usize> {
        let [first, second] =
            [0, 1].map(|way| surveys.iter().any(|survey| of(survey).only[way].is_some()));
        (first != second).then_some(usize::from(second))
    }
}

#[derive(Default)]
struct Survey<'a> {
    numbers: Evidence<'a>,
    dates: Evidence<'a>,
    has_codes: bool,
}

/// How a column is read. Without a mark or an order, its numbers or dates stay text.
pub(super) struct Column {
    mark: Option<DecimalMark>,
    order: Option<DateOrder>,
    /// The number format that shows what the fields did.
    format: Option<String>,
    unit: Option<char>,
}

pub(super) fn survey(
    records: &[StringRecord],
    header: usize,
    delimiter: u8,
    given: Conventions,
) -> (Vec<Column>, Vec<Error>) {
    let width = records.iter().map(StringRecord::len).max().unwrap_or(0);
    let mut surveys: Vec<Survey> = std::iter::repeat_with(Survey::default).take(width).collect();
    for record in records.iter().skip(header) {
        for (survey, field) in surveys.iter_mut().zip(record.iter().map(str::trim)) {
            survey.has_codes |= fields::is_code(field);
            if field.contains(['.', ',']) {
                survey
                    .numbers
                    .add(field, MARKS.map(|mark| Some(fields::figure(field, mark)?.amount)));
            }
            if field.contains(['/', '-']) {
                survey.dates.add(field, ORDERS.map(|order| fields::moment(field, order)));
            }
        }
    }
    let usual_order = Evidence::of_file(&surveys, |survey| &survey.dates);
    // Those who write decimal commas separate fields with semicolons, but so do others.
    let usual_mark =
        Evidence::of_file(&surveys, |survey| &survey.numbers).or((delimiter == b',').then_some(0));
    let mut doubts = Vec::new();
    let column = |(index, survey): (usize, &Survey)| {
        let mut doubt = |field: &str, what: &str, hint: &str| {
            let record =
                records.iter().find(|record| record.get(index).map(str::trim) == Some(field));
            let line = record.and_then(StringRecord::position).map_or(0, csv::Position::line);
            let column = column_name(index as u32);
            doubts.push(
                Error::input(format!("line {line}, column {column}: `{field}` leaves open {what}"))
                    .hint(hint),
            );
        };
        let mark = given
            .decimal
            .ok_or(())
            .or_else(|()| survey.numbers.settle(usual_mark).map(|way| MARKS[way]));
        let mark = mark.map_err(|field| {
            doubt(
                field,
                "which mark is the decimal one",
                r#"add "decimal": "." or "decimal": ",""#,
            );
        });
        let order = given
            .dates
            .ok_or(())
            .or_else(|()| survey.dates.settle(usual_order).map(|way| ORDERS[way]));
        let order = order.map_err(|field| {
            doubt(
                field,
                "whether the day or the month comes first",
                r#"add "dates": "day_first" or "dates": "month_first""#,
            );
        });
        let fields = records.iter().skip(header).filter_map(|record| record.get(index));
        Column::new(mark.ok().filter(|_| !survey.has_codes), order.ok(), fields)
    };
    let columns = surveys.iter().enumerate().map(column).collect();
    (columns, doubts)
}

impl Column {
    fn new<'a>(
        mut mark: Option<DecimalMark>,
        order: Option<DateOrder>,
        fields: impl Iterator<Item = &'a str>,
    ) -> Self {
        let (mut decimals, mut is_grouped, mut units) = (0, false, Vec::new());
        for figure in fields.filter_map(|field| fields::figure(field.trim(), mark?)) {
            (decimals, is_grouped) =
                (decimals.max(figure.decimals), is_grouped || figure.is_grouped);
            units.extend(figure.unit.filter(|unit| !units.contains(unit)));
        }
        // Amounts in several currencies must not add up.
        if units.iter().filter(|&&unit| unit != '%').count() > 1 {
            mark = None;
        }
        let digits = if decimals == 0 {
            "#,##0".into()
        } else {
            format!("#,##0.{}", "0".repeat(decimals.min(15)))
        };
        let format = match units.first() {
            Some('%') => Some(digits.replace("#,##", "") + "%"),
            Some(currency) => Some(format!("\"{currency}\"{digits}")),
            None => is_grouped.then_some(digits),
        };
        Self { mark, order, format, unit: units.first().copied() }
    }

    /// A field's value, and the number format that it needs.
    pub(super) fn read(&self, field: &str) -> (Value, Option<&str>) {
        let text = field.trim();
        if let Some(figure) = self.mark.and_then(|mark| fields::figure(text, mark)) {
            let format = match figure.unit {
                unit if unit == self.unit => self.format.as_deref(),
                Some('%') => Some("0.0%"),
                _ => None,
            };
            return (figure.amount.into(), format);
        }
        if let Some(serial) = self.order.and_then(|order| fields::moment(text, order)) {
            return (serial.into(), Some(if serial.fract() == 0.0 { DATE } else { DATE_AND_TIME }));
        }
        match text {
            "TRUE" | "True" | "true" => (true.into(), None),
            "FALSE" | "False" | "false" => (false.into(), None),
            _ => (text.replace("\r\n", "\n").into(), None),
        }
    }
}
