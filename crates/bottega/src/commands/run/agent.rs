//! `bottega run --agent`: a session on a server of its own, which lasts as long as the run.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use bottega_agent::conversation::{ToolCall, ToolResult, blocks, items_of, text_block, text_of};
use bottega_agent::prompt::Listing;
use bottega_sandbox::SharedFolder;
use bottega_server::Server;
use bottega_store::{Location, Ruling, Workspace, generate_key};
use futures_util::StreamExt;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Arguments;
use super::display::Display;
use super::files::Exchange;
use crate::client::Client;
use crate::declared::{Kind, Leave, Loader, Lock, execute, plan};
use crate::failure::Failure;
use crate::gate::Gate;
use crate::settings::{File, ServerOptions};
use crate::signals::INTERRUPTED;
use crate::terminal;

pub(super) async fn run_in(
    scratch: &Path,
    prompt: &str,
    agent: &Path,
    arguments: &Arguments,
    file: &File,
    cancel: &CancellationToken,
) -> Result<ExitCode, Failure> {
    let staged = SharedFolder::create(scratch.join("inputs"))?;
    let mut exchange = Exchange::begin(&staged, &arguments.files, &arguments.out)?;
    let stop = CancellationToken::new();
    let (server, client, serving) = start_server(scratch, arguments, file, stop.clone()).await?;

    let mut request = declare(&server, &client, agent, arguments, file).await?;
    request["resources"] = upload(&client, &staged).await?;
    let session = client.post("/v1/sessions", &request).await?;
    let id = text_of(&session["id"]);
    let name = text_of(&session["agent"]["name"]);
    let mut display =
        Display::new(arguments.format, name, listings(&client, &session["agent"]).await?);
    let finished = cancel.run_until_cancelled(converse(&client, id, prompt, &mut display)).await;

    stop.cancel();
    serving.await.map_err(Failure::unexpected)??;
    // Whatever ended the turn, the work done so far is the user's.
    server.session_folders(id)?.into_iter().for_each(|folder| exchange.watch(Some(folder)));
    display.finish(&exchange.deliver()?);
    finished.map_or(Ok(INTERRUPTED.into()), |finished| finished.map(|()| ExitCode::SUCCESS))
}

type Serving = JoinHandle<Result<(), bottega_server::Error>>;

async fn start_server(
    scratch: &Path,
    arguments: &Arguments,
    file: &File,
    stop: CancellationToken,
) -> Result<(Arc<Server>, Client, Serving), Failure> {
    let location = Location::embedded(scratch.join("data"));
    let (models, _) = arguments.model.models(file, Duration::MAX)?;
    let mut config = ServerOptions { secret_key: None, git: arguments.git.clone() }.config(
        file,
        location,
        models,
        arguments.model.review_model(file),
    )?;
    // Nothing goes on with the session, so Ctrl-C need not wait for a step to end.
    config.limits.drain_seconds = 0;
    // Before the model, so that a machine that cannot run code spends nothing on one.
    config.machine.host.check().await?;
    let server = Server::open(config).await?;
    let key = generate_key();
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    server
        .store()
        .key_set_bootstrap(&server.store().operator(Workspace::DEFAULT).await?, &key)
        .await?;
    let client = Client::new(
        format!("http://{}", listener.local_addr()?).parse().map_err(Failure::unexpected)?,
        key.into(),
    )?;
    Ok((server.clone(), client, tokio::spawn(server.serve(listener, stop))))
}

/// Applies the files, and gives the request for a session of them.
async fn declare(
    server: &Server,
    client: &Client,
    agent: &Path,
    arguments: &Arguments,
    file: &File,
) -> Result<Value, Failure> {
    let mut lock = Lock::in_memory()?;
    let mut loader = Loader::new(&lock, arguments.git.hosts(file)?, false);
    let mut load = |path, wanted: Kind| match loader.load(path)? {
        (key, kind) if kind == wanted => Ok(key),
        _ => Err(Failure::at(path, format_args!("this does not declare an {}", wanted.name()))),
    };
    let agent = load(agent, Kind::Agent)?;
    let environment =
        arguments.environment.as_deref().map(|path| load(path, Kind::Environment)).transpose()?;
    let declarations = loader.finish();
    // What the user has allowed on this machine holds for this server too.
    let gate = Gate::open(&arguments.model, file)?;
    let operator = server.store().operator(Workspace::DEFAULT).await?;
    for digest in declarations
        .iter()
        .filter_map(|declaration| Some(declaration.skill.as_ref()?.bundle.digest()))
    {
        if let Some(allowance) = gate.allowance(digest) {
            server.store().scan_rule(&operator, digest, Ruling::Allowed, &allowance.reason).await?;
        }
    }
    let changes = plan(client, &declarations, &lock, Leave::default()).await?;
    execute(client, &changes, &mut lock, &CancellationToken::new(), |_, _| {}).await?;
    let environment_id = match environment {
        Some(key) => lock.resources[&key].id.as_str().into(),
        None => client.post("/v1/environments", &json!({"name": "run"})).await?["id"].take(),
    };
    Ok(json!({"agent": lock.resources[&agent].id, "environment_id": environment_id}))
}

