//! For admins: the audit log, the review queue, and how skills are used.

use axum::extract::State;
use axum::{Extension, Json};
use bottega_store::{Activity, ActivityFilter, Order, Role};
use serde_json::{Value, json};
use utoipa_axum::routes;

use super::extract::{Caller, Object, Path, Query};
use super::paging::{Form, List};
use super::{App, Routes};
use crate::Error;
use crate::error::parse;
use crate::fields::Fields;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_activities))
        .routes(routes!(list_scans))
        .routes(routes!(rule_on_scan))
        .routes(routes!(list_usage))
}

/// An entry of the audit log as the hosted feed shapes it.
pub fn show_activity(activity: &Activity, organization_id: &str) -> Value {
    let Activity { id, workspace_id, kind, actor_id, origin, details, created_at } = activity;
    let mut actor = match actor_id.split_once('_') {
        Some(("user", _)) => json!({"type": "user_actor", "user_id": actor_id}),
        Some(_) => json!({"type": "api_actor", "api_key_id": actor_id}),
        None => json!({"type": "operator_actor"}),
    };
    (actor["ip_address"], actor["user_agent"]) =
        (json!(origin.ip_address), json!(origin.user_agent));
    let mut shown = json!({
        "id": id,
        "type": kind,
        "created_at": created_at,
        "organization_id": organization_id,
        "workspace_id": workspace_id,
        "actor": actor,
    });
    details.as_object().into_iter().flatten().for_each(|(name, value)| shown[name] = value.clone());
    shown
}

/// List the organization's audit log, newest first.
#[utoipa::path(
    get, path = "/v1/compliance/activities", tag = "Oversight",
    params(
        ("limit" = Option<u32>, Query),
        ("after_id" = Option<String>, Query),
        ("before_id" = Option<String>, Query),
        ("order" = Option<String>, Query),
        ("activity_types[]" = Option<Vec<String>>, Query),
        ("exclude_activity_types[]" = Option<Vec<String>>, Query),
        ("actor_ids[]" = Option<Vec<String>>, Query),
        ("created_at.gte" = Option<String>, Query),
        ("created_at.lte" = Option<String>, Query),
    ),
    responses((status = OK, body = Object)),
)]
async fn list_activities(
    State(server): App,
    Extension(actor): Caller,
    query: Query,
) -> Result<Json<List<Value>>, Error> {
    let all = |name| query.all(name).map(str::to_owned).collect();
    let page =
        query.by_ids(Form::Ids, query.page_of(100, query.order(Order::NewestFirst)?, 5000)?)?;
    let created = query.period(|bound| format!("created_at.{bound}"))?;
    let filter = ActivityFilter {
        kinds: all("activity_types"),
        excluded_kinds: all("exclude_activity_types"),
        actor_ids: all("actor_ids"),
        created,
    };
    let mut listed = server.store.activity_list(&actor, &filter, &page).await?;
    if query.get("organization_ids").is_some()
        && query.all("organization_ids").all(|id| id != actor.organization_id())
    {
        (listed.items, listed.has_more) = (Vec::new(), false);
    }
    Ok(Json(List::new(
        listed,
        &page,
        Form::Ids,
        |activity| &activity.id,
        |activity| show_activity(&activity, actor.organization_id()),
    )))
}

/// The review queue: each digest that warns, fails or has been ruled on.
#[utoipa::path(
    get, path = "/bottega/v1/scans", tag = "Oversight",
    responses((status = OK, body = Object)),
)]
async fn list_scans(State(server): App, Extension(actor): Caller) -> Result<Json<Value>, Error> {
    Ok(Json(json!({"data": server.store.scan_list_notable(&actor).await?})))
}

/// Set a digest's `ruling` to `allowed` or `revoked`, with a `reason`. It holds at once,
/// everywhere.
#[utoipa::path(
    post, path = "/bottega/v1/scans/{digest}", tag = "Oversight",
    params(("digest" = String, Path)),
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn rule_on_scan(
    State(server): App,
    Extension(actor): Caller,
    Path(digest): Path<String>,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    actor.require(Role::Admin)?;
    let digest = parse("digest", &digest.into())?;
    let mut fields = Fields::from(body);
    let ruling = fields.required("ruling")?;
    let reason = fields.required::<String>("reason")?;
    fields.finish()?;
    server.store.scan_rule(&actor, digest, ruling, &reason).await?;
    Ok(Json(json!(server.store.scan_get(digest).await?)))
}

/// How often each version of each skill was offered, read and run.
#[utoipa::path(
    get, path = "/bottega/v1/usage", tag = "Oversight",
    responses((status = OK, body = Object)),
)]
async fn list_usage(State(server): App, Extension(actor): Caller) -> Result<Json<Value>, Error> {
    Ok(Json(json!({"data": server.store.usage_list(&actor).await?})))
}
