//! Viewing and editing the files of a sandbox.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bottega_sandbox::{Error as SandboxError, FileFault, Sandbox};
use serde::{Deserialize, Serialize};

use super::ToolError;
use super::shell::lines;
use crate::conversation::{ToolResult, media_block};
use crate::decode_text;

const MAX_FILE_BYTES: u64 = 16 << 20;
/// Anthropic's API takes an image of up to 5 MB in base64, and other services no less.
pub(super) const MAX_MEDIA_BYTES: usize = 3_750_000;
/// About 25,000 tokens. The rest of a longer file is a second call away.
pub(super) const MAX_VIEW_BYTES: usize = 100_000;

/// What a path shows. The serialized form is the Messages API's view result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "file_type", rename_all = "lowercase")]
pub enum View {
    Text {
        content: String,
        num_lines: Option<usize>,
        start_line: Option<usize>,
        total_lines: Option<usize>,
    },
    Image {
        content: String,
    },
    Pdf {
        content: String,
    },
}

impl View {
    pub(super) async fn of(
        sandbox: &Sandbox,
        path: &str,
        range: Option<[i64; 2]>,
    ) -> Result<Self, ToolError> {
        let bytes = match sandbox.read_file(path, MAX_FILE_BYTES).await {
            Err(SandboxError::File { kind: FileFault::IsFolder, .. }) => {
                return Self::of_text(&sandbox.list_folder(path).await?.join("\n"), range);
            }
            bytes => bytes?,
        };
        if let Some(media_type) = media_type(&bytes) {
            if bytes.len() > MAX_MEDIA_BYTES {
                return Err(ToolError::InvalidInput(format!(
                    "{path} has {} bytes, and at most {MAX_MEDIA_BYTES} can be viewed. Make a \
                     smaller copy.",
                    bytes.len()
                )));
            }
            let content = BASE64_STANDARD.encode(bytes);
            return Ok(if media_type == "application/pdf" {
                Self::Pdf { content }
            } else {
                Self::Image { content }
            });
        }
        Self::of_text(&decode_text(&bytes).ok_or_else(|| not_text(path))?, range)
    }

    fn of_text(text: &str, range: Option<[i64; 2]>) -> Result<Self, ToolError> {
        let total = text.lines().count();
        let [first, last] = range.unwrap_or([1, 0]).map(|line| usize::try_from(line).unwrap_or(0));
        let (first, last) = (first.max(1), if last == 0 { total } else { last });
        if total > 0 && (first > total || first > last) {
            return Err(ToolError::InvalidInput(format!(
                "That view_range is empty: the file has {total} lines."
            )));
        }
        let (mut content, mut shown) = (String::new(), 0);
        for line in text.split_inclusive('\n').take(last).skip(first - 1) {
            if shown > 0 && content.len() + line.len() > MAX_VIEW_BYTES {
                break;
            }
            let fitting = line.floor_char_boundary(MAX_VIEW_BYTES);
            content.push_str(&line[..fitting]);
            shown += 1;
            if fitting < line.len() {
                content = lines([
                    &content,
                    &format!("[This line has {} more bytes.]", line.len() - fitting),
                ]);
            }
        }
        Ok(Self::Text {
            content,
            num_lines: Some(shown),
            start_line: Some(first),
            total_lines: Some(total),
        })
    }

    pub(super) fn for_model(&self) -> ToolResult {
        match self {
            Self::Text {
                content,
                num_lines: Some(shown),
                start_line: Some(first),
                total_lines: Some(total),
            } if shown < total => {
                let last = first.saturating_add(*shown).saturating_sub(1);
                let note =
                    format!("[Lines {first} to {last} of {total}. Use view_range for others.]");
                ToolResult::text(&lines([content, &note]))
            }
            Self::Text { content, .. } if content.is_empty() => ToolResult::text("(empty)"),
            Self::Text { content, .. } => ToolResult::text(content),
            Self::Image { content } | Self::Pdf { content } => {
                let head = BASE64_STANDARD
                    .decode(content.get(..32).unwrap_or(content))
                    .unwrap_or_default();
                match media_type(&head) {
                    Some(media_type) => ToolResult {
                        content: vec![media_block(media_type, content)],
                        is_error: false,
                    },
                    None => ToolResult::error("This file cannot be shown."),
                }
            }
        }
    }
}

/// The type of a file that models take whole.
pub(super) fn media_type(bytes: &[u8]) -> Option<&'static str> {
    let media_type = infer::get(&bytes[..bytes.len().min(24)])?.mime_type();
    matches!(
        media_type,
        "image/png" | "image/jpeg" | "image/gif" | "image/webp" | "application/pdf"
    )
    .then_some(media_type)
}

