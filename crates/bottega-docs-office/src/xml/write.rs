//! From a tree to text.

use std::fmt;

use super::{Element, Node};

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\r\n";

impl Element {
    /// The element as a whole part, after an XML declaration.
    pub fn to_document(&self) -> String {
        let mut output = String::from(DECLARATION);
        self.write(&mut output);
        output
    }

    pub fn write(&self, output: &mut String) {
        output.push('<');
        output.push_str(&self.name);
        for (name, value) in &self.attributes {
            output.push(' ');
            output.push_str(name);
            output.push_str("=\"");
            push_escaped(output, value, true);
            output.push('"');
        }
        if self.children.is_empty() {
            output.push_str("/>");
            return;
        }
        output.push('>');
        for child in &self.children {
            match child {
                Node::Element(element) => element.write(output),
                Node::Text(text) => push_escaped(output, text, false),
                Node::Raw(markup) => output.push_str(markup),
            }
        }
        output.push_str("</");
        output.push_str(&self.name);
        output.push('>');
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut output = String::new();
        self.write(&mut output);
        formatter.write_str(&output)
    }
}

/// Escapes text for a template, as content or as an attribute in double quotes.
pub fn escape(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    push_escaped(&mut output, text, true);
    output
}

/// Appends escaped text. A control character that XML 1.0 forbids becomes U+FFFD, because a
/// single one makes Office refuse the whole file.
pub fn push_escaped(output: &mut String, text: &str, in_attribute: bool) {
    let mut copied = 0;
    for (index, character) in text.char_indices() {
        let replacement = match character {
            '&' => "&amp;",
            '<' => "&lt;",
            '>' => "&gt;",
            '\r' => "&#13;",
            '"' if in_attribute => "&quot;",
            '\n' if in_attribute => "&#10;",
            '\t' if in_attribute => "&#9;",
            '\n' | '\t' => continue,
            '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => "\u{FFFD}",
            _ => continue,
        };
        output.push_str(&text[copied..index]);
        output.push_str(replacement);
        copied = index + character.len_utf8();
    }
    output.push_str(&text[copied..]);
}
