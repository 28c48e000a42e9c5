//! A chat is a session of an agent that the server keeps, with the person's choices as overrides.

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Extension, Json};
use bottega_store::{Actor, Scope, SkillSource};
use serde_json::{Value, json};

use super::Routes;
use crate::agents::MAX_SKILLS;
use crate::api::App;
use crate::api::extract::{Caller, Object, Path};
use crate::fields::Fields;
use crate::sessions::Disclosure;
use crate::{Error, Server};

const NAME: &str = "Console chat";

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/chats", post(create_chat))
        .route("/sessions/{session_id}/disclosure", get(measure_disclosure))
}

async fn create_chat(
    State(server): App,
    Extension(actor): Caller,
    Object(body): Object,
) -> Result<Json<Value>, Error> {
    let mut fields = Fields::from(body);
    let model = fields.required::<String>("model")?;
    let title = fields.optional::<String>("title")?;
    let mut skills: Vec<String> = fields.optional("skills")?.unwrap_or_default();
    let policy = if fields.optional("asks")? == Some(true) { "always_ask" } else { "always_allow" };
    fields.finish()?;
    if skills.is_empty() {
        let view = server.catalog(&actor).await?;
        let mut usable: Vec<_> = view.distinct().collect();
        usable.sort_by_key(|entry| entry.scope != Scope::BuiltIn);
        skills.extend(usable.iter().take(MAX_SKILLS).map(|entry| entry.version.skill_id.clone()));
    }
    let skills = skills.iter().map(|id| json!({"type": SkillSource::of(id), "skill_id": id}));
    let (agent, environment) = chat_parts(&server, &actor, &model).await?;
    let request = json!({
        "environment_id": environment,
        "title": title,
        "agent": {
            "type": "agent_with_overrides",
            "id": agent,
            "system": null,
            "model": model,
            "skills": skills.collect::<Value>(),
            "tools": [
                {
                    "type": "agent_toolset_20260401",
                    "default_config": {"permission_policy": {"type": policy}},
                },
            ],
        },
    });
    let session = server.create_session(&actor, Fields::at(String::new(), request)?).await?;
    Ok(Json(json!({"id": session.id})))
}

/// The server makes them at a workspace's first chat, since a user may make neither.
async fn chat_parts(
    server: &Server,
    actor: &Actor,
    model: &str,
) -> Result<(String, String), Error> {
    let operator = server.store.operator(actor.workspace_id()).await?;
    let fields = |request| Fields::at(String::new(), request);
    let [agent, environment] = server.store.console_chat_parts(actor).await?;
    let budget = server.limits.discovered_catalog().to_string();
    let metadata = json!({"bottega.catalog_characters": budget});
    let agent = if let Some(id) = agent {
        // This follows the setting, and makes no version unless that has changed.
        server.update_agent(&operator, &id, fields(json!({"metadata": metadata}))?).await?
    } else {
        let description = "Runs the console's chats. Each chooses its own model and skills.";
        let request =
            json!({"name": NAME, "description": description, "model": model, "metadata": metadata});
        server.create_agent(&operator, fields(request)?).await?
    };
    let environment = match environment {
        Some(id) => id,
        None => server.create_environment(&operator, fields(json!({"name": NAME}))?).await?.id,
    };
    Ok((agent.id, environment))
}

async fn measure_disclosure(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Disclosure>, Error> {
    server.disclosure(&actor, &id).await.map(Json)
}
