//! Setting declarations beside the lock file and the server, to see what has to be done.

use std::collections::{HashMap, HashSet};

use bottega_agent::conversation::text_of;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde_json::Value;

use super::{Declaration, Entry, Kind, Lock, diff, hash, lock};
use crate::client::Client;
use crate::failure::Failure;
use crate::terminal;

const PARALLEL_READS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Create,
    Update,
    Remove,
    Keep,
}

/// What the user has allowed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Leave {
    /// To overwrite, or make again, what was changed on the server.
    pub force: bool,
    /// To remove from the server what no file declares any more.
    pub prune: bool,
}

#[derive(Serialize)]
pub(crate) struct Change<'a> {
    pub action: Action,
    pub kind: Kind,
    #[serde(rename = "path")]
    pub key: String,
    pub details: Vec<String>,
    /// Why it must not be done.
    pub blocked: Option<String>,
    #[serde(skip)]
    pub declaration: Option<&'a Declaration>,
    /// As the server has it now.
    #[serde(skip)]
    pub(super) remote: Option<Value>,
}

/// The changes, in the order in which to make them.
pub(crate) async fn plan<'a>(
    client: &Client,
    declarations: &'a [Declaration],
    lock: &Lock,
    leave: Leave,
) -> Result<Vec<Change<'a>>, Failure> {
    let orphans = orphans(declarations, lock, leave);
    let keys = declarations
        .iter()
        .map(|declaration| &declaration.key)
        .chain(orphans.iter().map(|(key, _)| *key));
    let reads = keys
        .filter_map(|key| lock.resources.get_key_value(key))
        .map(async |(key, entry)| Ok::<_, Failure>((key, read(client, entry).await?)));
    let mut remotes: HashMap<_, _> =
        stream::iter(reads).buffer_unordered(PARALLEL_READS).try_collect().await?;

    // What a reference to each will be, as far as that is known before anything is done.
    let mut targets: HashMap<&str, (&str, Option<&str>)> = HashMap::new();
    let mut changes = Vec::new();
    for declaration in declarations {
        let Declaration { key, kind, .. } = declaration;
        let remote = remotes.remove(key).flatten();
        let mut change = Change {
            action: Action::Create,
            kind: *kind,
            key: key.clone(),
            details: Vec::new(),
            blocked: None,
            declaration: Some(declaration),
            remote,
        };
        let (request, is_whole) = declaration.request(|key| targets.get(key).copied());
        if let Some(entry) = lock.resources.get(key) {
            change.compare(entry, declaration, request, is_whole, leave);
            if change.action != Action::Create {
                targets.insert(
                    key,
                    (&entry.id, entry.version.as_deref().filter(|_| change.action == Action::Keep)),
                );
            }
        }
        if let Some(skill) = declaration.skill.as_ref().filter(|_| change.action != Action::Keep) {
            change.details.push(format!(
                "{}, {}",
                skill.label,
                terminal::count(skill.bundle.files().len(), "file")
            ));
        }
        changes.push(change);
    }
    for (key, entry) in orphans {
        let remote = remotes.remove(key).flatten();
        let blocked = remote.as_ref().filter(|remote| !leave.force && has_drifted(entry, remote));
        let blocked = blocked.map(|_| {
            format!("{} was changed on the server; --force removes it all the same", entry.id)
        });
        changes.push(Change {
            action: Action::Remove,
            kind: entry.kind,
            key: key.clone(),
            details: vec![entry.id.clone()],
            blocked,
            declaration: None,
            remote,
        });
    }
    Ok(changes)
}

/// The entries to prune, those that refer to others first. A file that exists is never one of them.
fn orphans<'a>(
    declarations: &[Declaration],
    lock: &'a Lock,
    leave: Leave,
) -> Vec<(&'a String, &'a Entry)> {
    let loaded: HashSet<_> = declarations.iter().map(|declaration| &declaration.key).collect();
    let (unnamed, mut orphans): (Vec<_>, Vec<_>) = lock
        .resources
        .iter()
        .filter(|(key, _)| !loaded.contains(key))
        .partition(|(key, _)| lock.path_of(key).is_some());
    // A file that was not read this time may be what refers to a URL.
    orphans.retain(|(key, _)| unnamed.is_empty() || !lock::is_url(key));
    if !leave.prune {
        for (key, entry) in orphans.drain(..) {
            terminal::warn(format_args!(
                "{key} is gone, and its {} is still on the server; --prune removes it",
                entry.kind.name()
            ));
        }
    }
    orphans.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.kind));
    orphans
}

/// None if it is gone or archived. A skill gets its `name`, which only its versions show.
async fn read(client: &Client, entry: &Entry) -> Result<Option<Value>, Failure> {
    let mut remote =
        client.find(&entry.route()).await?.filter(|remote| remote["archived_at"].is_null());
    if let Some(skill) = remote.as_mut().filter(|_| entry.kind == Kind::Skill) {
        skill["name"] = client
            .find(&format!("{}/versions/latest", entry.route()))
            .await?
            .unwrap_or_default()["name"]
            .take();
    }
    Ok(remote)
}

fn has_drifted(entry: &Entry, remote: &Value) -> bool {
    match (&entry.version, entry.kind.version_of(remote)) {
        (Some(recorded), Some(found)) => *recorded != found,
        _ => {
            entry.remote_hash.as_ref().is_some_and(|recorded| *recorded != hash::of_remote(remote))
        }
    }
}

impl Change<'_> {
    fn compare(
        &mut self,
        entry: &Entry,
        declaration: &Declaration,
        mut request: Value,
        is_whole: bool,
        leave: Leave,
    ) {
        let id = &entry.id;
        let unless_forced = |reason: String| Some(reason).filter(|_| !leave.force);
        if entry.kind != self.kind {
            self.blocked = Some(format!(
                "this file made the {} {id}; move it away, apply with --prune, and put it back",
                entry.kind.name()
            ));
            return;
        }
        let Some(remote) = &self.remote else {
            self.details.push(format!("in place of {id}"));
            self.blocked = unless_forced(format!(
                "{id} was deleted or archived on the server; --force makes a new one"
            ));
            return;
        };
        let has_drifted = has_drifted(entry, remote);
        if is_whole && !has_drifted && declaration.hash(&request) == entry.hash {
            self.action = Action::Keep;
            return;
        }
        self.action = Action::Update;
        self.blocked = unless_forced(format!(
            "{id} was changed on the server since the last apply; --force overwrites that"
        ))
        .filter(|_| has_drifted);
        let Some(skill) = &declaration.skill else {
            diff::clear_removed(&mut request, remote);
            self.details = diff::describe(&request, remote);
            return;
        };
        for (field, wanted) in
            [("display_name", skill.label.as_str()), ("name", skill.bundle.name())]
        {
            if remote[field] != wanted {
                let was = text_of(&remote[field]);
                self.blocked = Some(format!(
                    "a skill's {field} cannot change from `{was}` to `{wanted}`; restore it, or \
                     rename the folder to make a new skill"
                ));
            }
        }
    }
}
