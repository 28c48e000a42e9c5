//! Workspaces, users, and the keys and links by which they get in.

use std::time::Duration;

use bottega_store::{ApiKey, KeyTerms, Purpose, Role, Time, User, Workspace, generate_key};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{Admin, to_seconds};
use crate::credentials::Credentials;
use crate::failure::Failure;
use crate::settings::DEFAULT_ADDRESS;
use crate::terminal;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Workspaces, each with its own skills, files and agents
    #[command(subcommand)]
    Workspaces(Workspaces),
    /// People, who can have personal skills, files and sessions
    #[command(subcommand)]
    Users(Users),
    /// API keys
    #[command(subcommand)]
    Keys(Keys),
    /// Addresses that serve a workspace's skills, read-only, to installers that send no key
    #[command(subcommand)]
    Links(Links),
    /// Print a link that signs in to the console, once and within 15 minutes
    SignIn {
        /// The person to sign in [default: an admin named `admin`, made if need be]
        user: Option<String>,
    },
}

#[derive(Subcommand)]
pub(super) enum Workspaces {
    /// List the workspaces
    List,
    /// Make a workspace
    Create {
        /// What to call it
        name: String,
    },
}

#[derive(Subcommand)]
pub(super) enum Users {
    /// List the users of every workspace
    List,
    /// Add a user to the workspace
    Create {
        /// What to call them
        name: String,
        /// user, author or admin
        #[arg(long, default_value = "user")]
        role: Role,
    },
    /// Change a user's role
    Role {
        /// A name or an identifier
        user: String,
        /// user, author or admin
        role: Role,
    },
    /// Stop all of a user's keys from working. What they made stays
    Disable {
        /// A name or an identifier
        user: String,
    },
    /// Undo `disable`
    Enable {
        /// A name or an identifier
        user: String,
    },
}

#[derive(Args)]
pub(super) struct Terms {
    /// What it is for
    name: String,
    /// How long it works, as in 30d or 12h [default: until it is revoked]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    expires_in: Option<Duration>,
    /// Requests a minute, or 0 for no limit
    #[arg(long, value_name = "COUNT", default_value_t = KeyTerms::DEFAULT_REQUESTS_PER_MINUTE)]
    rate_limit: u64,
}

#[derive(Subcommand)]
pub(super) enum Keys {
    /// List the keys of every workspace
    List,
    /// Make a key and print it. Only its hash is stored
    Create {
        #[command(flatten)]
        terms: Terms,
        /// user, author or admin [default: its user's, or author]
        #[arg(long)]
        role: Option<Role>,
        /// The person that it acts for [default: the workspace]
        #[arg(long)]
        user: Option<String>,
    },
    /// Stop a key from working, at once
    Revoke {
        /// As `list` shows it
        id: String,
    },
    /// Print the key that was generated at the server's first start
    Show,
}

#[derive(Subcommand)]
pub(super) enum Links {
    /// List the links of every workspace
    List,
    /// Make a link and print it
    Create(Terms),
    /// Stop a link from working, at once
    Revoke {
        /// As `list` shows it
        id: String,
    },
}

fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)];
    let seconds = units.into_iter().find_map(|(unit, seconds)| {
        text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(seconds)
    });
    seconds.map(Duration::from_secs).ok_or("expected a number and one of s, m, h and d")
}

impl Terms {
    fn with(self, role: Role, purpose: Purpose, user_id: Option<String>) -> KeyTerms {
        let expires_at = self.expires_in.map(|time| Time::now().plus(time));
        let requests_per_minute = Some(self.rate_limit).filter(|limit| *limit > 0);
        KeyTerms { name: self.name, role, purpose, user_id, expires_at, requests_per_minute }
    }
}

