//! `/v1/agents`

use axum::extract::State;
use axum::{Extension, Json};
use bottega_store::Order;
use serde_json::Value;
use utoipa_axum::routes;

use super::extract::{Caller, Object, Path, Query};
use super::paging::{Form, List};
use super::{App, Routes};
use crate::Error;
use crate::agents::show;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_agent, list_agents))
        .routes(routes!(find_agent, update_agent))
        .routes(routes!(archive_agent))
        .routes(routes!(list_agent_versions))
}

/// Create an agent. One with skills and no `tools` gets the whole toolset.
#[utoipa::path(
    post, path = "/v1/agents", tag = "Agents",
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn create_agent(
    State(server): App,
    Extension(actor): Caller,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    show(&server.create_agent(&actor, body.into()).await?).map(Json)
}

/// List agents, newest first.
#[utoipa::path(
    get, path = "/v1/agents", tag = "Agents",
    params(
        ("limit" = Option<u32>, Query),
        ("page" = Option<String>, Query),
        ("include_archived" = Option<bool>, Query),
        ("created_at[gte]" = Option<String>, Query),
        ("created_at[lte]" = Option<String>, Query),
    ),
    responses((status = OK, body = Object)),
)]
async fn list_agents(
    State(server): App,
    Extension(actor): Caller,
    query: Query,
) -> Result<Json<List<Value>>, Error> {
    let page = query.page(Order::NewestFirst, 100)?;
    let agents = server.store.agent_list(&actor, &query.filter()?, &page).await?;
    Ok(Json(List::of(
        agents.try_map(|agent| show(&agent).map(|shown| (agent.id, shown)))?,
        &page,
        Form::Cursor,
    )))
}

/// Get an agent, at its latest version or the one given.
#[utoipa::path(
    get, path = "/v1/agents/{agent_id}", tag = "Agents",
    params(("agent_id" = String, Path), ("version" = Option<u64>, Query)),
    responses((status = OK, body = Object)),
)]
async fn find_agent(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    query: Query,
) -> Result<Json<Value>, Error> {
    show(&server.store.agent_get(&actor, &id, query.parsed("version")?).await?).map(Json)
}

/// Update an agent. Omitted fields stay, and an update that changes nothing makes no version.
#[utoipa::path(
    post, path = "/v1/agents/{agent_id}", tag = "Agents",
    params(("agent_id" = String, Path)),
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn update_agent(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    show(&server.update_agent(&actor, &id, body.into()).await?).map(Json)
}

/// Archive an agent for good. Its sessions go on.
#[utoipa::path(
    post, path = "/v1/agents/{agent_id}/archive", tag = "Agents",
    params(("agent_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn archive_agent(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Value>, Error> {
    show(&server.store.agent_archive(&actor, &id).await?).map(Json)
}

/// List an agent's versions, newest first.
#[utoipa::path(
    get, path = "/v1/agents/{agent_id}/versions", tag = "Agents",
    params(
        ("agent_id" = String, Path),
        ("limit" = Option<u32>, Query),
        ("page" = Option<String>, Query),
    ),
    responses((status = OK, body = Object)),
)]
async fn list_agent_versions(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    query: Query,
) -> Result<Json<List<Value>>, Error> {
    let page = query.page(Order::NewestFirst, 100)?;
    let versions = server.store.agent_list_versions(&actor, &id, &page).await?;
    Ok(Json(List::of(
        versions.try_map(|agent| show(&agent).map(|shown| (agent.version_id, shown)))?,
        &page,
        Form::Cursor,
    )))
}
