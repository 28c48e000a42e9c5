//! `/v1/skills`

mod shapes;
pub(super) mod upload;

use axum::extract::{DefaultBodyLimit, State};
use axum::response::Response;
use axum::{Extension, Json};
use bottega_store::{Order, Rules, VersionChoice};
use serde_json::{Value, json};
use utoipa_axum::routes;

use super::extract::{Betas, Caller, Path, Query};
use super::files::attachment;
use super::paging::{Form, List};
use super::{App, Routes};
use crate::Error;
use crate::error::{invalid, parse};
use shapes::{Skill, SkillVersion};
use upload::{MAX_UPLOAD_BYTES, SkillUpload};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_skill, list_skills))
        .routes(routes!(find_skill, delete_skill))
        .routes(routes!(create_version, list_versions))
        .routes(routes!(find_version, delete_version))
        .routes(routes!(download_version))
        .layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES))
}

impl Betas {
    /// Only the header selects the dated shapes: clients of both kinds send `?beta=true`.
    fn rules(&self) -> Rules {
        if self.has("skills-2025-10-02") { Rules::Dated } else { Rules::Current }
    }

    fn list_form(&self) -> Form {
        if self.rules() == Rules::Dated { Form::CursorAndFlag } else { Form::Cursor }
    }
}

/// Create a skill and its first version.
#[utoipa::path(
    post, path = "/v1/skills", tag = "Skills",
    request_body(content = SkillUpload, content_type = "multipart/form-data"),
    responses((status = OK, body = Skill)),
)]
async fn create_skill(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    upload: SkillUpload,
) -> Result<Json<Skill>, Error> {
    let rules = betas.rules();
    let label = if rules == Rules::Dated { upload.display_title } else { upload.display_name };
    let label = label.as_deref().filter(|label| !label.is_empty());
    Ok(Json(Skill::new(
        server.create_skill(&actor, label, upload.files, upload.scope, rules).await?,
        rules,
    )))
}

/// List the workspace's skills, newest first, and then the built-in ones.
#[utoipa::path(get, path = "/v1/skills", tag = "Skills",
    params(
        ("limit" = Option<u32>, Query), ("page" = Option<String>, Query),
        ("source" = Option<String>, Query, description = "`custom` or `anthropic`."),
    ),
    responses((status = OK, body = List<Skill>)))]
async fn list_skills(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    query: Query,
) -> Result<Json<List<Skill>>, Error> {
    let rules = betas.rules();
    let page = query.page(Order::NewestFirst, if rules == Rules::Dated { 100 } else { 1000 })?;
    let skills = server
        .store
        .skill_list(&actor, parse("source", &json!(query.get("source")))?, &page, rules)
        .await?;
    Ok(Json(List::new(
        skills,
        &page,
        betas.list_form(),
        |skill| &skill.id,
        |skill| Skill::new(skill, rules),
    )))
}

/// Get a skill.
#[utoipa::path(
    get, path = "/v1/skills/{skill_id}", tag = "Skills",
    params(("skill_id" = String, Path)),
    responses((status = OK, body = Skill)),
)]
async fn find_skill(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    Path(id): Path<String>,
) -> Result<Json<Skill>, Error> {
    let skill = server.store.skill_get(&actor, &id).await?;
    if skill.latest.is_none() && betas.rules() == Rules::Current {
        return invalid(format!("skill `{id}` has no versions; add one, or delete the skill"));
    }
    Ok(Json(Skill::new(skill, betas.rules())))
}

