//! `/v1/messages`

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::sync::mpsc;
use utoipa_axum::routes;

use super::extract::{Betas, Caller, Object, header};
use super::{App, Routes, sse};
use crate::Error;
use crate::messages::MessagesRequest;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(create_message)).routes(routes!(count_tokens))
}

/// Create a message.
///
/// With a code execution tool, the model works in a container with the skills in
/// `container.skills`. Any other request goes to the model as it is. Either streams if `stream` is
/// true.
#[utoipa::path(
    post, path = "/v1/messages", tag = "Messages",
    request_body = Object,
    responses(
        (status = OK, content((Object = "application/json"), (String = "text/event-stream"))),
    ),
)]
async fn create_message(
    State(server): App,
    Extension(actor): Caller,
    Betas(betas): Betas,
    headers: HeaderMap,
    Object(body): Object,
) -> Result<Response, Error> {
    let request = MessagesRequest::parse(body, header(&headers, "anthropic-version"), betas)?;
    request.require_max_tokens()?;
    if !request.stream {
        return Ok(Json(server.create_message(&actor, request, None).await?).into_response());
    }
    let (events, mut received) = mpsc::channel(64);
    tokio::spawn(async move {
        let created = tokio::select! {
            created = server.create_message(&actor, request, Some(events.clone())) => created,
            () = events.closed() => return,
        };
        if let Err(error) = created {
            let _ = events.send(Err(error)).await;
        }
    });
    // A failure before the first event has its own status, unless that is too long in coming.
    let first =
        tokio::time::timeout(sse::KEEP_ALIVE, received.recv()).await.ok().flatten().transpose()?;
    Ok(sse::respond(
        stream::iter(first.map(Ok))
            .chain(stream::poll_fn(move |context| received.poll_recv(context))),
    ))
}

/// Count a request's input tokens, with its skills and tools, as the model's service does.
#[utoipa::path(post, path = "/v1/messages/count_tokens", tag = "Messages", request_body = Object,
    responses((status = OK, body = Object)))]
async fn count_tokens(
    State(server): App,
    Extension(actor): Caller,
    Betas(betas): Betas,
    headers: HeaderMap,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    let request = MessagesRequest::parse(body, header(&headers, "anthropic-version"), betas)?;
    Ok(Json(server.count_tokens(&actor, request).await?))
}
