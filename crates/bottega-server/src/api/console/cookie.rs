//! Signing in and out, and the cookie that stands for a key in between.

use std::net::SocketAddr;

use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, Method};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use bottega_store::{Purpose, Store};
use serde_json::{Value, json};

use crate::Error;
use crate::api::App;
use crate::api::auth::origin;
use crate::api::error::set_header;
use crate::api::extract::{Caller, Object, header};
use crate::fields::Fields;

const NAME: &str = "bottega_console";
/// Another origin can send this only after a preflight request, which is never granted.
const PROOF_HEADER: &str = "x-bottega-console";

pub(in crate::api) fn find(headers: &HeaderMap) -> Option<&str> {
    let lists = headers.get_all("cookie").iter().filter_map(|list| list.to_str().ok());
    lists
        .flat_map(|list| list.split(';'))
        .find_map(|pair| pair.trim().strip_prefix(NAME)?.strip_prefix('='))
}

/// Refuses a request that another origin may have made the browser send.
pub(in crate::api) fn require_own_page(method: &Method, headers: &HeaderMap) -> Result<(), Error> {
    let is_foreign = matches!(header(headers, "sec-fetch-site"), Some("cross-site" | "same-site"));
    if is_foreign || !(method == Method::GET || headers.contains_key(PROOF_HEADER)) {
        return Err(Error::Forbidden("this request did not come from the console".into()));
    }
    Ok(())
}

/// Whatever a signed-in browser fetches is never run as a page of this origin, nor kept.
pub(in crate::api) fn confine(response: &mut Response) {
    set_header(response, "content-security-policy", "sandbox allow-downloads; default-src 'none'");
    set_header(response, "cross-origin-resource-policy", "same-origin");
    set_header(response, "x-content-type-options", "nosniff");
    set_header(response, "cache-control", "no-store");
}

fn set(value: &str, seconds: u64, headers: &HeaderMap) -> Response {
    // TLS ends at a proxy, so only the browser knows whether there is any.
    let is_secure = header(headers, "origin").is_some_and(|origin| origin.starts_with("https:"));
    let secure = if is_secure { "; Secure" } else { "" };
    let cookie =
        format!("{NAME}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}");
    ([("set-cookie", cookie)], Json(json!({}))).into_response()
}

pub(super) async fn sign_in(
    State(server): App,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Object(body): Object,
) -> Result<Response, Error> {
    require_own_page(&Method::POST, &headers)?;
    let mut fields = Fields::from(body);
    let (secret, purpose, refusal) = match fields.optional::<String>("token")? {
        Some(token) => (token, Purpose::SignIn, "this link was used already, or has expired"),
        None => (
            fields.required("key")?,
            Purpose::Api,
            "this key is unknown, has expired or was revoked",
        ),
    };
    fields.finish()?;
    let cookie =
        server.store.console_sign_in(secret.trim(), purpose, origin(peer, &headers)).await?;
    let cookie = cookie.ok_or(Error::Unauthenticated(refusal))?;
    Ok(set(&cookie, Store::CONSOLE_LIFETIME.as_secs(), &headers))
}

pub(super) async fn sign_out(
    State(server): App,
    Extension(actor): Caller,
    headers: HeaderMap,
) -> Result<Response, Error> {
    if let Some(cookie) = find(&headers) {
        server.store.console_sign_out(&actor, cookie).await?;
    }
    Ok(set("", 0, &headers))
}

pub(super) async fn describe_caller(
    State(server): App,
    Extension(actor): Caller,
) -> Result<Json<Value>, Error> {
    let (name, workspace) = server.store.console_names(&actor).await?;
    Ok(Json(json!({
        "id": actor.id(),
        "name": name,
        "workspace": workspace,
        "role": actor.role(),
        "is_person": actor.user_id().is_some(),
    })))
}
