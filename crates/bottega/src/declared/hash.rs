//! The hashes in `claude-lock.json`, made as `ant` makes them so that either tool can follow the
//! other.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::skill::Upload;

/// What the server adds to an object, and no file says.
pub(super) const COMPUTED: [&str; 8] = [
    "id",
    "type",
    "version",
    "created_at",
    "updated_at",
    "archived_at",
    "latest_version_id",
    "source",
];

fn finish(hasher: Sha256) -> String {
    hex::encode(&hasher.finalize()[..16])
}

pub(super) fn of_skill(upload: &Upload) -> String {
    let mut hasher =
        Sha256::new_with_prefix(format!("dir:{}\0title:{}\0", upload.bundle.name(), upload.label));
    for file in upload.bundle.files() {
        hasher.update(format!("path:{}\0size:{}\0", file.path(), file.contents().len()));
        hasher.update(file.contents());
        hasher.update([0]);
    }
    finish(hasher)
}

/// Over the text that Go writes: keys sorted, and five characters escaped.
pub(super) fn of_json(value: &Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    let escape = |text: String, character: char| {
        text.replace(character, &format!("\\u{:04x}", u32::from(character)))
    };
    let text = ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(value.to_string(), escape);
    finish(Sha256::new_with_prefix(format!("{}:{text}", text.len())))
}

pub(super) fn of_remote(remote: &Value) -> String {
    let mut remote = remote.clone();
    if let Some(fields) = remote.as_object_mut() {
        fields.retain(|name, _| !COMPUTED.contains(&name.as_str()));
    }
    drop_empty(&mut remote);
    of_json(&remote)
}

pub(super) fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(serde_json::Map::is_empty)
}

fn drop_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty),
        Value::Object(fields) => fields.retain(|_, value| {
            drop_empty(value);
            !is_empty(value)
        }),
        _ => {}
    }
}
