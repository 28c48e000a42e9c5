//! The catalog by the page, uploads with their remarks, and what is inside a version.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, State};
use axum::routing::get;
use axum::{Extension, Json};
use bottega_scan::Verdict;
use bottega_skill::lint::Cost;
use bottega_skill::{Bundle, Policy, decode};
use bottega_store::{Actor, CatalogEntry, Role, Rules, Scan, Scope};
use serde_json::{Value, json};
use similar::TextDiff;

use super::{Routes, markdown, remarks};
use crate::api::extract::{Caller, Path, Query};
use crate::api::skills::upload::{MAX_UPLOAD_BYTES, SkillUpload};
use crate::api::{App, catalog};
use crate::error::invalid;
use crate::gate::objection;
use crate::tasks::blocking;
use crate::{Error, Server};

const PAGE_SIZE: usize = 48;
const MAX_MATCHES: usize = 200;
const MAX_SHOWN_BYTES: usize = 512 << 10;
const DIFF_PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/skills", get(list_skills).post(upload_skill))
        .layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES))
        .route("/skills/{skill_id}/{version}", get(describe_version))
        .route("/skills/{skill_id}/{version}/file", get(read_file))
        .route("/skills/{skill_id}/{version}/since/{earlier}", get(compare_versions))
}

async fn list_skills(
    State(server): App,
    Extension(actor): Caller,
    query: Query,
) -> Result<Json<Value>, Error> {
    let view = server.catalog(&actor).await?;
    let words = query.get("q").map(str::to_lowercase);
    let ranked = match &words {
        Some(words) => server.search_skills(&actor, words, MAX_MATCHES).await?,
        None => Vec::new(),
    };
    // The index knows neither parts of words nor the skills that are off or blocked.
    let found: HashSet<_> = ranked.iter().map(|(entry, _)| &entry.version.id).collect();
    let named = view.all().filter(|entry| {
        words.as_ref().is_none_or(|words| {
            entry.version.name.contains(words.trim()) && !found.contains(&entry.version.id)
        })
    });
    let state_of = |entry: &CatalogEntry| match entry.verdict {
        _ if entry.is_barred => "blocked",
        _ if !view.is_enabled(entry) => "off",
        Verdict::Pass => "ready",
        _ => "warned",
    };
    let (scope, state) = (query.get("scope"), query.get("state"));
    let scopes = Scope::ALL.into_iter().filter(|one| scope.is_none_or(|scope| json!(one) == scope));
    let scopes: Vec<_> = scopes.collect();
    let matches: Vec<_> = (ranked.iter().map(|(entry, _)| &**entry).chain(named))
        .filter(|entry| scopes.contains(&entry.scope))
        .filter(|entry| state.is_none_or(|state| state_of(entry) == state))
        .collect();
    let page = matches.iter().skip(query.parsed("offset")?.unwrap_or(0)).take(PAGE_SIZE);
    let data = page.map(|entry| {
        let mut shown = catalog::show(entry);
        shown.state = Some(state_of(entry));
        shown
    });
    let data: Vec<_> = data.collect();
    Ok(Json(json!({"data": data, "total": matches.len(), "page_size": PAGE_SIZE})))
}

/// Makes a skill, or a version of the one that has its name and scope. A refusal comes with
/// remarks.
async fn upload_skill(
    State(server): App,
    Extension(actor): Caller,
    SkillUpload { files, scope, .. }: SkillUpload,
) -> Result<Json<Value>, Error> {
    scope.require_right(&actor)?;
    let copy = files.clone();
    let bundle = match blocking(|| Bundle::from_upload(copy, Policy::Lenient)).await {
        Err(Error::Skill(error)) => {
            let remarks = remarks::on_refusal(&error, &files);
            return Ok(Json(json!({"refusal": error.to_string(), "remarks": remarks})));
        }
        bundle => bundle?,
    };
    let known = (server.catalog(&actor).await?.all())
        .find(|entry| entry.scope == scope && entry.version.name == bundle.name())
        .map(|entry| entry.version.skill_id.clone());
    let stored = if let Some(skill_id) = &known {
        let version = server.create_version(&actor, skill_id, files).await;
        version.map(|version| version.skill_id)
    } else {
        server.create_skill(&actor, None, files, scope, Rules::Current).await.map(|skill| skill.id)
    };
    let scan = server.store.scan_get(bundle.digest()).await?;
    let mut outcome = match stored {
        Ok(id) => json!({"skill_id": id, "is_new": known.is_none()}),
        Err(error @ (Error::Skill(_) | Error::Invalid(_))) => {
            json!({
                "refusal": error.to_string(),
                "is_blocked": scan.as_ref().is_some_and(Scan::is_barred),
            })
        }
        Err(error) => return Err(error),
    };
    blocking(move || {
        outcome["name"] = bundle.name().into();
        outcome["remarks"] = remarks::on_bundle(&bundle, scan.as_ref()).into();
        Ok::<_, Error>(Json(outcome))
    })
    .await
}

