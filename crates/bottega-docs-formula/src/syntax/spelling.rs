//! Files spell some things otherwise than people type them ([MS-XLSX] 2.2.2). A function without
//! its prefix shows as `#NAME?` in Excel, and an `@` or a `#` makes it offer a repair.

use super::lexer::{Kind, Token, tokens};
use super::parameters::{OPTIONAL_PREFIX, PARAMETER_PREFIX, stored_parameters};
use super::{TableReference, TableRows};
use crate::Value;

/// The functions that came after Excel 2007.
pub(crate) const NEWER_FUNCTIONS: &str = "ACOT ACOTH AGGREGATE ANCHORARRAY ARABIC ARRAYTOTEXT \
     BASE BETA.DIST BETA.INV BINOM.DIST BINOM.DIST.RANGE BINOM.INV BITAND BITLSHIFT BITOR \
     BITRSHIFT BITXOR BYCOL BYROW CEILING.MATH CEILING.PRECISE CHISQ.DIST CHISQ.DIST.RT \
     CHISQ.INV CHISQ.INV.RT CHISQ.TEST CHOOSECOLS CHOOSEROWS COMBINA CONCAT CONFIDENCE.NORM \
     CONFIDENCE.T COT COTH COVARIANCE.P COVARIANCE.S CSC CSCH DAYS DECIMAL DROP ENCODEURL \
     ERF.PRECISE ERFC.PRECISE EXPAND EXPON.DIST F.DIST F.DIST.RT F.INV F.INV.RT F.TEST FILTERXML \
     FLOOR.MATH FLOOR.PRECISE FORECAST.ETS FORECAST.ETS.CONFINT FORECAST.ETS.SEASONALITY \
     FORECAST.ETS.STAT FORECAST.LINEAR FORMULATEXT GAMMA GAMMA.DIST GAMMA.INV GAMMALN.PRECISE \
     GAUSS GROUPBY HSTACK HYPGEOM.DIST IFNA IFS IMAGE IMCOSH IMCOT IMCSC IMCSCH IMSEC IMSECH \
     IMSINH IMTAN ISFORMULA ISOMITTED ISOWEEKNUM LAMBDA LET LOGNORM.DIST LOGNORM.INV MAKEARRAY \
     MAP MAXIFS MINIFS MODE.MULT MODE.SNGL MUNIT NEGBINOM.DIST NORM.DIST NORM.INV NORM.S.DIST \
     NORM.S.INV NUMBERVALUE PDURATION PERCENTILE.EXC PERCENTILE.INC PERCENTOF PERCENTRANK.EXC \
     PERCENTRANK.INC PERMUTATIONA PHI PIVOTBY POISSON.DIST QUARTILE.EXC QUARTILE.INC RANDARRAY \
     RANK.AVG RANK.EQ REDUCE REGEXEXTRACT REGEXREPLACE REGEXTEST RRI SCAN SEC SECH SEQUENCE \
     SHEET SHEETS SINGLE SKEW.P SORTBY STDEV.P STDEV.S STOCKHISTORY SWITCH T.DIST T.DIST.2T \
     T.DIST.RT T.INV T.INV.2T T.TEST TAKE TEXTAFTER TEXTBEFORE TEXTJOIN TEXTSPLIT TOCOL TOROW \
     TRIMRANGE UNICHAR UNICODE UNIQUE VALUETOTEXT VAR.P VAR.S VSTACK WEBSERVICE WEIBULL.DIST \
     WRAPCOLS WRAPROWS XLOOKUP XMATCH XOR Z.TEST";

/// A function's or a parameter's name without its prefixes.
pub(super) fn bare(name: &str) -> &str {
    ["_xlfn.", "_xlws.", PARAMETER_PREFIX]
        .iter()
        .fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
}

fn stored_function(name: &str) -> String {
    let upper = bare(name).to_ascii_uppercase();
    if matches!(&*upper, "FILTER" | "SORT") {
        format!("_xlfn._xlws.{upper}")
    } else if NEWER_FUNCTIONS.split_ascii_whitespace().any(|newer| newer == upper) {
        format!("_xlfn.{upper}")
    } else if crate::functions::is_known_to_excel(&upper) {
        upper
    } else {
        name.into()
    }
}

/// A formula as files spell it. `table` is the one in which it stands, which `[@Price]` means.
pub fn to_stored(typed: &str, table: Option<&str>) -> String {
    let typed = typed.trim();
    let tokens = tokens(typed.strip_prefix('=').unwrap_or(typed).trim_start());
    let mut parameters = stored_parameters(&tokens);
    let mut pieces: Vec<String> = Vec::new();
    for (index, Token { kind, text }) in tokens.iter().enumerate() {
        let before = |distance| Some(&tokens[index.checked_sub(distance)?]);
        let mut piece = parameters[index].take().unwrap_or_else(|| match kind {
            Kind::Function => stored_function(text),
            Kind::Literal(Value::Bool(_) | Value::Error(_)) | Kind::Cells(_) => {
                text.to_ascii_uppercase()
            }
            Kind::Table(reference) => {
                let table = reference.table.clone().or(table.map(String::from));
                TableReference { table, ..reference.clone() }.to_string()
            }
            Kind::Symbol if *text == "#" => {
                format!("_xlfn.ANCHORARRAY({})", pieces.pop().unwrap_or_default())
            }
            _ => (*text).into(),
        });
        if before(1).is_some_and(|before| matches!(before.kind, Kind::Sheet(_))) {
            piece = pieces.pop().unwrap_or_default() + &piece;
        }
        if matches!(kind, Kind::Cells(_) | Kind::Name | Kind::Table(_))
            && pieces.pop_if(|before| before == "@").is_some()
        {
            piece = format!("_xlfn.SINGLE({piece})");
        }
        // Before a function, `@` only says that one value is wanted, which is how files read it.
        if *kind == Kind::Function {
            pieces.pop_if(|before| before == "@");
        }
        pieces.push(piece);
    }
    pieces.concat()
}

/// A formula as people type it, with its `=`.
pub fn to_typed(stored: &str) -> String {
    let mut typed = String::from("=");
    for Token { kind, text } in tokens(stored) {
        match kind {
            Kind::Name if text.starts_with(OPTIONAL_PREFIX) => {
                typed.extend(["[", &text[OPTIONAL_PREFIX.len()..], "]"]);
            }
            Kind::Function | Kind::Name => typed.push_str(bare(text)),
            Kind::Table(reference)
                if reference.rows == [TableRows::ThisRow] && reference.columns.len() == 1 =>
            {
                let table = reference.table.as_deref().unwrap_or_default();
                let column = &reference.columns[0];
                if column.chars().all(char::is_alphanumeric) {
                    typed.extend([table, "[@", column, "]"]);
                } else {
                    typed.push_str(&reference.to_string().replacen("[#This Row],", "@", 1));
                }
            }
            _ => typed.push_str(text),
        }
    }
    typed
}
