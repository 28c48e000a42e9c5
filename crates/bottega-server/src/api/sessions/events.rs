//! `/v1/sessions/{session_id}/events`

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use axum::{Extension, Json};
use bottega_store::{Actor, Event, EventFilter, Order};
use futures_util::StreamExt;
use serde_json::{Value, json};
use utoipa_axum::routes;

use crate::api::extract::{Caller, Object, Path, Query};
use crate::api::paging::{Form, List};
use crate::api::{App, Routes, sse};
use crate::sessions::{Previews, show_event};
use crate::{Error, Server};

const MAX_LIMIT: usize = 1000;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(send_events, list_events)).routes(routes!(stream_events))
}

/// Send messages, interrupts, confirmations and custom tools' results. All are taken, or none.
#[utoipa::path(
    post, path = "/v1/sessions/{session_id}/events", tag = "Sessions",
    params(("session_id" = String, Path)),
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn send_events(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    Ok(Json(json!({"data": server.send_events(&actor, &id, body.into()).await?})))
}

/// List a session's events, oldest first unless `order` is `desc`.
#[utoipa::path(
    get, path = "/v1/sessions/{session_id}/events", tag = "Sessions",
    params(
        ("session_id" = String, Path),
        ("limit" = Option<u32>, Query),
        ("page" = Option<String>, Query),
        ("order" = Option<String>, Query),
        ("types[]" = Option<Vec<String>>, Query),
        ("created_at[gte]" = Option<String>, Query),
        ("created_at[lte]" = Option<String>, Query),
    ),
    responses((status = OK, body = Object)),
)]
async fn list_events(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    query: Query,
) -> Result<Json<List<Value>>, Error> {
    server.store.session_get(&actor, &id).await?;
    list(&server, &actor, &id, None, &query).await
}

/// Stream what happens from now on. Open the stream, then list, and drop the duplicates by `id`.
#[utoipa::path(
    get, path = "/v1/sessions/{session_id}/events/stream", tag = "Sessions",
    params(
        ("session_id" = String, Path),
        (
            "event_deltas[]" = Option<Vec<String>>,
            Query,
            description = "`agent.message` or `agent.thinking`, for previews.",
        ),
    ),
    responses((status = OK, content_type = "text/event-stream")),
)]
async fn stream_events(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    query: Query,
) -> Result<Response, Error> {
    stream(&server, &actor, &id, None, &query).await
}

pub(super) async fn list(
    server: &Server,
    actor: &Actor,
    id: &str,
    thread_id: Option<String>,
    query: &Query,
) -> Result<Json<List<Value>>, Error> {
    let page = query.page_of(MAX_LIMIT, query.order(Order::OldestFirst)?, MAX_LIMIT)?;
    let filter = EventFilter {
        thread_id,
        kinds: query.all("types").map(str::to_owned).collect(),
        processed: query.filter()?.created,
    };
    let events = server.store.event_list(actor, id, &filter, &page).await?;
    let Ok(shown) =
        events.try_map(|event: Event| Ok::<_, Infallible>((event.cursor(), show_event(event))));
    Ok(Json(List::of(shown, &page, Form::Cursor)))
}

pub(super) async fn stream(
    server: &Arc<Server>,
    actor: &Actor,
    id: &str,
    thread_id: Option<&str>,
    query: &Query,
) -> Result<Response, Error> {
    let events =
        server.follow(actor, id, thread_id, Previews::parse(query.all("event_deltas"))?).await?;
    // Some proxies hold the headers back until there is a body.
    Ok(sse::respond(futures_util::stream::iter([json!({"type": "ping"})]).chain(events).map(Ok)))
}
