//! `/bottega/v1/catalog` and `/bottega/v1/skills`: what Bottega knows of skills beyond the hosted
//! API.

use std::collections::BTreeMap;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use bottega_scan::Verdict;
use bottega_skill::Digest;
use bottega_store::{CatalogEntry, Order, Page, Scope};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa_axum::routes;

use super::extract::{Caller, Object, Path, Query};
use super::{App, Routes};
use crate::Error;
use crate::error::invalid;
use crate::fields::Fields;
use crate::tasks::blocking;

const MAX_VERSIONS: usize = 100;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_catalog))
        .routes(routes!(search_skills))
        .routes(routes!(describe_skill, adjust_skill))
}

#[derive(Serialize)]
pub(super) struct Shown<'a> {
    skill_id: &'a str,
    name: &'a str,
    description: &'a str,
    version: &'a str,
    digest: Digest,
    scope: Scope,
    verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f32>,
    /// For the console.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'static str>,
}

pub(super) fn show(CatalogEntry { version, scope, verdict, .. }: &CatalogEntry) -> Shown<'_> {
    Shown {
        skill_id: &version.skill_id,
        name: &version.name,
        description: &version.description,
        version: &version.id,
        digest: version.digest,
        scope: *scope,
        verdict: *verdict,
        score: None,
        state: None,
    }
}

fn list<'a>(shown: impl Iterator<Item = Shown<'a>>) -> Response {
    Json(BTreeMap::from([("data", shown.collect::<Vec<_>>())])).into_response()
}

/// The skills that the caller can use, each at its latest version, one of each name.
#[utoipa::path(
    get, path = "/bottega/v1/catalog", tag = "Catalog",
    responses((status = OK, body = Object)),
)]
async fn list_catalog(State(server): App, Extension(actor): Caller) -> Result<Response, Error> {
    let view = server.catalog(&actor).await?;
    blocking(move || Ok::<_, Error>(list(view.distinct().map(show)))).await
}

/// Search the names, descriptions and instructions of the skills that the caller can use.
#[utoipa::path(
    get, path = "/bottega/v1/skills/search", tag = "Catalog",
    params(("q" = String, Query), ("limit" = Option<u32>, Query)),
    responses((status = OK, body = Object)),
)]
async fn search_skills(
    State(server): App,
    Extension(actor): Caller,
    query: Query,
) -> Result<Response, Error> {
    let Some(text) = query.get("q") else { return invalid("q: give the words to search for") };
    let found = server
        .search_skills(&actor, text, query.page_of(10, Order::NewestFirst, 1000)?.limit)
        .await?;
    Ok(list(found.iter().map(|(entry, score)| Shown { score: Some(*score), ..show(entry) })))
}

/// A skill's scope and use, and its last 100 versions with their scans and the capabilities that
/// each gained.
#[utoipa::path(
    get, path = "/bottega/v1/skills/{skill_id}", tag = "Catalog",
    params(("skill_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn describe_skill(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Value>, Error> {
    let skill = server.store.skill_get(&actor, &id).await?;
    let versions = server
        .history(&actor, &id, &Page::first(MAX_VERSIONS, Order::NewestFirst))
        .await?
        .into_iter()
        .map(|(version, scan, gained)| {
            json!({
                "id": version.id,
                "digest": version.digest,
                "created_at": version.created_at,
                "scan": scan,
                "gained": gained,
            })
        });
    Ok(Json(json!({
        "skill_id": id,
        "name": skill.name,
        "scope": skill.scope,
        "enabled": !server.store.skill_list_off(&actor).await?.contains(&id),
        "versions": versions.collect::<Value>(),
        "usage": server.store.usage_of_skill(&actor, &id).await?,
    })))
}

/// Move a skill to another `scope`, or set whether it is `enabled` for the person who asks.
#[utoipa::path(
    post, path = "/bottega/v1/skills/{skill_id}", tag = "Catalog",
    params(("skill_id" = String, Path)),
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn adjust_skill(
    server: App,
    caller: Caller,
    Path(id): Path<String>,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    let mut fields = Fields::from(body);
    let scope = fields.optional("scope")?;
    let enabled = fields.optional("enabled")?;
    fields.finish()?;
    if let Some(scope) = scope {
        server.store.skill_set_scope(&caller, &id, scope).await?;
    }
    if let Some(enabled) = enabled {
        server.store.skill_set_enabled(&caller, &id, enabled).await?;
    }
    describe_skill(server, caller, Path(id)).await
}
