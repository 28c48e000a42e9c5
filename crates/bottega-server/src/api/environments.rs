//! `/v1/environments`

use axum::extract::State;
use axum::{Extension, Json};
use bottega_store::Order;
use serde_json::{Value, json};
use utoipa_axum::routes;

use super::extract::{Caller, Object, Path, Query};
use super::paging::{Form, List};
use super::{App, Routes};
use crate::Error;
use crate::environments::show;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_environment, list_environments))
        .routes(routes!(find_environment, update_environment, delete_environment))
        .routes(routes!(archive_environment))
}

/// Create an environment. One that says nothing of networking has none.
#[utoipa::path(
    post, path = "/v1/environments", tag = "Environments",
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn create_environment(
    State(server): App,
    Extension(actor): Caller,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    show(&server.create_environment(&actor, body.into()).await?).map(Json)
}

/// List environments, newest first.
#[utoipa::path(
    get, path = "/v1/environments", tag = "Environments",
    params(
        ("limit" = Option<u32>, Query),
        ("page" = Option<String>, Query),
        ("include_archived" = Option<bool>, Query),
    ),
    responses((status = OK, body = Object)),
)]
async fn list_environments(
    State(server): App,
    Extension(actor): Caller,
    query: Query,
) -> Result<Json<List<Value>>, Error> {
    let page = query.page(Order::NewestFirst, 1000)?;
    let listed = server.store.environment_list(&actor, &query.filter()?, &page).await?;
    Ok(Json(List::of(
        listed.try_map(|item| show(&item).map(|shown| (item.id, shown)))?,
        &page,
        Form::Cursor,
    )))
}

/// Get an environment.
#[utoipa::path(
    get, path = "/v1/environments/{environment_id}", tag = "Environments",
    params(("environment_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn find_environment(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Value>, Error> {
    show(&server.store.environment_get(&actor, &id).await?).map(Json)
}

/// Update an environment, for sessions yet to be created. Omitted fields stay, at every depth.
#[utoipa::path(
    post, path = "/v1/environments/{environment_id}", tag = "Environments",
    params(("environment_id" = String, Path)),
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn update_environment(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    show(&server.update_environment(&actor, &id, body.into()).await?).map(Json)
}

/// Delete an environment that no session refers to.
#[utoipa::path(
    delete, path = "/v1/environments/{environment_id}", tag = "Environments",
    params(("environment_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn delete_environment(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Value>, Error> {
    server.store.environment_delete(&actor, &id).await?;
    Ok(Json(json!({"id": id, "environment_id": id, "type": "environment_deleted"})))
}

/// Archive an environment for good. Its sessions go on.
#[utoipa::path(
    post, path = "/v1/environments/{environment_id}/archive", tag = "Environments",
    params(("environment_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn archive_environment(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Value>, Error> {
    show(&server.store.environment_archive(&actor, &id).await?).map(Json)
}
