//! `/v1/sessions/{session_id}/threads`

use axum::extract::State;
use axum::response::Response;
use axum::{Extension, Json};
use bottega_store::Order;
use serde_json::Value;
use utoipa_axum::routes;

use super::events;
use crate::Error;
use crate::api::extract::{Caller, Path, Query};
use crate::api::paging::List;
use crate::api::{App, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_threads))
        .routes(routes!(find_thread))
        .routes(routes!(archive_thread))
        .routes(routes!(list_thread_events))
        .routes(routes!(stream_thread_events))
}

/// List a session's threads, its own first.
#[utoipa::path(
    get, path = "/v1/sessions/{session_id}/threads", tag = "Sessions",
    params(
        ("session_id" = String, Path),
        ("limit" = Option<u32>, Query),
        ("page" = Option<String>, Query),
        ("statuses[]" = Option<Vec<String>>, Query),
    ),
    responses((status = OK, body = Object)),
)]
async fn list_threads(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    query: Query,
) -> Result<Json<List<Value>>, Error> {
    let mut threads = server.list_threads(&actor, &id).await?;
    let statuses = query.statuses()?;
    threads.retain(|thread| {
        statuses.is_empty() || statuses.iter().any(|status| thread["status"] == *status)
    });
    Ok(Json(List::cut(threads, &query.page_of(1000, Order::OldestFirst, 1000)?)))
}

/// Get a thread.
#[utoipa::path(
    get, path = "/v1/sessions/{session_id}/threads/{thread_id}", tag = "Sessions",
    params(("session_id" = String, Path), ("thread_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn find_thread(
    State(server): App,
    Extension(actor): Caller,
    Path((session, id)): Path<(String, String)>,
) -> Result<Json<Value>, Error> {
    server.find_thread(&actor, &session, &id).await.map(Json)
}

/// Archive an idle thread, which makes room for another.
#[utoipa::path(
    post, path = "/v1/sessions/{session_id}/threads/{thread_id}/archive", tag = "Sessions",
    params(("session_id" = String, Path), ("thread_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn archive_thread(
    State(server): App,
    Extension(actor): Caller,
    Path((session, id)): Path<(String, String)>,
) -> Result<Json<Value>, Error> {
    server.archive_thread(&actor, &session, id).await.map(Json)
}

/// List a thread's events. Those of the session's own thread are the session's.
#[utoipa::path(
    get, path = "/v1/sessions/{session_id}/threads/{thread_id}/events", tag = "Sessions",
    params(
        ("session_id" = String, Path),
        ("thread_id" = String, Path),
        ("limit" = Option<u32>, Query),
        ("page" = Option<String>, Query),
    ),
    responses((status = OK, body = Object)),
)]
async fn list_thread_events(
    State(server): App,
    Extension(actor): Caller,
    Path((session, id)): Path<(String, String)>,
    query: Query,
) -> Result<Json<List<Value>>, Error> {
    let is_child = server.find_thread(&actor, &session, &id).await?["parent_thread_id"].is_string();
    events::list(&server, &actor, &session, is_child.then_some(id), &query).await
}

/// Stream what happens in a thread from now on.
#[utoipa::path(
    get, path = "/v1/sessions/{session_id}/threads/{thread_id}/stream", tag = "Sessions",
    params(
        ("session_id" = String, Path),
        ("thread_id" = String, Path),
        ("event_deltas[]" = Option<Vec<String>>, Query),
    ),
    responses((status = OK, content_type = "text/event-stream")),
)]
async fn stream_thread_events(
    State(server): App,
    Extension(actor): Caller,
    Path((session, id)): Path<(String, String)>,
    query: Query,
) -> Result<Response, Error> {
    events::stream(&server, &actor, &session, Some(&id), &query).await
}
