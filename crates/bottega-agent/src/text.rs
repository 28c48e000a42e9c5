use std::borrow::Cow;

/// The text of a file in UTF-8, or in the encoding that its byte order mark names. None if it is not text.
pub fn decode_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed && !text.contains('\0')).then_some(text)
}
