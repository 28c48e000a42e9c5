use std::borrow::Cow;

/// The text of a file in UTF-8, or in the encoding that its byte order mark names. None if it is
/// not text.
pub fn decode_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed && !text.contains('\0')).then_some(text)
}

/// The beginning and the end of `text`, in about `room` bytes.
pub fn shorten(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(room / 3);
    let tail = text.ceil_char_boundary(text.len() - room * 2 / 3);
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..])
}
