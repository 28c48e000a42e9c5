//! Finding who a request is from.

use std::net::SocketAddr;

use axum::extract::{ConnectInfo, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use bottega_store::Origin;

use super::App;
use super::error::set_header;
use super::extract::header;
use crate::Error;

const MAX_USER_AGENT_BYTES: usize = 256;

/// Gives the request its [`bottega_store::Actor`], or refuses it.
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
    let key = key.ok_or(Error::Unauthenticated(
        "send an API key as `x-api-key` or `Authorization: Bearer`",
    ))?;
    let origin = Origin {
        ip_address: Some(peer.ip().to_string()),
        user_agent: header(headers, "user-agent")
            .map(|agent| agent.chars().take(MAX_USER_AGENT_BYTES).collect()),
    };
    let actor = server.store.authenticate(key.trim(), origin).await?;
    let actor = actor.ok_or(Error::Unauthenticated("this API key is unknown or was revoked"))?;
    if let Some(wanted) =
        header(headers, "anthropic-workspace-id").filter(|id| *id != actor.workspace_id())
    {
        return Err(Error::Forbidden(format!("this key does not belong to workspace `{wanted}`")));
    }
    request.extensions_mut().insert(actor.clone());
    let mut response = next.run(request).await;
    set_header(&mut response, "anthropic-organization-id", actor.organization_id());
    set_header(&mut response, "anthropic-workspace-id", actor.workspace_id());
    Ok(response)
}
