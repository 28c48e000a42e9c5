//! The hidden command that makes the reference of the scanner's rules.

use std::cmp::Reverse;
use std::process::ExitCode;

use bottega_scan::Charge;

use crate::terminal;

pub(crate) fn rules() -> ExitCode {
    let mut charges: Vec<_> = bottega_scan::charges().collect();
    charges.sort_by_cached_key(|charge| (charge.category.to_string(), Reverse(charge.verdict)));
    terminal::data("| Category | At worst | Reason |\n|---|---|---|");
    for Charge { category, verdict, reason } in charges {
        terminal::data(format_args!("| `{category}` | `{verdict}` | {reason} |"));
    }
    ExitCode::SUCCESS
}
