use std::fmt;

use serde::Deserialize;

/// A key or token. It has no `Display` or `Serialize`, so it reaches no log or response by
/// accident.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Masks the secret in text that came from elsewhere, such as a service's error message.
    pub fn mask_in(&self, text: &str) -> String {
        // Masking a placeholder such as `x` would only shred the message.
        if self.0.len() < 8 { text.to_owned() } else { text.replace(&self.0, "****") }
    }
}

impl From<String> for Secret {
    /// Trims the line ending that a secret pasted or read from a file often has.
    fn from(text: String) -> Self {
        Self(text.trim().to_owned())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("****")
    }
}
