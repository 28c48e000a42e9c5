//! `/v1/sessions/{session_id}/resources`

use axum::extract::State;
use axum::{Extension, Json};
use bottega_store::Order;
use serde_json::{Value, json};
use utoipa_axum::routes;

use crate::Error;
use crate::api::extract::{Caller, Object, Path, Query};
use crate::api::paging::List;
use crate::api::{App, Routes};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(add_resource, list_resources)).routes(routes!(
        find_resource,
        rotate_token,
        delete_resource
    ))
}

/// Add a file to a session, which gets its own copy.
#[utoipa::path(
    post, path = "/v1/sessions/{session_id}/resources", tag = "Sessions",
    params(("session_id" = String, Path)),
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn add_resource(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    server.add_resource(&actor, &id, body.into()).await.map(Json)
}

/// List a session's files and repositories.
#[utoipa::path(
    get, path = "/v1/sessions/{session_id}/resources", tag = "Sessions",
    params(
        ("session_id" = String, Path),
        ("limit" = Option<u32>, Query),
        ("page" = Option<String>, Query),
    ),
    responses((status = OK, body = Object)),
)]
async fn list_resources(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    query: Query,
) -> Result<Json<List<Value>>, Error> {
    Ok(Json(List::cut(
        server.list_resources(&actor, &id).await?,
        &query.page_of(1000, Order::OldestFirst, 1000)?,
    )))
}

/// Get a resource. A token is never shown.
#[utoipa::path(
    get, path = "/v1/sessions/{session_id}/resources/{resource_id}", tag = "Sessions",
    params(("session_id" = String, Path), ("resource_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn find_resource(
    State(server): App,
    Extension(actor): Caller,
    Path((session, id)): Path<(String, String)>,
) -> Result<Json<Value>, Error> {
    server.find_resource(&actor, &session, &id).await.map(Json)
}

/// Replace a repository's token.
#[utoipa::path(
    post, path = "/v1/sessions/{session_id}/resources/{resource_id}", tag = "Sessions",
    params(("session_id" = String, Path), ("resource_id" = String, Path)),
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn rotate_token(
    State(server): App,
    Extension(actor): Caller,
    Path((session, id)): Path<(String, String)>,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    server.rotate_token(&actor, &session, id, body.into()).await.map(Json)
}

/// Remove a file from a session.
#[utoipa::path(
    delete, path = "/v1/sessions/{session_id}/resources/{resource_id}", tag = "Sessions",
    params(("session_id" = String, Path), ("resource_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn delete_resource(
    State(server): App,
    Extension(actor): Caller,
    Path((session, id)): Path<(String, String)>,
) -> Result<Json<Value>, Error> {
    server.delete_resource(&actor, &session, id.clone()).await?;
    Ok(Json(json!({"id": id, "session_resource_id": id, "type": "session_resource_deleted"})))
}
