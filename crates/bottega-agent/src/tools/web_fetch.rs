//! Fetching a URL for a model, under the same rules as the sandbox's own connections.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bottega_sandbox::Egress;
use encoding_rs::{Encoding, UTF_8};
use reqwest::header::{CONTENT_TYPE, LOCATION};
use reqwest::{Response, Url};

use super::files::{MAX_MEDIA_BYTES, MAX_VIEW_BYTES, media_type};
use crate::conversation::{ToolResult, media_block};
use crate::http;

const MAX_BODY_BYTES: usize = 10 << 20;
const MAX_REDIRECTS: usize = 10;
const PATIENCE: Duration = Duration::from_mins(1);
const BYTES_PER_TOKEN: usize = 4;

/// What may be fetched. The environment sets `egress`, and the agent can only narrow that.
#[derive(Clone, Debug, Default)]
pub struct Web {
    pub egress: Egress,
    /// Each domain stands for its subdomains too.
    pub allowed_domains: Option<Vec<String>>,
    pub blocked_domains: Vec<String>,
    pub max_content_tokens: Option<usize>,
}

impl Web {
    pub(super) async fn fetch(&self, url: &str) -> Result<ToolResult, String> {
        let fetching = async {
            let mut url: Url =
                url.trim().parse().map_err(|error| format!("This is not a whole URL: {error}."))?;
            for _ in 0..=MAX_REDIRECTS {
                let response = self.get(&url).await?;
                match response
                    .headers()
                    .get(LOCATION)
                    .filter(|_| response.status().is_redirection())
                {
                    Some(next) => {
                        let next = url.join(&String::from_utf8_lossy(next.as_bytes()));
                        url = next.map_err(|error| {
                            format!("The server redirected to a bad URL: {error}.")
                        })?;
                    }
                    None => return self.read(response).await,
                }
            }
            Err(format!("The server redirected more than {MAX_REDIRECTS} times."))
        };
        tokio::time::timeout(PATIENCE, fetching)
            .await
            .map_err(|_| "The server took too long.".to_owned())?
    }

    async fn get(&self, url: &Url) -> Result<Response, String> {
        let (Some(host), Some(port), "http" | "https") =
            (url.host_str(), url.port_or_known_default(), url.scheme())
        else {
            return Err("Only http and https URLs can be fetched.".into());
        };
        let is_among = |domains: &[String]| domains.iter().any(|domain| is_within(host, domain));
        if is_among(&self.blocked_domains) || !self.allowed_domains.as_deref().is_none_or(is_among)
        {
            return Err(format!(
                "The allowed_domains or blocked_domains of web_fetch rule out {host}."
            ));
        }
        let addresses = self
            .egress
            .resolve(host, port)
            .await
            .map_err(|refusal| format!("Refused: {refusal}."))?;
        // Pinned, so that the name cannot resolve to somewhere else now that it has been checked.
        let client = http::client_for(url)
            .resolve_to_addrs(host, &addresses)
            .build()
            .map_err(|error| failed(&error))?;
        client.get(url.clone()).send().await.map_err(|error| failed(&error))
    }

    async fn read(&self, mut response: Response) -> Result<ToolResult, String> {
        if !response.status().is_success() {
            return Err(format!("The server answered {}.", response.status()));
        }
        let kind = response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok())
            .unwrap_or_default()
            .to_lowercase();
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| failed(&error))? {
            body.extend(chunk);
            if body.len() > MAX_BODY_BYTES {
                return Err(format!(
                    "This is over {} MB. Download it with the shell.",
                    MAX_BODY_BYTES >> 20
                ));
            }
        }
        if let Some(media_type) = media_type(&body).filter(|_| body.len() <= MAX_MEDIA_BYTES) {
            return Ok(ToolResult {
                content: vec![media_block(media_type, &BASE64_STANDARD.encode(body))],
                is_error: false,
            });
        }
        let text = tokio::task::spawn_blocking(move || to_text(&body, &kind)).await.ok().flatten();
        let text =
            text.ok_or("This is not text, or is too large to view. Download it with the shell.")?;
        let room = self
            .max_content_tokens
            .map_or(MAX_VIEW_BYTES, |tokens| tokens.saturating_mul(BYTES_PER_TOKEN));
        Ok(ToolResult::text(&match text.split_at(text.floor_char_boundary(room)) {
            (_, "") => text,
            (shown, rest) => format!("{shown}\n[The page has {} more bytes.]", rest.len()),
        }))
    }
}

fn failed(error: &reqwest::Error) -> String {
    format!("The request failed: {}.", http::root_cause(error))
}

fn is_within(host: &str, domain: &str) -> bool {
    let host = host.trim_end_matches('.');
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

fn to_text(body: &[u8], content_type: &str) -> Option<String> {
    let label =
        content_type.split_once("charset=").map(|(_, label)| label.trim_matches(['"', ';', ' ']));
    let (text, ..) =
        label.and_then(|label| Encoding::for_label(label.as_bytes())).unwrap_or(UTF_8).decode(body);
    if text.contains('\0') {
        None
    } else if content_type.contains("html") {
        html2text::config::plain()
            .raw_mode(true)
            .allow_width_overflow()
            .string_from_read(text.as_bytes(), 10_000)
            .ok()
    } else {
        Some(text.into_owned())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_domain_covers_its_subdomains_and_no_lookalike() {
        let hosts = ["example.com", "a.example.com.", "notexample.com", "example.com.evil"];
        assert_eq!(
            hosts.map(|host| super::is_within(host, "example.com")),
            [true, true, false, false]
        );
    }
}
