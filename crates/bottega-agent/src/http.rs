//! What every outgoing HTTP client has in common.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{ClientBuilder, Url};

/// A client for `url` that honours the usual certificate and proxy variables.
///
/// It follows no redirect, which could carry a key to a host that its owner never named.
pub fn client_for(url: &Url) -> ClientBuilder {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("bottega/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        .redirect(Policy::none());
    if is_loopback(url) {
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            // Loading the system's roots takes longer than starting a sandbox.
            builder = builder.tls_certs_only([]);
        }
    }
    builder
}

/// Whether `url` names this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// `path` under a base URL, which may have a path of its own.
pub fn join(base: &Url, path: &str) -> String {
    format!("{}{path}", base.as_str().trim_end_matches('/'))
}

/// The innermost cause, which is the one that says "connection refused" or "unknown issuer".
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
