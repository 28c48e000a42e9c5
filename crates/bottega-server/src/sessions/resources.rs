//! The files and repositories that a session mounts.

use std::path::Path;
use std::sync::Arc;

use bottega_agent::{Secret, resolve_path};
use bottega_store::{Actor, Time, new_id};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::setup::Setup;
use super::workplace::{UPLOADS, WORKING_FOLDER};
use crate::error::invalid;
use crate::fields::Fields;
use crate::repositories::Checkout;
use crate::secrets::Sealed;
use crate::{Error, Server};

const MAX_FILES: usize = 500;
const MAX_REPOSITORIES: usize = 50;
/// What the sandbox has there already.
const RESERVED: [&str; 15] = [
    "bin",
    "dev",
    "etc",
    "lib",
    "lib32",
    "lib64",
    "libx32",
    "mnt/session",
    "opt",
    "proc",
    "run",
    "sbin",
    "sys",
    "tmp/home",
    "usr",
];

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Resource {
    pub id: String,
    pub mount_path: String,
    pub source: Source,
    created_at: Time,
    updated_at: Time,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Source {
    /// The session's own copy.
    File {
        file_id: String,
    },
    Repository {
        url: String,
        checkout: Option<Checkout>,
        token: Option<Sealed>,
    },
}

impl Resource {
    pub(super) fn show(&self) -> Value {
        let mut shown = match &self.source {
            Source::File { file_id } => json!({"type": "file", "file_id": file_id}),
            Source::Repository { url, checkout, .. } => {
                json!({"type": "github_repository", "url": url, "checkout": checkout})
            }
        };
        shown["id"] = json!(self.id);
        shown["mount_path"] = json!(self.mount_path);
        shown["created_at"] = json!(self.created_at);
        shown["updated_at"] = json!(self.updated_at);
        shown
    }

    pub(super) fn path_in_uploads(&self) -> &str {
        self.mount_path.strip_prefix(UPLOADS).unwrap_or(&self.mount_path).trim_start_matches('/')
    }

    fn is_file(&self) -> bool {
        matches!(self.source, Source::File { .. })
    }
}

/// Adds a resource, unless there is no room for it or its place is taken.
pub(super) fn add(resources: &mut Vec<Resource>, new: Resource) -> Result<(), Error> {
    let path = Path::new(&new.mount_path);
    let (limit, noun) =
        if new.is_file() { (MAX_FILES, "files") } else { (MAX_REPOSITORIES, "repositories") };
    let clashes = |other: &&Resource| {
        let other = Path::new(&other.mount_path);
        path == other || (new.is_file() && (path.starts_with(other) || other.starts_with(path)))
    };
    if resources.iter().filter(|other| other.is_file() == new.is_file()).count() >= limit {
        return invalid(format!("resources: a session may have {limit} {noun}"));
    } else if let Some(other) = resources.iter().find(clashes) {
        return invalid(format!("mount_path: another resource is at {}", other.mount_path));
    }
    resources.push(new);
    Ok(())
}

fn read_mount_path(fields: &mut Fields) -> Result<Option<String>, Error> {
    let path = fields.optional::<String>("mount_path")?.filter(|path| !path.is_empty());
    let is_plain = |path: &str| {
        path.len() <= 1024
            && !path.contains(char::is_control)
            && path.split('/').all(|name| name != ".." && name.len() <= 255)
    };
    if path.as_deref().is_none_or(is_plain) {
        Ok(path)
    } else {
        fields.fault("mount_path", "expected a path of up to 1,024 bytes without `..`")
    }
}

impl Server {
    /// Reads a resource. For a file it also gives the original and the name of its copy-to-be.
    pub(super) async fn read_resource(
        &self,
        actor: &Actor,
        mut fields: Fields,
    ) -> Result<(Resource, Option<(String, String)>), Error> {
        let (id, now, mut copy) = (new_id("sesrsc"), Time::now(), None);
        let (source, mount_path) = match fields.kind()?.as_str() {
            "file" => {
                let original: String = fields.required("file_id")?;
                self.store.file_get(actor, &original).await?.content()?;
                let path = resolve_path(
                    "/",
                    &read_mount_path(&mut fields)?.unwrap_or_else(|| original.clone()),
                );
                let path = if Path::new(&path).starts_with(UPLOADS) {
                    path
                } else {
                    resolve_path(UPLOADS, &path[1..])
                };
                if path == UPLOADS {
                    return fields.fault("mount_path", "it needs a file's name");
                }
                (Source::File { file_id: copy.insert((original, new_id("file"))).1.clone() }, path)
            }
            "github_repository" => {
                let url = self.git_hosts.read_url(&mut fields)?;
                let path = read_mount_path(&mut fields)?;
                let path = resolve_path(
                    WORKING_FOLDER,
                    path.as_deref().or(url.rsplit('/').next()).unwrap_or_default(),
                );
                let inside = Path::new(&path[1..]);
                if RESERVED.iter().any(|reserved| {
                    inside.starts_with(reserved) || Path::new(reserved).starts_with(inside)
                }) {
                    return fields.fault(
                        "mount_path",
                        format_args!(
                            "the sandbox needs {path}; choose a folder in {WORKING_FOLDER}"
                        ),
                    );
                }
                (
                    Source::Repository {
                        url,
                        checkout: Checkout::read(&mut fields)?,
                        token: self.read_token(&mut fields, &id)?,
                    },
                    path,
                )
            }
            "memory_store" => return fields.lacks("type", "memory stores"),
            kind => return fields.unknown_kind(kind, "`file` or `github_repository`"),
        };
        fields.finish()?;
        Ok((Resource { id, mount_path, source, created_at: now, updated_at: now }, copy))
    }

    fn read_token(&self, fields: &mut Fields, resource_id: &str) -> Result<Option<Sealed>, Error> {
        // Read by hand, since a parser's complaint would quote it.
        match fields.take("authorization_token").unwrap_or_default() {
            Value::String(token) if !token.trim().is_empty() => {
                Ok(Some(self.secrets.seal(&Secret::from(token), resource_id)?))
            }
            Value::String(_) | Value::Null => Ok(None),
            _ => fields.fault("authorization_token", "expected text"),
        }
    }

    pub(crate) async fn list_resources(
        self: &Arc<Self>,
        actor: &Actor,
        session_id: &str,
    ) -> Result<Vec<Value>, Error> {
        self.live(actor, session_id)
            .await?
            .read_latest(|state| state.setup.resources.iter().map(Resource::show).collect())
            .await
    }

    pub(crate) async fn find_resource(
        self: &Arc<Self>,
        actor: &Actor,
        session_id: &str,
        id: &str,
    ) -> Result<Value, Error> {
        let live = self.live(actor, session_id).await?;
        live.read_latest(|state| Ok(state.setup.resources[place_of(&state.setup, id)?].show()))
            .await?
    }

    pub(crate) async fn add_resource(
        self: &Arc<Self>,
        actor: &Actor,
        session_id: &str,
        fields: Fields,
    ) -> Result<Value, Error> {
        let live = self.live(actor, session_id).await?;
        let (resource, Some(copy)) = self.read_resource(actor, fields).await? else {
            return repositories_are_fixed();
        };
        let shown = resource.show();
        let adding = live.change_as(actor, move |batch| {
            batch.state.require_open()?;
            let mut setup = Setup::clone(&batch.state.setup);
            add(&mut setup.resources, resource)?;
            batch.replace_setup(setup);
            batch.change.copied_files.push(copy);
            batch.change.activity = Some("platform_agent_session_resource_added");
            Ok(())
        });
        adding.await?;
        live.follow_uploads().await?;
        Ok(shown)
    }

    pub(crate) async fn rotate_token(
        self: &Arc<Self>,
        actor: &Actor,
        session_id: &str,
        id: String,
        mut fields: Fields,
    ) -> Result<Value, Error> {
        let live = self.live(actor, session_id).await?;
        let Some(sealed) = self.read_token(&mut fields, &id)? else {
            return fields.fault("authorization_token", "this field is required");
        };
        fields.finish()?;
        let rotating = live.change_as(actor, move |batch| {
            batch.state.require_open()?;
            let mut setup = Setup::clone(&batch.state.setup);
            let place = place_of(&batch.state.setup, &id)?;
            let resource = &mut setup.resources[place];
            let Source::Repository { token, .. } = &mut resource.source else {
                return invalid("only a repository has a token");
            };
            (*token, resource.updated_at) = (Some(sealed), Time::now());
            let shown = resource.show();
            batch.replace_setup(setup);
            batch.change.activity = Some("platform_agent_session_resource_updated");
            Ok(shown)
        });
        rotating.await
    }

    pub(crate) async fn delete_resource(
        self: &Arc<Self>,
        actor: &Actor,
        session_id: &str,
        id: String,
    ) -> Result<(), Error> {
        let live = self.live(actor, session_id).await?;

        let deleting = live.change_as(actor, move |batch| {
            batch.state.require_open()?;
            let mut setup = Setup::clone(&batch.state.setup);
            let resource = setup.resources.remove(place_of(&setup, &id)?);
            let Source::File { file_id } = &resource.source else {
                return repositories_are_fixed();
            };
            batch.replace_setup(setup);
            batch.change.deleted_files.push(file_id.clone());
            batch.change.activity = Some("platform_agent_session_resource_deleted");
            Ok(())
        });
        deleting.await?;
        live.follow_uploads().await
    }
}

fn place_of(setup: &Setup, id: &str) -> Result<usize, Error> {
    let place = setup.resources.iter().position(|resource| resource.id == id);
    place.ok_or_else(|| bottega_store::Error::not_found("resource", id).into())
}

fn repositories_are_fixed<T>() -> Result<T, Error> {
    invalid("a session's repositories are fixed when it is created")
}