fn not_text(path: &str) -> ToolError {
    ToolError::InvalidInput(format!(
        "{path} is not UTF-8 text. Use the shell to inspect or convert it."
    ))
}

/// The lines that a replacement changed. The serialized form is the Messages API's result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    old_start: Option<usize>,
    old_lines: Option<usize>,
    new_start: Option<usize>,
    new_lines: Option<usize>,
    lines: Option<Vec<String>>,
}

pub(super) struct Replacement<'a> {
    pub(super) old: &'a str,
    pub(super) new: &'a str,
    pub(super) all: bool,
}

impl Replacement<'_> {
    /// Edits the file, and describes the first place changed.
    pub(super) async fn apply(&self, sandbox: &Sandbox, path: &str) -> Result<Change, ToolError> {
        let text = String::from_utf8(sandbox.read_file(path, MAX_FILE_BYTES).await?)
            .map_err(|_| not_text(path))?;
        let (edited, change) = self.apply_to(&text).map_err(ToolError::InvalidInput)?;
        sandbox.write_file(path, edited.as_bytes()).await?;
        Ok(change)
    }

    fn apply_to(&self, text: &str) -> Result<(String, Change), String> {
        if self.old.is_empty() {
            return Err("The text to replace is empty.".into());
        }
        // Models write LF whatever the file has.
        let all_crlf =
            text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count();
        let [old, new] = [self.old, self.new].map(|part| {
            if all_crlf {
                part.replace("\r\n", "\n").replace('\n', "\r\n")
            } else {
                part.to_owned()
            }
        });
        let start = text
            .find(&old)
            .ok_or("The text to replace is not in the file. It must match exactly.")?;
        if !self.all && text.rfind(&old) != Some(start) {
            return Err(
                "The text to replace occurs more than once. Include more of what surrounds it."
                    .into(),
            );
        }
        let end = start + old.len();
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let rest =
            if old.ends_with('\n') { "" } else { text[end..].lines().next().unwrap_or_default() };
        let [before, after] =
            [&old, &new].map(|middle| [&text[line_start..start], middle, rest].concat());
        let removed = before.lines().map(|line| format!("-{line}"));
        let first_line = Some(text[..start].matches('\n').count() + 1);
        let change = Change {
            old_start: first_line,
            old_lines: Some(before.lines().count()),
            new_start: first_line,
            new_lines: Some(after.lines().count()),
            lines: Some(removed.chain(after.lines().map(|line| format!("+{line}"))).collect()),
        };
        let growth = new.len().saturating_sub(old.len()).saturating_mul(text.matches(&old).count());
        if text.len().saturating_add(growth) as u64 > MAX_FILE_BYTES {
            return Err(format!(
                "The result would have over {MAX_FILE_BYTES} bytes. Use the shell."
            ));
        }
        Ok((text.replace(&old, &new), change))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str, range: Option<[i64; 2]>) -> String {
        let result = View::of_text(text, range)
            .map_or_else(|error| ToolResult::error(&error.to_string()), |view| view.for_model());
        result.content[0]["text"].as_str().unwrap().to_owned()
    }

    #[test]
    fn a_view_says_what_it_leaves_out() {
        assert_eq!(shown("a\nb\nc\n", None), "a\nb\nc\n");
        assert_eq!(
            shown("a\nb\nc", Some([2, -1])),
            "b\nc\n[Lines 2 to 3 of 3. Use view_range for others.]"
        );
        assert_eq!(shown("a\nb", Some([5, 9])), "That view_range is empty: the file has 2 lines.");
        assert_eq!(shown("", None), "(empty)");
        assert!(
            shown(&"123456789\n".repeat(20_000), None)
                .ends_with("[Lines 1 to 10000 of 20000. Use view_range for others.]")
        );
        assert!(shown(&"é".repeat(50_001), None).ends_with("é\n[This line has 2 more bytes.]"));
    }

    #[test]
    fn a_replacement_keeps_line_endings_and_refuses_to_guess() {
        let replace = |text, old, new| Replacement { old, new, all: false }.apply_to(text);
        let (edited, change) = replace("a\r\nb = 1\r\nc\r\n", "1\nc", "2\nc\nd").unwrap();
        assert_eq!(edited, "a\r\nb = 2\r\nc\r\nd\r\n");
        assert_eq!(
            (change.old_start, change.old_lines, change.new_lines),
            (Some(2), Some(2), Some(3))
        );
        assert_eq!(change.lines.unwrap(), ["-b = 1", "-c", "+b = 2", "+c", "+d"]);
        assert!(replace("aaa", "aa", "b").unwrap_err().contains("more than once"));
        assert!(replace("a", "b", "c").unwrap_err().contains("not in the file"));
    }
}
