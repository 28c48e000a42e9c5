//! Cloning a session's repositories, once, and noting their skills.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::batch::Draft;
use super::kind;
use super::live::Live;
use super::resources::{Resource, Source};
use super::state::{PRIMARY, State};
use crate::Error;
use crate::home::{Home, remove_sandbox_folder};
use crate::repositories::{CloneFailure, Cloning, Shelf};
use crate::tasks::{blocking, to_the_end};

/// What came of cloning.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Checkouts {
    /// The resources that are there.
    pub cloned: Vec<String>,
    pub shelves: Vec<Shelf>,
    /// The `error` of a `session.error` for each failed clone and broken skill.
    pub faults: Vec<Value>,
}

impl Live {
    /// Clones the repositories unless that is done, or for another node to do.
    /// It goes on if the caller stops waiting.
    pub(super) async fn clone_repositories(self: &Arc<Self>) -> Result<(), Error> {
        let due = |state: &State| {
            let repositories = state
                .setup
                .resources
                .iter()
                .filter(|resource| matches!(resource.source, Source::Repository { .. }));
            repositories.filter(|_| state.checkouts.is_none()).cloned().collect::<Vec<_>>()
        };
        if self.read(due).await?.is_empty() || !self.hold().await? {
            return Ok(());
        }
        let live = self.clone();
        to_the_end(async move {
            let home = live.lock_home().await?;
            let repositories = live.read(due).await?;
            let mut checkouts = Checkouts::default();
            if repositories.is_empty() {
                return Ok(());
            }
            for repository in &repositories {
                live.check_out(&home, repository, &mut checkouts).await?;
            }
            live.checkpoint(&home).await?;
            live.change(move |batch| {
                Ok(batch.emit(PRIMARY, Draft::new(kind::CLONED).notes(json!(checkouts))))
            })
            .await
            .map(drop)
        })
        .await
    }

    async fn check_out(
        &self,
        home: &Home,
        resource: &Resource,
        checkouts: &mut Checkouts,
    ) -> Result<(), Error> {
        let Source::Repository { url, checkout, token } = &resource.source else { return Ok(()) };
        // A process that was stopped may have left half a clone.
        remove_sandbox_folder(home.part(&resource.id)?.path().to_owned()).await?;
        let server = &self.server;
        let folder = home.part(&resource.id)?;
        let cloned = match token.as_ref().map(|token| server.secrets.unseal(token, &resource.id)) {
            Some(None) => {
                Err(CloneFailure::other("its token was stored under another BOTTEGA_SECRET_KEY"))
            }
            token => {
                let max_bytes = server.machine.limits.disk_mib << 20;
                Cloning {
                    hosts: &server.git_hosts,
                    url,
                    token: token.flatten(),
                    checkout: checkout.as_ref(),
                    into: &folder,
                    max_bytes,
                }
                .run()
                .await
            }
        };
        if let Err(CloneFailure { kind, message }) = cloned {
            checkouts.faults.push(json!({
                "type": kind,
                "message": format!("cannot clone {url}: {message}"),
                "repository_url": url,
            }));
            return remove_sandbox_folder(folder.path().to_owned()).await;
        }
        let (shelves, faults) =
            server.take_skills(&self.owner, folder.path(), &resource.mount_path).await?;
        blocking(move || folder.adopt()).await?;
        checkouts.cloned.push(resource.id.clone());
        checkouts.shelves.extend(shelves);
        checkouts.faults.extend(
            faults.into_iter().map(|message| json!({"type": "unknown_error", "message": message})),
        );
        Ok(())
    }
}