async fn upload(client: &Client, staged: &SharedFolder) -> Result<Value, Failure> {
    let mut resources = Vec::new();
    for entry in staged.files()? {
        let part =
            Part::stream_with_length(tokio::fs::File::from(staged.open(&entry.path)?), entry.size)
                .file_name("input");
        let file = client
            .upload("/v1/files", Form::new().part("file", part))
            .await
            .map_err(|failure| failure.about(&entry.path))?;
        resources.push(json!({"type": "file", "file_id": file["id"], "mount_path": entry.path}));
    }
    Ok(resources.into())
}

async fn listings(client: &Client, agent: &Value) -> Result<Vec<Listing>, Failure> {
    let mut listings = Vec::new();
    for skill in items_of(&agent["skills"]) {
        let route = format!(
            "/v1/skills/{}/versions/{}",
            text_of(&skill["skill_id"]),
            text_of(&skill["version"])
        );
        let name = text_of(&client.find(&route).await?.unwrap_or_default()["name"]).to_owned();
        listings.push(Listing {
            location: format!("skills/{name}/SKILL.md"),
            name,
            description: String::new(),
        });
    }
    Ok(listings)
}

/// Shows one turn as it happens.
async fn converse(
    client: &Client,
    id: &str,
    prompt: &str,
    display: &mut Display,
) -> Result<(), Failure> {
    let route = format!("/v1/sessions/{id}/events");
    let send =
        async |event: Value| client.post(&route, &json!({"events": [event]})).await.map(drop);
    let mut events =
        Box::pin(client.stream(&format!("{route}/stream?event_deltas[]=agent.message")).await?);
    send(json!({"type": "user.message", "content": [text_block(prompt)]})).await?;
    let (mut said, mut failure) = (Vec::new(), None);
    while let Some(event) = events.next().await {
        match text_of(&event["type"]) {
            "span.model_request_start" => display.wait("Thinking"),
            "event_delta" => display.hear(&event),
            "agent.message" => said = blocks(&event).to_vec(),
            "span.model_request_end" => display.replied(
                &std::mem::take(&mut said),
                serde_json::from_value(event["model_usage"].clone()).unwrap_or_default(),
            ),
            "agent.tool_use" | "agent.custom_tool_use" => {
                display.call(&ToolCall {
                    id: String::new(),
                    name: text_of(&event["name"]).into(),
                    input: event["input"].clone(),
                });
                if let Some(answer) = answer(&event, display) {
                    send(answer).await?;
                }
            }
            "agent.tool_result" => display.result(&ToolResult {
                content: blocks(&event).to_vec(),
                is_error: event["is_error"] == true,
            }),
            "agent.thread_message_sent" => {
                display.settle();
                terminal::step("Asking", terminal::one_line(text_of(&event["to_agent_name"])));
            }
            "session.error" if event["error"]["retry_status"]["type"] == "retrying" => {
                display.settle();
                terminal::warn(text_of(&event["error"]["message"]));
            }
            "session.error" => {
                failure = Some(Failure::unexpected(text_of(&event["error"]["message"])));
            }
            "session.status_idle" if event["stop_reason"]["type"] != "requires_action" => {
                return failure.map_or(Ok(()), Err);
            }
            _ => {}
        }
    }
    Err(Failure::unexpected("the session's stream ended early"))
}

/// What the client has to say to a call that waits for it.
fn answer(call: &Value, display: &mut Display) -> Option<Value> {
    const NO_PROGRAM: &str = "This tool belongs to a program that is not running.";
    let deny = |message: &str| {
        json!({
            "type": "user.tool_confirmation",
            "tool_use_id": call["id"],
            "result": "deny",
            "deny_message": message,
        })
    };
    match (call["type"] == "agent.custom_tool_use", call["evaluated_permission"] == "ask") {
        (false, false) => None,
        (true, true) => Some(deny(NO_PROGRAM)),
        (true, false) => {
            display.result(&ToolResult::error(NO_PROGRAM));
            Some(json!({
                "type": "user.custom_tool_result",
                "custom_tool_use_id": call["id"],
                "content": [text_block(NO_PROGRAM)],
                "is_error": true,
            }))
        }
        (false, true) => {
            display.settle();
            // The line above may have been cut short, and what is allowed must be seen whole.
            Some(
                match terminal::confirm(format_args!(
                    "Allow {}?",
                    terminal::plain(&call["input"].to_string())
                )) {
                    Some(true) => {
                        json!({
                            "type": "user.tool_confirmation",
                            "tool_use_id": call["id"],
                            "result": "allow",
                        })
                    }
                    Some(false) => deny("Do not try it another way."),
                    None => deny("Nobody is there to confirm it."),
                },
            )
        }
    }
}