/// As with a download, only an admin sees inside a version that is barred.
async fn open(
    server: &Server,
    actor: &Actor,
    skill_id: &str,
    version: &str,
) -> Result<(Arc<Bundle>, Option<Scan>), Error> {
    let version = server.store.version_get(actor, skill_id, &version.into()).await?;
    match server.store.scan_get(version.digest).await? {
        Some(scan) if scan.is_barred() && actor.role() < Role::Admin => invalid(objection(&scan)),
        scan => Ok((server.bundle_of(&version).await?, scan)),
    }
}

async fn describe_version(
    State(server): App,
    Extension(actor): Caller,
    Path((id, version)): Path<(String, String)>,
) -> Result<Json<Value>, Error> {
    let (bundle, scan) = open(&server, &actor, &id, &version).await?;
    blocking(move || {
        let files = bundle.files().iter();
        let files = files.map(|file| json!({"path": file.path(), "size": file.contents().len()}));
        Ok::<_, Error>(Json(json!({
            "description": bundle.description(),
            "instructions": markdown::render(bundle.manifest().body()),
            "files": files.collect::<Value>(),
            "cost": Cost::of(&bundle),
            "remarks": remarks::on_bundle(&bundle, scan.as_ref()),
        })))
    })
    .await
}

/// None for a file that is binary or too long for a page.
fn showable(contents: &[u8]) -> Option<std::borrow::Cow<'_, str>> {
    (contents.len() <= MAX_SHOWN_BYTES && !contents.contains(&0)).then(|| decode(contents).ok())?
}

async fn read_file(
    State(server): App,
    Extension(actor): Caller,
    Path((id, version)): Path<(String, String)>,
    query: Query,
) -> Result<Json<Value>, Error> {
    let (bundle, _) = open(&server, &actor, &id, &version).await?;
    let path = query.get("path").unwrap_or_default();
    let file = bundle.file(path).ok_or_else(|| bottega_store::Error::not_found("file", path))?;
    Ok(Json(json!({"text": showable(file.contents())})))
}

async fn compare_versions(
    State(server): App,
    Extension(actor): Caller,
    Path((id, version, earlier)): Path<(String, String, String)>,
) -> Result<Json<Value>, Error> {
    let (old, _) = open(&server, &actor, &id, &earlier).await?;
    let (new, _) = open(&server, &actor, &id, &version).await?;
    blocking(move || {
        let deadline = std::time::Instant::now() + DIFF_PATIENCE;
        let paths: BTreeSet<_> =
            old.files().iter().chain(new.files()).map(bottega_skill::File::path).collect();
        let changed = paths.into_iter().filter(|path| old.file(path) != new.file(path));
        let changes = changed.map(|path| {
            let files = [old.file(path), new.file(path)];
            let [before, after] =
                files.map(|file| showable(file.map_or(&[], bottega_skill::File::contents)));
            let diff = before.zip(after).map(|(before, after)| {
                let diff = TextDiff::configure().deadline(deadline).diff_lines(&*before, &*after);
                diff.unified_diff().missing_newline_hint(false).to_string()
            });
            let change = match files {
                [None, _] => "added",
                [_, None] => "removed",
                _ => "changed",
            };
            json!({"path": path, "change": change, "diff": diff})
        });
        Ok::<_, Error>(Json(changes.collect()))
    })
    .await
}
