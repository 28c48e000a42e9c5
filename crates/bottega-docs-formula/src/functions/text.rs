//! Functions of text. Positions count characters, from 1.

use bottega_docs_core::NumberFormat;
use encoding_rs::WINDOWS_1252;

use super::arrays::padding;
use super::criteria::{Pattern, folded};
use super::{Call, Function, ensure, general, numeric};
use crate::engine::{Array, Halt, Operand, Outcome};
use crate::{ErrorCode, Value, number};

/// The most characters that a cell holds.
const MAX_LENGTH: usize = 32_767;

pub(super) const FUNCTIONS: &[Function] = &[
    numeric("LEN", "v", |call| Ok(call.text(0)?.encode_utf16().count() as f64)),
    general("LEFT", "v|v", |call| Ok(part(&call.text(0)?, 0, end_count(call)?).into())),
    general("RIGHT", "v|v", |call| {
        let text = call.text(0)?;
        Ok(part(&text, text.chars().count().saturating_sub(end_count(call)?), usize::MAX).into())
    }),
    general("MID", "vvv", |call| {
        Ok(part(&call.text(0)?, call.at_least(1, 1)? - 1, call.at_least(2, 0)?).into())
    }),
    general("REPLACE", "vvvv", |call| {
        let text = call.text(0)?;
        let start = call.at_least(1, 1)? - 1;
        let count = call.at_least(2, 0)?;
        Ok(checked_text(
            part(&text, 0, start) + &call.text(3)? + &part(&text, start + count, usize::MAX),
        )?
        .into())
    }),
    general("SUBSTITUTE", "vvv|v", substitute),
    general("REPT", "vv", |call| {
        let text = call.text(0)?;
        let count = call.at_least(1, 0)?;
        ensure(text.chars().count().saturating_mul(count) <= MAX_LENGTH, ErrorCode::Value)?;
        Ok(text.repeat(count).into())
    }),
    general("LOWER", "v", |call| Ok(call.text(0)?.to_lowercase().into())),
    general("UPPER", "v", |call| Ok(call.text(0)?.chars().map(upper).collect::<String>().into())),
    general("PROPER", "v", proper),
    general("TRIM", "v", |call| {
        Ok(call
            .text(0)?
            .split(' ')
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
            .into())
    }),
    general("CLEAN", "v", |call| Ok(call.text(0)?.replace(|letter| letter < ' ', "").into())),
    general("EXACT", "vv", |call| Ok((call.text(0)? == call.text(1)?).into())),
    numeric("FIND", "vv|v", |call| {
        let wanted: Vec<char> = call.text(0)?.chars().collect();
        locate(call, &call.text(1)?.chars().collect::<Vec<_>>(), |rest| rest.starts_with(&wanted))
    }),
    numeric("SEARCH", "vv|v", |call| {
        let pattern = Pattern::new(&call.text(0)?);
        locate(call, &folded(&call.text(1)?), |rest| pattern.fits(rest, false))
    }),
    general("CONCATENATE", "v(v)", |call| join(call, 0, &[String::new()], true)),
    general("CONCAT", "a(a)", |call| join(call, 0, &[String::new()], true)),
    general("TEXTJOIN", "ava(a)", |call| join(call, 2, &texts(call, 0)?, call.flag_or(1, true)?)),
    general("TEXTBEFORE", "va|vvvv", |call| beside(call, |text, (start, _)| &text[..start])),
    general("TEXTAFTER", "va|vvvv", |call| beside(call, |text, (_, end)| &text[end..])),
    general("TEXTSPLIT", "*va|avvv", split),
    general("CHAR", "v", |call| {
        let code = u8::try_from(call.at_least(0, 1)?).map_err(|_| ErrorCode::Value)?;
        Ok((*WINDOWS_1252.decode_without_bom_handling(&[code]).0).into())
    }),
    numeric("CODE", "v", |call| match WINDOWS_1252.encode(&part(&call.text(0)?, 0, 1)) {
        (_, _, true) => Ok(f64::from(b'?')),
        (bytes, ..) => Ok(f64::from(*bytes.first().ok_or(ErrorCode::Value)?)),
    }),
    general("UNICHAR", "v", |call| {
        let character = u32::try_from(call.at_least(0, 1)?).ok().and_then(char::from_u32);
        Ok(character.ok_or(ErrorCode::Value)?.to_string().into())
    }),
    numeric("UNICODE", "v", |call| {
        Ok(u32::from(call.text(0)?.chars().next().ok_or(ErrorCode::Value)?).into())
    }),
    general("T", "r", |call| Ok(call.value(0)?.as_text().unwrap_or_default().into())),
    general("TEXT", "vv", formatted),
    general("FIXED", "v|vv", |call| fixed(call, if call.flag(2)? { "0{}" } else { "#,##0{}" })),
    general("DOLLAR", "v|v", |call| fixed(call, "$#,##0{};($#,##0{})")),
    general("VALUETOTEXT", "v|v", |call| match call.raw_value(0)? {
        Value::Text(text) if call.flag(1)? => {
            Ok(format!("\"{}\"", text.replace('"', "\"\"")).into())
        }
        other => Ok((*other.to_text()).into()),
    }),
    numeric("VALUE", "v", |call| {
        ensure(!matches!(call.value(0)?, Value::Bool(_)), ErrorCode::Value)
            .and_then(|()| call.number(0))
    }),
    numeric("NUMBERVALUE", "v|vv", number_value),
];

