//! `bottega admin`: work on a server's data directly, whether or not it is running.

use std::process::ExitCode;

use bottega_store::{Actor, ApiKey, Order, Page, Role, Store, Time, Workspace, generate_key};
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use crate::cli::Format;
use crate::credentials::Credentials;
use crate::failure::Failure;
use crate::settings::{DataOptions, File};
use crate::terminal;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    subject: Subject,
    #[arg(long, global = true, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    data: DataOptions,
}

#[derive(Subcommand)]
enum Subject {
    /// API keys
    #[command(subcommand)]
    Keys(Keys),
    /// Workspaces, each with its own skills, files and agents
    #[command(subcommand)]
    Workspaces(Workspaces),
    /// Show the latest entries of the audit log
    Audit {
        #[arg(long, default_value_t = 50)]
        limit: u16,
    },
}

#[derive(Subcommand)]
enum Keys {
    /// List the keys of every workspace
    List,
    /// Make a key and print it. Only its hash is stored
    Create {
        /// What the key is for
        name: String,
        /// user, author or admin
        #[arg(long, default_value = "author")]
        role: Role,
        /// A workspace's name or identifier
        #[arg(long, default_value = Workspace::DEFAULT)]
        workspace: String,
    },
    /// Stop a key from working, at once
    Revoke { id: String },
    /// Print the key that was generated at the server's first start
    Show,
}

#[derive(Subcommand)]
enum Workspaces {
    /// List the workspaces
    List,
    /// Make a workspace
    Create { name: String },
}

pub(crate) async fn admin(arguments: Arguments, file: File) -> Result<ExitCode, Failure> {
    let store = Store::open(&arguments.data.location(&file)?).await?;
    let operator = store.operator(Workspace::DEFAULT).await?;
    let admin = Admin { store, operator, format: arguments.format };
    match arguments.subject {
        Subject::Keys(command) => admin.keys(command).await?,
        Subject::Workspaces(command) => admin.workspaces(command).await?,
        Subject::Audit { limit } => admin.audit(limit.into()).await?,
    }
    Ok(ExitCode::SUCCESS)
}

struct Admin {
    store: Store,
    operator: Actor,
    format: Format,
}

impl Admin {
    async fn keys(&self, command: Keys) -> Result<(), Failure> {
        match command {
            Keys::List => {
                let row = |key: &ApiKey| {
                    let state = key.revoked_at.map_or("live", |_| "revoked");
                    [
                        key.id.clone(),
                        key.workspace_id.clone(),
                        key.role.to_string(),
                        state.into(),
                        key.name.clone(),
                    ]
                };
                self.list(
                    &self.store.key_list(&self.operator).await?,
                    ["id", "workspace", "role", "state", "name"],
                    row,
                );
            }
            Keys::Create { name, role, workspace } => {
                let key = generate_key();
                let created = self
                    .store
                    .key_create(&self.store.operator(&workspace).await?, &name, role, &key)
                    .await?;
                self.show(
                    &json!({"id": created.id, "workspace_id": created.workspace_id, "key": key}),
                    &key,
                );
            }
            Keys::Revoke { id } => {
                self.store.key_revoke(&self.operator, &id).await?;
                terminal::step("Revoked", id);
            }
            Keys::Show => {
                let none = || {
                    Failure::input("no key was saved for this data")
                        .hint("`bottega admin keys create NAME` makes one")
                };
                let saved = Credentials::of(self.operator.organization_id())?.ok_or_else(none)?;
                self.show(&saved, &saved.key);
            }
        }
        Ok(())
    }

    async fn workspaces(&self, command: Workspaces) -> Result<(), Failure> {
        match command {
            Workspaces::List => {
                let row = |workspace: &Workspace| {
                    [workspace.id.clone(), to_seconds(workspace.created_at), workspace.name.clone()]
                };
                self.list(
                    &self.store.workspace_list(&self.operator).await?,
                    ["id", "created", "name"],
                    row,
                );
            }
            Workspaces::Create { name } => {
                let workspace = self.store.workspace_create(&self.operator, &name).await?;
                self.show(&workspace, &workspace.id);
            }
        }
        Ok(())
    }

    async fn audit(&self, limit: usize) -> Result<(), Failure> {
        let activities = self
            .store
            .activity_list(&self.operator, &Page::first(limit, Order::NewestFirst))
            .await?
            .items;
        self.list(&activities, ["time", "actor", "type", "details"], |activity| {
            [
                to_seconds(activity.created_at),
                activity.actor_id.clone(),
                activity.kind.clone(),
                activity.details.to_string(),
            ]
        });
        Ok(())
    }

    fn list<T: Serialize, const N: usize>(
        &self,
        items: &[T],
        headings: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) {
        match self.format {
            Format::Json => terminal::json(&items),
            Format::Text => terminal::table(headings, items.iter().map(row)),
        }
    }

    fn show(&self, whole: &impl Serialize, text: &str) {
        match self.format {
            Format::Json => terminal::json(whole),
            Format::Text => terminal::data(text),
        }
    }
}

fn to_seconds(time: Time) -> String {
    format!("{:.19}Z", time.to_string())
}