impl Admin {
    pub(super) async fn manage(&self, command: Command) -> Result<(), Failure> {
        let Self { store, operator, .. } = self;
        match command {
            Command::Workspaces(Workspaces::List) => {
                let row = |workspace: &Workspace| {
                    [workspace.id.clone(), to_seconds(workspace.created_at), workspace.name.clone()]
                };
                self.list(&store.workspace_list(operator).await?, ["id", "created", "name"], row);
            }
            Command::Workspaces(Workspaces::Create { name }) => {
                let workspace = store.workspace_create(operator, &name).await?;
                self.show(&workspace, &workspace.id);
            }
            Command::Users(command) => self.users(command).await?,
            Command::Keys(Keys::List) => self.list_keys(Purpose::Api).await?,
            Command::Links(Links::List) => self.list_keys(Purpose::Link).await?,
            Command::Keys(Keys::Create { terms, role, user }) => {
                let user = if let Some(user) = user {
                    Some(store.user_get(operator, &user).await?)
                } else {
                    None
                };
                let role = role.or(user.as_ref().map(|user| user.role)).unwrap_or(Role::Author);
                let key = generate_key();
                let created = store
                    .key_create(
                        operator,
                        terms.with(role, Purpose::Api, user.map(|user| user.id)),
                        &key,
                    )
                    .await?;
                self.show(
                    &json!({"id": created.id, "workspace_id": created.workspace_id, "key": key}),
                    &key,
                );
            }
            Command::Links(Links::Create(terms)) => {
                let token = generate_key().replace("sk-bottega-", "");
                let created = store
                    .key_create(operator, terms.with(Role::User, Purpose::Link, None), &token)
                    .await?;
                let url = format!("{}/links/{token}", self.address()?);
                self.show(&json!({"id": created.id, "url": url}), &url);
            }
            Command::SignIn { user } => {
                let url = self.address()? + &store.console_link(operator, user.as_deref()).await?;
                self.show(&json!({"url": url}), &url);
            }
            Command::Keys(Keys::Revoke { id }) | Command::Links(Links::Revoke { id }) => {
                store.key_revoke(operator, &id).await?;
                terminal::step("Revoked", id);
            }
            Command::Keys(Keys::Show) => {
                let none = || {
                    Failure::input("no key was saved for this data")
                        .hint("`bottega admin keys create NAME` makes one")
                };
                let saved = Credentials::of(operator.organization_id())?.ok_or_else(none)?;
                self.show(&saved, &saved.key);
            }
        }
        Ok(())
    }

    /// Where others reach the server, as far as is known here.
    fn address(&self) -> Result<String, Failure> {
        let named = self.url.as_ref().map(|url| url.trim_end_matches('/').to_owned());
        let saved = Credentials::of(self.operator.organization_id())?.map(|saved| saved.url);
        Ok(named.or(saved).unwrap_or_else(|| format!("http://{DEFAULT_ADDRESS}")))
    }

    async fn users(&self, command: Users) -> Result<(), Failure> {
        let Self { store, operator, .. } = self;
        let changed = match command {
            Users::List => {
                let state = |user: &User| user.disabled_at.map_or("active", |_| "disabled").into();
                let row = |user: &User| {
                    [
                        user.id.clone(),
                        user.workspace_id.clone(),
                        user.role.to_string(),
                        state(user),
                        user.name.clone(),
                    ]
                };
                self.list(
                    &store.user_list(operator).await?,
                    ["id", "workspace", "role", "state", "name"],
                    row,
                );
                return Ok(());
            }
            Users::Create { name, role } => {
                let user = store.user_create(operator, &name, role).await?;
                self.show(&user, &user.id);
                return Ok(());
            }
            Users::Role { user, role } => User { role, ..store.user_get(operator, &user).await? },
            Users::Disable { user } => {
                User { disabled_at: Some(Time::now()), ..store.user_get(operator, &user).await? }
            }
            Users::Enable { user } => {
                User { disabled_at: None, ..store.user_get(operator, &user).await? }
            }
        };
        store.user_update(operator, &changed).await?;
        terminal::step("Updated", terminal::one_line(&changed.name));
        Ok(())
    }

    async fn list_keys(&self, purpose: Purpose) -> Result<(), Failure> {
        let mut keys = self.store.key_list(&self.operator).await?;
        keys.retain(|key| key.terms.purpose == purpose);
        let row = |key: &ApiKey| {
            let state = match (key.revoked_at, key.terms.expires_at) {
                (Some(_), _) => "revoked".into(),
                (None, Some(end)) if end < Time::now() => "expired".into(),
                (None, end) => {
                    end.map_or("live".into(), |end| format!("until {}", to_seconds(end)))
                }
            };
            [
                key.id.clone(),
                key.terms.user_id.clone().unwrap_or_else(|| key.workspace_id.clone()),
                key.terms.role.to_string(),
                state,
                key.terms.name.clone(),
            ]
        };
        self.list(&keys, ["id", "acts for", "role", "state", "name"], row);
        Ok(())
    }
}