pub(crate) fn checked_text(text: String) -> Outcome<Value> {
    ensure(text.len() <= MAX_LENGTH || text.chars().count() <= MAX_LENGTH, ErrorCode::Value)?;
    Ok(text.into())
}

fn part(text: &str, start: usize, count: usize) -> String {
    text.chars().skip(start).take(count).collect()
}

fn end_count(call: &Call) -> Outcome<usize> {
    if call.count() == 1 { Ok(1) } else { call.at_least(1, 0) }
}

/// A letter whose capital is two letters, such as ß, stays as it is.
fn upper(letter: char) -> char {
    let mut capital = letter.to_uppercase();
    if capital.len() == 1 { capital.next().unwrap_or(letter) } else { letter }
}

fn proper(call: &Call) -> Outcome {
    let mut is_inside_word = false;
    let cased = folded(&call.text(0)?).into_iter().map(|letter| {
        if std::mem::replace(&mut is_inside_word, letter.is_alphabetic()) {
            letter
        } else {
            upper(letter)
        }
    });
    Ok(cased.collect::<String>().into())
}

fn substitute(call: &Call) -> Outcome {
    let mut text = call.text(0)?;
    let old = call.text(1)?;
    let new = call.text(2)?;
    let occurrence = (call.count() == 4).then(|| call.at_least(3, 1)).transpose()?;
    match occurrence {
        _ if old.is_empty() => {}
        None => text = text.replace(&old, &new),
        Some(occurrence) => {
            if let Some((start, _)) = text.match_indices(&old).nth(occurrence - 1) {
                text.replace_range(start..start + old.len(), &new);
            }
        }
    }
    Ok(checked_text(text)?.into())
}

fn locate(call: &Call, text: &[char], starts_here: impl Fn(&[char]) -> bool) -> Outcome<f64> {
    let found =
        (call.count_or(2, 1, 1)? - 1..=text.len()).find(|&start| starts_here(&text[start..]));
    Ok(found.ok_or(ErrorCode::Value)? as f64 + 1.0)
}

fn texts(call: &Call, index: usize) -> Outcome<Vec<String>> {
    call.array(index)?.iter().map(|value| Ok(value.checked_text()?.into_owned())).collect()
}

fn join(call: &Call, first: usize, separators: &[String], skips_empty: bool) -> Outcome {
    let mut joined = String::new();
    let mut separators = [""].into_iter().chain(separators.iter().map(String::as_str).cycle());
    let mut append = |value: &Value| {
        let text = value.checked_text()?;
        if !(skips_empty && text.is_empty()) {
            joined.extend(separators.next().into_iter().chain([&*text]));
        }
        ensure(joined.len() <= 4 * MAX_LENGTH, ErrorCode::Value)
    };
    for index in first..call.count() {
        if skips_empty {
            call.visit(index, |value, _| append(value))?;
        } else {
            call.array(index)?.iter().try_for_each(&mut append)?;
        }
    }
    Ok(checked_text(joined)?.into())
}

/// Where any of the delimiters stands, as spans of characters that do not overlap.
fn delimiter_spans(text: &str, delimiters: &[String], ignores_case: bool) -> Vec<(usize, usize)> {
    let letters = |text: &str| if ignores_case { folded(text) } else { text.chars().collect() };
    let (text, delimiters): (_, Vec<_>) =
        (letters(text), delimiters.iter().map(|one| letters(one)).collect());
    let (mut spans, mut start) = (Vec::new(), 0);
    while start <= text.len() {
        let length =
            delimiters.iter().find(|delimiter| text[start..].starts_with(delimiter)).map(Vec::len);
        spans.extend(length.map(|length| (start, start + length)));
        start += length.unwrap_or(1).max(1);
    }
    spans
}