/// Delete a skill with its versions. In the dated shape, its versions must be deleted first.
#[utoipa::path(
    delete, path = "/v1/skills/{skill_id}", tag = "Skills",
    params(("skill_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn delete_skill(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    Path(id): Path<String>,
) -> Result<Json<Value>, Error> {
    server.forget_skills(server.store.skill_delete(&actor, &id, betas.rules()).await?).await?;
    Ok(Json(match betas.rules() {
        Rules::Dated => json!({"id": id, "type": "skill_deleted"}),
        Rules::Current => json!({"id": id, "skill_id": id, "type": "skill_deleted"}),
    }))
}

/// Add a version. It is a whole snapshot, and must keep the skill's name.
#[utoipa::path(
    post, path = "/v1/skills/{skill_id}/versions", tag = "Skills",
    params(("skill_id" = String, Path)),
    request_body(content = SkillUpload, content_type = "multipart/form-data"),
    responses((status = OK, body = SkillVersion)),
)]
async fn create_version(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    Path(id): Path<String>,
    upload: SkillUpload,
) -> Result<Json<SkillVersion>, Error> {
    Ok(Json(SkillVersion::new(
        server.create_version(&actor, &id, upload.files).await?,
        betas.rules(),
    )))
}

/// List a skill's versions: newest first, or in the dated shape oldest first.
#[utoipa::path(
    get, path = "/v1/skills/{skill_id}/versions", tag = "Skills",
    params(
        ("skill_id" = String, Path),
        ("limit" = Option<u32>, Query),
        ("page" = Option<String>, Query),
    ),
    responses((status = OK, body = List<SkillVersion>)),
)]
async fn list_versions(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    Path(id): Path<String>,
    query: Query,
) -> Result<Json<List<SkillVersion>>, Error> {
    let rules = betas.rules();
    let page = query
        .page(if rules == Rules::Dated { Order::OldestFirst } else { Order::NewestFirst }, 1000)?;
    let versions = server.store.version_list(&actor, &id, &page).await?;
    let show = |version| SkillVersion::new(version, rules);
    Ok(Json(List::new(versions, &page, betas.list_form(), |version| &version.id, show)))
}

/// Get a version. Outside the dated shape it may be `latest`.
#[utoipa::path(
    get, path = "/v1/skills/{skill_id}/versions/{version}", tag = "Skills",
    params(("skill_id" = String, Path), ("version" = String, Path)),
    responses((status = OK, body = SkillVersion)),
)]
async fn find_version(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    Path((id, version)): Path<(String, String)>,
) -> Result<Json<SkillVersion>, Error> {
    let choice =
        if betas.rules() == Rules::Dated { exact(&version)? } else { version.as_str().into() };
    Ok(Json(SkillVersion::new(
        server.store.version_get(&actor, &id, &choice).await?,
        betas.rules(),
    )))
}

/// Delete a version. Outside the dated shape it must not be the only one.
#[utoipa::path(
    delete, path = "/v1/skills/{skill_id}/versions/{version}", tag = "Skills",
    params(("skill_id" = String, Path), ("version" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn delete_version(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    Path((id, version)): Path<(String, String)>,
) -> Result<Json<Value>, Error> {
    let version =
        server.store.version_delete(&actor, &id, &exact(&version)?, betas.rules()).await?;
    server.forget_skills(vec![version.digest]).await?;
    Ok(Json(match betas.rules() {
        Rules::Dated => json!({"id": version.number(), "type": "skill_version_deleted"}),
        Rules::Current => {
            json!({
                "id": version.id,
                "skill_version_id": version.id,
                "type": "skill_version_deleted",
            })
        }
    }))
}

/// Download a version as a zip with one folder, named as the skill.
#[utoipa::path(get, path = "/v1/skills/{skill_id}/versions/{version}/content", tag = "Skills",
    params(("skill_id" = String, Path), ("version" = String, Path)),
    responses((status = OK, content_type = "application/zip")))]
async fn download_version(
    State(server): App,
    Extension(actor): Caller,
    Path((id, version)): Path<(String, String)>,
) -> Result<Response, Error> {
    let (version, zip) = server.store.version_download(&actor, &id, &exact(&version)?).await?;
    Ok(attachment(&format!("{}.zip", version.name), "application/zip", zip))
}

fn exact(version: &str) -> Result<VersionChoice, Error> {
    match version.into() {
        VersionChoice::Latest => {
            invalid("version: this route needs an exact version, not `latest`")
        }
        choice => Ok(choice),
    }
}
