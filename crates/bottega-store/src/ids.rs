//! Identifiers in the look of Anthropic's: a prefix, `_01` and 22 letters and digits.

use rand::distr::{Alphanumeric, SampleString};

use crate::Time;

/// In ASCII order, so that identifiers sort as their times do.
const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

pub fn new_id(prefix: &str) -> String {
    id_at(prefix, Time::now())
}

/// Nine digits of time, then 77 random bits. An identifier is thus its own place in a list, and
/// stays a good cursor after its object is deleted.
pub(crate) fn id_at(prefix: &str, time: Time) -> String {
    let mut id = format!("{prefix}_01");
    for place in (0..9).rev() {
        let digit = time.microseconds() / 62_i64.pow(place) % 62;
        id.push(DIGITS[usize::try_from(digit).unwrap_or(0)].into());
    }
    Alphanumeric.append_string(&mut rand::rng(), &mut id, 13);
    id
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_sort_in_order_of_creation() {
        let ids: Vec<_> = (0..5000).map(|_| new_id("file")).collect();
        assert!(ids.is_sorted());
        assert!(ids.iter().all(|id| id.len() == "file_01".len() + 22));
    }
}