fn beside(call: &Call, side: fn(&[char], (usize, usize)) -> &[char]) -> Outcome {
    let text = call.text(0)?;
    let occurrence = call.integer_or(2, 1)?;
    let letters: Vec<char> = text.chars().collect();
    let count = occurrence.unsigned_abs() as usize;
    ensure((1..=letters.len().max(1)).contains(&count), ErrorCode::Value)?;
    let mut spans = delimiter_spans(&text, &texts(call, 1)?, call.flag(3)?);
    if occurrence < 0 {
        spans.reverse();
    }
    let far_end = if occurrence < 0 { 0 } else { letters.len() };
    spans.extend(call.flag(4)?.then_some((far_end, far_end)));
    match spans.get(count - 1) {
        Some(&span) => Ok(side(&letters, span).iter().collect::<String>().into()),
        None => Ok(padding(call, 5)?.into()),
    }
}

fn split(call: &Call) -> Outcome {
    let skips_empty = call.flag(3)?;
    let ignores_case = call.flag(4)?;
    let padding = padding(call, 5)?;
    let delimiters = |index| if call.is_given(index) { texts(call, index) } else { Ok(Vec::new()) };
    let across = delimiters(1)?;
    let down = delimiters(2)?;
    ensure(across.iter().chain(&down).all(|delimiter| !delimiter.is_empty()), ErrorCode::Value)?;
    let pieces = |text: &str, delimiters: &[String]| -> Vec<String> {
        let mut from = 0;
        let spans =
            delimiter_spans(text, delimiters, ignores_case).into_iter().chain([(usize::MAX, 0)]);
        let pieces = spans.map(|(start, end)| {
            let from = std::mem::replace(&mut from, end);
            part(text, from, start - from)
        });
        pieces.filter(|piece| !(skips_empty && piece.is_empty())).collect()
    };
    let rows: Vec<Vec<String>> =
        pieces(&call.text(0)?, &down).iter().map(|row| pieces(row, &across)).collect();
    let value = |row: usize, column| {
        Ok(rows[row].get(column).map_or(padding.clone(), |piece: &String| piece.as_str().into()))
    };
    Array::build((rows.len(), rows.iter().map(Vec::len).max().unwrap_or(0)), value)
        .map(Operand::from)
}

fn formatted(call: &Call) -> Outcome {
    let value = call.value(0)?;
    let code = call.text(1)?;
    let number = call.number(0).ok().filter(|_| !matches!(value, Value::Bool(_)));
    if code.is_empty() && number.is_some() {
        return Ok("".into());
    }
    let format = NumberFormat::parse(&code, call.epoch())
        .ok_or_else(|| Halt::unsupported(format!("the number format `{code}`")))?;
    Ok(number.map_or_else(|| format.text(&value.to_text()), |number| format.number(number)).into())
}

/// `{}` in the format stands for the decimals.
fn fixed(call: &Call, format: &str) -> Outcome {
    let places = if call.count() > 1 { call.integer(1)? } else { 2 };
    ensure(places <= 127, ErrorCode::Value)?;
    let decimals =
        if places > 0 { format!(".{}", "0".repeat(places as usize)) } else { String::new() };
    let rounded = number::round(call.number(0)?, places as f64, f64::round);
    Ok(NumberFormat::apply(Some(&format.replace("{}", &decimals)), rounded + 0.0).into())
}

fn number_value(call: &Call) -> Outcome<f64> {
    let mark = |index, default: char| -> Outcome<char> {
        if call.is_given(index) {
            Ok(call.text(index)?.chars().next().ok_or(ErrorCode::Value)?)
        } else {
            Ok(default)
        }
    };
    let point = mark(1, '.')?;
    let group = mark(2, if point == ',' { '.' } else { ',' })?;
    let text = call.text(0)?.replace(char::is_whitespace, "");
    let figures = text.trim_end_matches('%');
    let (whole, fraction) = figures.split_once(point).unwrap_or((figures, ""));
    ensure(point != group && !fraction.contains(group), ErrorCode::Value)?;
    let plain =
        [&*whole.replace(group, ""), fraction].join(if figures.contains(point) { "." } else { "" });
    let number = if text.is_empty() { 0.0 } else { call.scope.to_number(&plain.into())? };
    Ok(number / 100_f64.powi((text.len() - figures.len()) as i32))
}
