use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::conversation::text_of;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ModelError {
    #[error("{0}")]
    NotConfigured(String),
    #[error("{0}")]
    StillStarting(String),
    #[error("an OpenAI-style model service cannot take {0}")]
    Unsupported(String),
    #[error("cannot reach the model service at {address}: {cause}")]
    Unreachable { address: String, cause: String },
    #[error("the model's reply broke off: {0}")]
    BrokenOff(String),
    #[error("the model service stalled: it sent nothing for too long")]
    Stalled,
    #[error("the model service sent {0}; check BOTTEGA_MODEL_URL and BOTTEGA_MODEL_API")]
    Malformed(String),
    #[error("the model service answered {status}: {message}{}", remedy(*status))]
    Refused { status: u16, message: String, retry_after: Option<Duration> },
}

fn remedy(status: u16) -> &'static str {
    match status {
        401 | 403 => " (check BOTTEGA_MODEL_KEY)",
        300..=399 | 404 | 405 => {
            " (check the model's name, BOTTEGA_MODEL_URL and BOTTEGA_MODEL_API)"
        }
        _ => "",
    }
}

impl ModelError {
    /// Whether the same request may work later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { .. }
            | Self::BrokenOff(_)
            | Self::Stalled
            | Self::StillStarting(_) => true,
            Self::Refused { status, .. } => matches!(status, 408 | 409 | 429 | 500..),
            Self::NotConfigured(_) | Self::Unsupported(_) | Self::Malformed(_) => false,
        }
    }

    /// Whether the request was too long for the model's context. Services say so only in words.
    pub fn is_context_overflow(&self) -> bool {
        const PHRASES: [&str; 4] =
            ["prompt is too long", "context length", "context size", "context window"];
        matches!(self, Self::Refused { status: 400 | 413, message, .. }
            if PHRASES.iter().any(|phrase| message.contains(phrase)))
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Refused { retry_after, .. } => *retry_after,
            _ => None,
        }
    }

    pub(super) fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let message = serde_json::from_str(body)
            .ok()
            .and_then(|body| message_in(&body))
            .unwrap_or_else(|| body.trim().chars().take(500).collect());
        Self::Refused { status, message, retry_after: retry_after(headers) }
    }

    /// An error that arrived inside a successful response.
    pub(super) fn from_event(event: &Value) -> Self {
        let status = match text_of(&event["error"]["type"]) {
            "invalid_request_error" | "exceed_context_size_error" => 400,
            "rate_limit_error" => 429,
            "overloaded_error" => 529,
            _ => 500,
        };
        let message = message_in(event).unwrap_or_else(|| event.to_string());
        Self::Refused { status, message, retry_after: None }
    }
}

fn message_in(body: &Value) -> Option<String> {
    let places = [&body["error"]["message"], &body["error"], &body["message"], &body["detail"]];
    places.into_iter().find_map(Value::as_str).map(str::to_owned)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let date = |text| {
        let time = httpdate::parse_http_date(text).ok()?;
        Some(time.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let precise = header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    precise.or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| date(text))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_of_retry_after() {
        let wait = |name: &'static str, value: &str| {
            let mut headers = HeaderMap::new();
            headers.insert(name, value.parse().unwrap());
            retry_after(&headers)
        };
        assert_eq!(wait("retry-after", "2"), Some(Duration::from_secs(2)));
        assert_eq!(wait("retry-after", "0.5"), Some(Duration::from_millis(500)));
        assert_eq!(wait("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert_eq!(wait("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        assert_eq!(wait("retry-after", "-1"), None);
        assert_eq!(wait("retry-after", "soon"), None);
    }
}
