//! Regular expressions. One with a look-around or a back-reference is reported as not supported.

use std::cell::RefCell;

use regex::{Captures, Regex, RegexBuilder};

use super::{Call, Function, checked_text, general};
use crate::engine::{Array, Halt, Outcome};
use crate::{ErrorCode, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    general("REGEXTEST", "vv|v", |call| Ok(pattern(call, 2)?.is_match(&call.text(0)?).into())),
    general("REGEXEXTRACT", "*vv|vv", extract),
    general("REGEXREPLACE", "vvv|vv", replace),
];

/// The second argument. `case` is the place of the one that says whether case is ignored.
fn pattern(call: &Call, case: usize) -> Outcome<Regex> {
    thread_local! {
        /// A column of formulas uses one pattern, which takes far longer to build than to run.
        static LAST: RefCell<Option<(Regex, bool)>> = const { RefCell::new(None) };
    }
    let text = call.text(1)?;
    let ignores_case = call.flag(case)?;
    LAST.with_borrow_mut(|last| {
        let known = last
            .take()
            .filter(|(regex, ignores)| regex.as_str() == text && *ignores == ignores_case);
        let built = known.map_or_else(
            || RegexBuilder::new(&text).case_insensitive(ignores_case).build(),
            |(regex, _)| Ok(regex),
        );
        let regex =
            built.map_err(|_| Halt::unsupported(format!("the regular expression `{text}`")))?;
        Ok(last.insert((regex, ignores_case)).0.clone())
    })
}

fn extract(call: &Call) -> Outcome {
    let text = call.text(0)?;
    let regex = pattern(call, 3)?;
    let first = regex.captures(&text).ok_or(ErrorCode::NotAvailable)?;
    let found: Vec<Value> = match call.integer(2)? {
        0 => vec![first[0].into()],
        1 => regex.find_iter(&text).map(|found| found.as_str().into()).collect(),
        2 if first.len() > 1 => first
            .iter()
            .skip(1)
            .map(|group| group.map_or("", |group| group.as_str()).into())
            .collect(),
        _ => return Err(ErrorCode::Value.into()),
    };
    Ok(Array::new(found.len(), found).into())
}

fn replace(call: &Call) -> Outcome {
    let text = call.text(0)?;
    let regex = pattern(call, 4)?;
    let occurrence = call.integer(3)?;
    // Here `$1x` would name a group `1x`.
    let template = (0..=9).fold(call.text(2)?, |template, group| {
        template.replace(&format!("${group}"), &format!("${{{group}}}"))
    });
    let wanted = if occurrence < 0 {
        regex.find_iter(&text).count() as i64 + 1 + occurrence
    } else {
        occurrence
    };
    let mut number = 0;
    let replaced = regex.replace_all(&text, |found: &Captures| {
        number += 1;
        let mut new = String::new();
        found.expand(if occurrence == 0 || number == wanted { &template } else { "$0" }, &mut new);
        new
    });
    Ok(checked_text(replaced.into())?.into())
}
