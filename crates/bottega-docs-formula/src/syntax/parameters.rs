//! The names that `LET` and `LAMBDA` declare, which files mark with a prefix wherever they are
//! known.

use super::TableReference;
use super::lexer::{Kind, Token};
use super::spelling::bare;
use crate::book::is_same_name;
use crate::functions::is_known_to_excel;

pub(crate) const PARAMETER_PREFIX: &str = "_xlpm.";
/// Marks the declaration of a parameter that may be left out, which is typed as `[name]`.
pub(crate) const OPTIONAL_PREFIX: &str = "_xlop.";

pub(super) fn is_parameter(name: &str) -> bool {
    name.starts_with(PARAMETER_PREFIX) || name.starts_with(OPTIONAL_PREFIX)
}

/// An open bracket.
#[derive(Default)]
struct Bracket<'a> {
    function: &'a str,
    /// How many arguments have passed.
    passed: usize,
    /// The names that it declares, each with the first argument that knows it.
    declared: Vec<(&'a str, usize)>,
}

impl Bracket<'_> {
    fn knows(&self, name: &str) -> bool {
        self.declared.iter().any(|&(own, from)| from <= self.passed && is_same_name(own, name))
    }

    /// The first argument that would know a name declared by this one. `LET` takes its value first.
    fn start_of_scope(&self) -> Option<usize> {
        if self.function.eq_ignore_ascii_case("LAMBDA") {
            return Some(self.passed + 1);
        }
        (self.function.eq_ignore_ascii_case("LET") && self.passed.is_multiple_of(2))
            .then_some(self.passed + 2)
    }
}

/// The prefix and the name of the parameter that a token would declare.
fn declaration<'a>(token: &'a Token) -> Option<(&'static str, &'a str)> {
    match &token.kind {
        Kind::Name => Some((PARAMETER_PREFIX, bare(token.text))),
        Kind::Table(TableReference { table: None, rows, columns }) if rows.is_empty() => {
            Some((OPTIONAL_PREFIX, columns.first()?))
        }
        _ => None,
    }
}

/// For each token that declares or uses a parameter, how files spell it.
pub(super) fn stored_parameters(tokens: &[Token]) -> Vec<Option<String>> {
    let places: Vec<usize> =
        (0..tokens.len()).filter(|&place| tokens[place].kind != Kind::Space).collect();
    let mut open: Vec<Bracket> = Vec::new();
    let mut stored = vec![None; tokens.len()];
    for window in places.windows(3) {
        let [before, token, after] = [0, 1, 2].map(|index| &tokens[window[index]]);
        let name = bare(token.text);
        let is_known = || open.iter().any(|bracket| bracket.knows(name));
        let is_use = match token.kind {
            Kind::Name => !matches!(before.kind, Kind::Sheet(_)) && is_known(),
            // `LET(year,YEAR(A1),…)` leaves the function as it is.
            Kind::Function => is_known() && !is_known_to_excel(name),
            _ => false,
        };
        stored[window[1]] = is_use.then(|| format!("{PARAMETER_PREFIX}{name}"));
        let is_argument = matches!(before.text, "(" | ",") && after.text == ",";
        match (token.text, open.last_mut()) {
            ("(" | "{", _) => {
                open.push(Bracket { function: bare(before.text), ..Bracket::default() });
            }
            (")" | "}", _) => drop(open.pop()),
            (",", Some(bracket)) => bracket.passed += 1,
            (_, Some(bracket)) if is_argument => {
                if let Some(((prefix, name), start)) =
                    declaration(token).zip(bracket.start_of_scope())
                {
                    bracket.declared.push((name, start));
                    stored[window[1]] = Some(format!("{prefix}{name}"));
                }
            }
            _ => {}
        }
    }
    stored
}
