//! How a request differs from what the server has.

use serde_json::Value;

use super::hash::{COMPUTED, is_empty};

/// Adds null for whatever the server has and the file no longer says, since an omitted field stays.
pub(super) fn clear_removed(request: &mut Value, remote: &Value) {
    let (Value::Object(wanted), Value::Object(found)) = (request, remote) else { return };
    if wanted.get("type").is_some_and(|kind| *kind != remote["type"]) {
        return;
    }
    for (name, value) in
        found.iter().filter(|(name, value)| !is_empty(value) && !COMPUTED.contains(&name.as_str()))
    {
        if let ("metadata", Value::Object(labels)) = (name.as_str(), value) {
            let own = wanted.entry(name).or_insert(Value::Null);
            let mut all: serde_json::Map<_, _> =
                labels.keys().map(|key| (key.clone(), Value::Null)).collect();
            all.extend(own.as_object().cloned().unwrap_or_default());
            *own = all.into();
        } else {
            clear_removed(wanted.entry(name).or_insert(Value::Null), value);
        }
    }
}

/// A line for each field that `request` would change.
pub(super) fn describe(request: &Value, remote: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    compare("", request, remote, &mut lines);
    lines
}

fn compare(place: &str, wanted: &Value, found: &Value, lines: &mut Vec<String>) {
    match (wanted, found) {
        (Value::Object(fields), Value::Object(_)) => {
            for (name, value) in fields {
                compare(
                    format!("{place}.{name}").trim_start_matches('.'),
                    value,
                    &found[name],
                    lines,
                );
            }
        }
        (Value::Array(wanted), Value::Array(found)) => {
            for index in 0..wanted.len().max(found.len()) {
                let [wanted, found] =
                    [wanted, found].map(|items| items.get(index).unwrap_or(&Value::Null));
                compare(&format!("{place}[{index}]"), wanted, found, lines);
            }
        }
        // A model and an effort may be written as a plain name.
        (Value::String(_), Value::Object(fields)) if !place.ends_with(']') => {
            compare(place, wanted, fields.get("id").unwrap_or(&found["type"]), lines);
        }
        (Value::String(key), Value::Object(_)) => {
            lines.push(format!("{place}: the new version of {key}"));
        }
        _ if wanted == found || (is_empty(wanted) && is_default(place, found)) => {}
        _ => lines.push(format!("{place}: {} → {}", brief(found, wanted), brief(wanted, found))),
    }
}

/// Whether the server would fill `found` in again if it were cleared.
fn is_default(place: &str, found: &Value) -> bool {
    let is_whole_toolset = || {
        found.as_array().is_some_and(
            |tools| matches!(&tools[..], [only] if only["configs"] == serde_json::json!([])),
        )
    };
    is_empty(found)
        || *found == false
        || found["type"] == "disabled"
        || place == "execution_identity"
        || (place == "tools" && is_whole_toolset())
}

/// A value in a few words. Of a long text, the part where it begins to differ from `other`.
fn brief(value: &Value, other: &Value) -> String {
    const ROOM: usize = 60;
    let text = if is_empty(value) { "nothing".to_owned() } else { value.to_string() };
    let shared = text
        .chars()
        .zip(other.to_string().chars())
        .take_while(|(left, right)| left == right)
        .count();
    let skipped = if shared > ROOM / 2 { shared - ROOM / 4 } else { 0 };
    let rest: String = text.chars().skip(skipped).collect();
    format!("{}{}", if skipped > 0 { "…" } else { "" }, console::truncate_str(&rest, ROOM, "…"))
}
