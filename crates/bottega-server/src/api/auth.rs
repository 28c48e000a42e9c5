//! Finding who a request is from.

use std::net::SocketAddr;
use std::time::Instant;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::Response;
use bottega_store::{Actor, Origin, Purpose};

use super::App;
use super::console::cookie;
use super::error::set_header;
use super::extract::header;
use crate::{Error, Server};

const MAX_USER_AGENT_BYTES: usize = 256;

/// Gives the request its [`Actor`], by the key in its headers or the console's cookie, or refuses
/// it.
pub(super) async fn authenticate(
    State(server): App,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Result<Response, Error> {
    let headers = request.headers();
    let bearer = header(headers, "authorization").and_then(|value| value.split_once(' '));
    let bearer =
        bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, key)| key);
    let key = header(headers, "x-api-key").filter(|key| !key.is_empty()).or(bearer);
    let (key, purpose) = match (key, cookie::find(headers)) {
        (Some(key), _) => (key, Purpose::Api),
        (None, Some(cookie)) => {
            cookie::require_own_page(request.method(), headers)?;
            (cookie, Purpose::Console)
        }
        (None, None) => {
            return Err(Error::Unauthenticated(
                "send an API key as `x-api-key` or `Authorization: Bearer`",
            ));
        }
    };
    let actor = server.identify(key, purpose, origin(peer, headers)).await?;
    if let Some(wanted) =
        header(headers, "anthropic-workspace-id").filter(|id| *id != actor.workspace_id())
    {
        return Err(Error::Forbidden(format!("this key does not belong to workspace `{wanted}`")));
    }
    request.extensions_mut().insert(actor.clone());
    let mut response = next.run(request).await;
    if purpose == Purpose::Console {
        cookie::confine(&mut response);
    }
    set_header(&mut response, "anthropic-organization-id", actor.organization_id());
    set_header(&mut response, "anthropic-workspace-id", actor.workspace_id());
    Ok(response)
}

/// The same, by the token that follows `/links/`.
pub(super) async fn authenticate_link(
    State(server): App,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Result<Response, Error> {
    let token = request.uri().path().split('/').nth(2).unwrap_or_default();
    let actor = server.identify(token, Purpose::Link, origin(peer, request.headers())).await?;
    request.extensions_mut().insert(actor);
    Ok(next.run(request).await)
}

pub(crate) fn origin(peer: SocketAddr, headers: &HeaderMap) -> Origin {
    let user_agent = header(headers, "user-agent")
        .map(|agent| agent.chars().take(MAX_USER_AGENT_BYTES).collect());
    Origin { ip_address: Some(peer.ip().to_string()), user_agent }
}

impl Server {
    pub(crate) async fn identify(
        &self,
        key: &str,
        purpose: Purpose,
        origin: Origin,
    ) -> Result<Actor, Error> {
        let bearer = self.store.authenticate(key.trim(), purpose, origin).await?;
        let bearer = bearer
            .ok_or(Error::Unauthenticated("this key is unknown, has expired or was revoked"))?;
        if let Some(limit) = bearer.requests_per_minute {
            self.rate_limits
                .admit(&bearer.key_id, limit, Instant::now())
                .map_err(|wait| Error::RateLimited { limit, wait })?;
        }
        Ok(bearer.actor)
    }
}
