//! `/v1/sessions`

mod events;
mod resources;
mod threads;

use axum::extract::State;
use axum::{Extension, Json};
use bottega_store::{Order, SessionFilter};
use serde_json::{Value, json};
use utoipa_axum::routes;

use super::extract::{Caller, Object, Path, Query};
use super::paging::{Form, List};
use super::{App, Routes};
use crate::Error;
use crate::error::{invalid, unsupported};
use crate::sessions::{Status, show};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_session, list_sessions))
        .routes(routes!(find_session, update_session, delete_session))
        .routes(routes!(archive_session))
        .merge(events::routes())
        .merge(resources::routes())
        .merge(threads::routes())
}

impl Query {
    fn statuses(&self) -> Result<Vec<String>, Error> {
        match self
            .all("statuses")
            .find(|name| Status::ALL.iter().all(|status| status.name() != *name))
        {
            Some(name) => invalid(format!(
                "statuses: `{name}` is not one of idle, running, rescheduling and terminated"
            )),
            None => Ok(self.all("statuses").map(str::to_owned).collect()),
        }
    }
}

/// Create a session. It keeps the versions that its agents' skills have now.
#[utoipa::path(
    post, path = "/v1/sessions", tag = "Sessions",
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn create_session(
    State(server): App,
    Extension(actor): Caller,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    show(&server.create_session(&actor, body.into()).await?).map(Json)
}

/// List sessions, newest first unless `order` is `asc`.
#[utoipa::path(
    get, path = "/v1/sessions", tag = "Sessions",
    params(
        ("limit" = Option<u32>, Query),
        ("page" = Option<String>, Query),
        ("order" = Option<String>, Query),
        ("agent_id" = Option<String>, Query),
        ("agent_version" = Option<u64>, Query),
        ("statuses[]" = Option<Vec<String>>, Query),
        ("include_archived" = Option<bool>, Query),
        ("created_at[gte]" = Option<String>, Query),
        ("created_at[lte]" = Option<String>, Query),
    ),
    responses((status = OK, body = Object)),
)]
async fn list_sessions(
    State(server): App,
    Extension(actor): Caller,
    query: Query,
) -> Result<Json<List<Value>>, Error> {
    for (name, feature) in [("deployment_id", "deployments"), ("memory_store_id", "memory stores")]
    {
        query.get(name).map_or(Ok(()), |_| unsupported(feature))?;
    }
    let page = query.page(query.order(Order::NewestFirst)?, 1000)?;
    let filter = SessionFilter {
        common: query.filter()?,
        agent_id: query.get("agent_id").map(str::to_owned),
        agent_version: query.parsed("agent_version")?,
        statuses: query.statuses()?,
    };
    let sessions = server.store.session_list(&actor, &filter, &page).await?;
    Ok(Json(List::of(
        sessions.try_map(|session| show(&session).map(|shown| (session.id, shown)))?,
        &page,
        Form::TwoWayCursor,
    )))
}

/// Get a session.
#[utoipa::path(
    get, path = "/v1/sessions/{session_id}", tag = "Sessions",
    params(("session_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn find_session(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Value>, Error> {
    show(&server.store.session_get(&actor, &id).await?).map(Json)
}

/// Update a session's title or metadata, or, unless it is running, its agent's tools.
#[utoipa::path(
    post, path = "/v1/sessions/{session_id}", tag = "Sessions",
    params(("session_id" = String, Path)),
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn update_session(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    show(&server.update_session(&actor, &id, body.into()).await?).map(Json)
}

/// Delete a session that is not running, with its events, its workspace and its files.
#[utoipa::path(
    delete, path = "/v1/sessions/{session_id}", tag = "Sessions",
    params(("session_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn delete_session(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Value>, Error> {
    server.delete_session(&actor, &id).await?;
    Ok(Json(json!({"id": id, "type": "session_deleted"})))
}

/// Archive a session that is not running. It can still be read.
#[utoipa::path(
    post, path = "/v1/sessions/{session_id}/archive", tag = "Sessions",
    params(("session_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn archive_session(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Value>, Error> {
    show(&server.archive_session(&actor, &id).await?).map(Json)
}
