//! The catalog for other agents and installers: over MCP, and as a `.well-known` index.

use std::sync::{Arc, PoisonError};

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use bottega_skill::Digest;
use bottega_store::{Actor, Scope, SkillVersion, VersionChoice};
use futures_util::StreamExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Serialize;
use utoipa_axum::routes;

use super::extract::{Caller, Path};
use super::files::attachment;
use super::{App, Routes};
use crate::mcp::{Mcp, Stored};
use crate::tasks::blocking;
use crate::{Error, Server};

const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

#[derive(Serialize)]
struct Index<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    skills: Vec<Archive<'a>>,
}

#[derive(Serialize)]
struct Archive<'a> {
    name: &'a str,
    r#type: &'static str,
    description: &'a str,
    url: String,
    digest: String,
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(serve_mcp))
        .routes(routes!(list_well_known))
        .routes(routes!(download_well_known))
}

/// The routes that a link's token opens, in place of a key.
pub(super) fn linked_routes() -> Routes {
    Routes::new().routes(routes!(list_linked)).routes(routes!(download_linked))
}

/// MCP over streamable HTTP, with the Skills extension and the tools `read_skill` and
/// `search_skills`.
#[utoipa::path(
    post, path = "/mcp", tag = "Distribution",
    request_body = Object,
    responses((status = OK, body = Object)),
)]
async fn serve_mcp(State(server): App, Extension(actor): Caller, request: Request) -> Response {
    // A page that rebinds a name to this server has no key, so the host needs no check.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let budget = server.limits.discovered_catalog();
    let handler = move || {
        Ok(Mcp { library: Stored { server: server.clone(), actor: actor.clone() }, budget })
    };
    StreamableHttpService::new(handler, Arc::new(NeverSessionManager::default()), config)
        .handle(request)
        .await
        .map(Body::new)
}

/// The latest version of each uploaded skill, in version 0.2.0 of the discovery format.
#[utoipa::path(
    get, path = "/.well-known/agent-skills/index.json", tag = "Distribution",
    responses((status = OK, body = Object)),
)]
async fn list_well_known(State(server): App, Extension(actor): Caller) -> Result<Response, Error> {
    let view = server.catalog(&actor).await?;
    let uploaded = view.distinct().filter(|entry| entry.scope != Scope::BuiltIn);
    let versions: Vec<_> = uploaded.map(|entry| &entry.version).collect();
    let hashes = archive_hashes(&server, &versions).await?;
    let skills =
        versions.iter().zip(hashes).filter_map(|(version, hash)| Some((version, hash?))).map(
            |(version, hash)| Archive {
                name: &version.name,
                r#type: "archive",
                description: &version.description,
                url: format!("{}/{}/{}.zip", version.skill_id, version.id, version.name),
                digest: format!("sha256:{hash}"),
            },
        );
    Ok(Json(Index { schema: SCHEMA, skills: skills.collect() }).into_response())
}

/// An archive that the index names, with `SKILL.md` at its top.
#[utoipa::path(
    get, path = "/.well-known/agent-skills/{skill_id}/{version}/{file}", tag = "Distribution",
    params(("skill_id" = String, Path), ("version" = String, Path), ("file" = String, Path)),
    responses((status = OK, content_type = "application/zip")),
)]
async fn download_well_known(
    State(server): App,
    Extension(actor): Caller,
    Path((id, version, _)): Path<(String, String, String)>,
) -> Result<Response, Error> {
    download(&server, &actor, &id, version).await
}

/// The same index, for installers that send no header. `bottega admin links create` makes the
/// token.
#[utoipa::path(
    get, path = "/links/{token}/.well-known/agent-skills/index.json", tag = "Distribution",
    security(()),
    params(("token" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn list_linked(server: App, caller: Caller) -> Result<Response, Error> {
    list_well_known(server, caller).await
}

/// An archive that a link's index names.
#[utoipa::path(
    get, path = "/links/{token}/.well-known/agent-skills/{skill_id}/{version}/{file}",
    tag = "Distribution",
    security(()),
    params(
        ("token" = String, Path),
        ("skill_id" = String, Path),
        ("version" = String, Path),
        ("file" = String, Path),
    ),
    responses((status = OK, content_type = "application/zip")),
)]
async fn download_linked(
    State(server): App,
    Extension(actor): Caller,
    Path((_, id, version, _)): Path<(String, String, String, String)>,
) -> Result<Response, Error> {
    download(&server, &actor, &id, version).await
}

async fn download(
    server: &Server,
    actor: &Actor,
    id: &str,
    version: String,
) -> Result<Response, Error> {
    let (version, _) =
        server.store.version_download(actor, id, &VersionChoice::Id(version)).await?;
    // An admin may fetch a barred version to inspect it, but not to install it.
    server.require_usable(std::slice::from_ref(&version)).await?;
    let bundle = server.bundle_of(&version).await?;
    let zip = blocking(move || bundle.to_flat_zip()).await?;
    Ok(attachment(
        &format!("{}.zip", version.name),
        "application/zip",
        futures_util::stream::iter([Ok(zip.into())]).boxed(),
    ))
}

/// None for a version that was deleted meanwhile.
async fn archive_hashes(
    server: &Server,
    versions: &[&SkillVersion],
) -> Result<Vec<Option<Digest>>, Error> {
    let known = || server.catalogs.archive_hashes.lock().unwrap_or_else(PoisonError::into_inner);
    let is_missing = |version: &&SkillVersion| !known().contains_key(&version.digest);
    let missing = versions.iter().copied().filter(is_missing).collect();
    let mut batches = server.read_bundles(missing, |bundle| {
        Ok((bundle.digest(), Digest::of_reader(&bundle.to_flat_zip()?[..])?))
    });
    while let Some(batch) = batches.next().await {
        let mut hashes = batch?;
        hashes.retain(|hash| {
            !matches!(hash, Err(Error::Store(bottega_store::Error::DeletedMeanwhile)))
        });
        known().extend(hashes.into_iter().collect::<Result<Vec<_>, _>>()?);
    }
    let known = known();
    Ok(versions.iter().map(|version| known.get(&version.digest).copied()).collect())
}
