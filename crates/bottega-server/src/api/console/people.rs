//! For admins: workspaces, users and keys.

use std::time::Duration;

use axum::extract::State;
use axum::routing::{delete, get, post};
use axum::{Extension, Json};
use bottega_store::{KeyTerms, Time, generate_key};
use serde_json::{Value, json};

use super::Routes;
use crate::Error;
use crate::api::App;
use crate::api::extract::{Caller, Object, Path};
use crate::fields::Fields;

type Answer = Result<Json<Value>, Error>;

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/organization", get(describe_organization))
        .route("/workspaces", post(create_workspace))
        .route("/users", post(create_user))
        .route("/users/{user_id}", post(update_user))
        .route("/users/{user_id}/link", post(create_link))
        .route("/keys", post(create_key))
        .route("/keys/{key_id}", delete(revoke_key))
}

async fn describe_organization(State(server): App, Extension(actor): Caller) -> Answer {
    Ok(Json(json!({
        "workspaces": server.store.workspace_list(&actor).await?,
        "users": server.store.user_list(&actor).await?,
        "keys": server.store.key_list(&actor).await?,
    })))
}

async fn create_workspace(
    State(server): App,
    Extension(actor): Caller,
    Object(body): Object,
) -> Answer {
    let name: String = Fields::from(body).required("name")?;
    Ok(Json(json!(server.store.workspace_create(&actor, &name).await?)))
}

async fn create_user(State(server): App, Extension(actor): Caller, Object(body): Object) -> Answer {
    let mut fields = Fields::from(body);
    let actor = server.store.actor_in(&actor, &fields.required::<String>("workspace")?).await?;
    let name = fields.required::<String>("name")?;
    let role = fields.required("role")?;
    fields.finish()?;
    Ok(Json(json!(server.store.user_create(&actor, &name, role).await?)))
}

async fn update_user(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
    Object(body): Object,
) -> Answer {
    let mut user = server.store.user_get(&actor, &id).await?;
    let mut fields = Fields::from(body);
    user.role = fields.optional("role")?.unwrap_or(user.role);
    if let Some(is_disabled) = fields.optional::<bool>("disabled")? {
        user.disabled_at = is_disabled.then(Time::now);
    }
    fields.finish()?;
    server.store.user_update(&actor, &user).await?;
    Ok(Json(json!(user)))
}

async fn create_link(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Answer {
    Ok(Json(json!({"path": server.store.console_link(&actor, Some(&id)).await?})))
}

async fn create_key(State(server): App, Extension(actor): Caller, Object(body): Object) -> Answer {
    let mut fields = Fields::from(body);
    let actor = server.store.actor_in(&actor, &fields.required::<String>("workspace")?).await?;
    let end = |days: u16| Time::now().plus(Duration::from_hours(24) * days.into());
    let terms = KeyTerms {
        user_id: fields.optional("user_id")?,
        expires_at: fields.optional("days")?.map(end),
        ..KeyTerms::new(&fields.required::<String>("name")?, fields.required("role")?)
    };
    fields.finish()?;
    let key = generate_key();
    server.store.key_create(&actor, terms, &key).await?;
    Ok(Json(json!({"key": key})))
}

async fn revoke_key(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Answer {
    server.store.key_revoke(&actor, &id).await?;
    Ok(Json(json!({})))
}
