//! The values and formulas of xls, xlsb and ods files.

use std::io::Cursor;

use bottega_docs_core::{Error, Result, Source};
use bottega_docs_formula::date::{self, Date};
use bottega_docs_formula::{Area, ErrorCode, Formula, FormulaKind, Position, Value};
use calamine::{Data, Range, Reader, SheetType, SheetVisible, Sheets};

use super::fields::{DATE, DATE_AND_TIME, DURATION, TIME};
use crate::edit::Formats;
use crate::workbook::Workbook;

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the file is damaged or encrypted: {cause}"))
}

pub(super) fn read(workbook: &mut Workbook, source: &Source) -> Result<()> {
    let bytes = Cursor::new(source.bytes.as_slice());
    let mut file = match &*source.extension() {
        "ods" => Sheets::Ods(Reader::new(bytes).map_err(damaged)?),
        "xlsb" => Sheets::Xlsb(Reader::new(bytes).map_err(damaged)?),
        _ => Sheets::Xls(Reader::new(bytes).map_err(damaged)?),
    };
    let mut formats = Formats::default();
    for listed in file.sheets_metadata().to_vec() {
        let sheet = workbook.push_sheet(&listed.name)?;
        workbook.set_hidden(sheet, listed.visible != SheetVisible::Visible);
        if listed.typ != SheetType::WorkSheet {
            continue;
        }
        for (position, data) in cells(&file.worksheet_range(&listed.name).map_err(damaged)?) {
            let (value, format) = convert(data);
            let style = formats.apply(&mut workbook.styles, 0, format)?;
            let cell = workbook.grid_mut(sheet).entry(position);
            (cell.value, cell.style) = (value, style);
        }
        // The values stand even where a formula cannot be decoded.
        for (origin, text) in cells(&file.worksheet_formula(&listed.name).unwrap_or_default()) {
            let text = text.trim_start_matches("of:").trim_start_matches('=').into();
            workbook.grid_mut(sheet).entry(origin).formula =
                Some(Box::new(Formula { text, origin, kind: FormulaKind::Plain }));
        }
    }
    Ok(())
}

fn cells<T: calamine::CellType>(range: &Range<T>) -> impl Iterator<Item = (Position, &T)> {
    let (top, left) = range.start().unwrap_or_default();
    let cells = range.used_cells().map(move |(row, column, cell)| {
        (Position::new(top + row as u32, left + column as u32), cell)
    });
    cells.filter(|(position, _)| Area::ALL.contains(*position))
}

fn convert(data: &Data) -> (Value, Option<&'static str>) {
    let epoch = bottega_docs_core::Epoch::default();
    let moment = |serial: Option<f64>| match serial {
        Some(serial) if serial.fract() == 0.0 => (serial.into(), Some(DATE)),
        Some(serial) => (serial.into(), Some(DATE_AND_TIME)),
        None => (data.to_string().into(), None),
    };
    match data {
        Data::Empty => (Value::Empty, None),
        Data::Int(number) => ((*number as f64).into(), None),
        Data::Float(number) => ((*number).into(), None),
        Data::String(text) => (text.as_str().into(), None),
        Data::Bool(flag) => ((*flag).into(), None),
        Data::Error(error) => {
            (ErrorCode::scan(&error.to_string()).unwrap_or(ErrorCode::Value).into(), None)
        }
        Data::DateTime(time) if time.is_duration() => (time.as_f64().into(), Some(DURATION)),
        Data::DateTime(time) if time.as_f64() < 1.0 => (time.as_f64().into(), Some(TIME)),
        Data::DateTime(time) => {
            let (year, month, day, hour, ..) = time.to_ymd_hms_milli();
            let day =
                Date { year: year.into(), month: month.into(), day: day.into() }.serial(epoch);
            // The parts are rounded, perhaps up to the next midnight.
            let share = time.as_f64().fract();
            moment(day.map(|day| if hour == 0 && share > 0.5 { day } else { day + share }))
        }
        Data::DateTimeIso(text) => moment(date::from_iso(text, epoch)),
        Data::DurationIso(text) => {
            let clock =
                text.trim_start_matches("PT").trim_end_matches('S').replace(['H', 'M'], ":");
            date::from_clock(&clock)
                .map_or((text.as_str().into(), None), |days| (days.into(), Some(DURATION)))
        }
    }
}
