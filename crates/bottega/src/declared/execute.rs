//! Carrying out a plan. A run that fails or is interrupted records each step that it made.

use bottega_agent::conversation::text_of;
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use super::{Action, Change, Declaration, Entry, Kind, Lock, diff, hash};
use crate::client::Client;
use crate::failure::Failure;

/// A lock file is saved after each step, or with more entries than this after each such share.
/// Otherwise the time to write it would grow as their square.
const SHARES: usize = 100;

/// Calls `done` after each change, with the entry that it made or removed. Once `stop` is
/// cancelled, no further change is begun.
pub(crate) async fn execute(
    client: &Client,
    changes: &[Change<'_>],
    lock: &mut Lock,
    stop: &CancellationToken,
    done: impl Fn(&Change, &Entry),
) -> Result<(), Failure> {
    // First, since what is made on the server and cannot be recorded would be made again next time.
    lock.save()?;
    let (mut unsaved, mut outcome) = (0, Ok(()));
    for change in changes.iter().take_while(|_| !stop.is_cancelled()) {
        match carry_out(client, change, lock, &done).await {
            Ok(has_changed) => unsaved += usize::from(has_changed),
            Err(failure) => {
                outcome = Err(failure.about(&change.key));
                break;
            }
        }
        if unsaved * SHARES >= lock.resources.len().max(1) {
            lock.save()?;
            unsaved = 0;
        }
    }
    if unsaved > 0 {
        lock.save()?;
    }
    outcome
}

/// Whether `lock` has changed.
async fn carry_out(
    client: &Client,
    change: &Change<'_>,
    lock: &mut Lock,
    done: impl Fn(&Change, &Entry),
) -> Result<bool, Failure> {
    let key = &change.key;
    match (change.action, change.declaration) {
        (Action::Keep, Some(Declaration { pin: Some(pin), .. })) => {
            if let Some(entry) = lock.resources.get_mut(key) {
                entry.revision = Some(pin.revision.clone());
            }
        }
        (Action::Keep, _) => return Ok(false),
        (_, Some(declaration)) => {
            let entry = write(client, change, declaration, lock).await?;
            done(change, &entry);
            lock.resources.insert(key.clone(), entry);
        }
        (_, None) => {
            let Some(entry) = lock.resources.get(key) else { return Ok(false) };
            remove(client, change, entry).await?;
            done(change, entry);
            lock.resources.remove(key);
        }
    }
    Ok(true)
}

async fn write(
    client: &Client,
    change: &Change<'_>,
    declaration: &Declaration,
    lock: &Lock,
) -> Result<Entry, Failure> {
    let kind = declaration.kind;
    let (mut request, _) = declaration.request(|key| {
        lock.resources.get(key).map(|entry| (entry.id.as_str(), entry.version.as_deref()))
    });
    let (hash, route) = (declaration.hash(&request), kind.route());
    let own_route = |remote: &Value| format!("{route}/{}", text_of(&remote["id"]));
    let mut written = match (&declaration.skill, &change.remote) {
        (Some(skill), None) => {
            client.upload(&route, skill.form()?.text("display_name", skill.label.clone())).await?
        }
        (Some(skill), Some(remote)) => {
            let version =
                client.upload(&format!("{}/versions", own_route(remote)), skill.form()?).await?;
            let mut written = remote.clone();
            written["latest_version_id"] = version["id"].clone();
            written
        }
        (None, None) => client.post(&route, &request).await?,
        (None, Some(remote)) => {
            diff::clear_removed(&mut request, remote);
            if kind == Kind::Agent {
                request["version"] = remote["version"].clone();
            }
            client.post(&own_route(remote), &request).await?
        }
    };
    if let Some(skill) = &declaration.skill {
        written["name"] = skill.bundle.name().into();
    }
    let (revision, subpath) =
        declaration.pin.clone().map(|pin| (pin.revision, pin.subpath)).unzip();
    let id = text_of(&written["id"]).to_owned();
    let remote_hash = Some(hash::of_remote(&written));
    Ok(Entry {
        kind,
        id,
        version: kind.version_of(&written),
        hash,
        remote_hash,
        revision,
        subpath,
        others: Map::new(),
    })
}

async fn remove(client: &Client, change: &Change<'_>, entry: &Entry) -> Result<(), Failure> {
    match (&change.remote, entry.kind) {
        (None, _) => Ok(()),
        (Some(_), Kind::Skill) => client.delete(&entry.route()).await,
        (Some(_), _) => {
            client.post(&format!("{}/archive", entry.route()), &json!({})).await.map(drop)
        }
    }
}
