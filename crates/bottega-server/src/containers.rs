//! The containers of the Messages API: a row, a home, and for a while a sandbox.

mod turns;

use std::sync::Arc;
use std::time::Duration;

use bottega_agent::tools::code_execution;
use bottega_store::{
    Actor, Container, ContainerContents, SkillVersion, Time, VersionChoice, new_id,
};

pub(crate) use turns::Containers;

use crate::cluster::Term;
use crate::home::{Home, lasting_path, remove_sandbox_folder};
use crate::skills::SkillReference;
use crate::{Error, Server, free_name};
use turns::{Open, Turn};

/// What a request asks of its container.
#[derive(Default)]
pub(crate) struct Wanted {
    pub id: Option<String>,
    /// Without any, a reused container keeps the skills that it had.
    pub skills: Option<Vec<SkillReference>>,
    /// The identifiers of the files to put in it.
    pub uploads: Vec<String>,
}

/// A container as it is to be, before anything has changed.
pub(crate) struct Plan {
    pub record: Container,
    pub skills: Vec<SkillVersion>,
    new_uploads: Vec<bottega_store::File>,
    is_changed: bool,
}

/// A container that one request has to itself.
pub(crate) struct Lease {
    pub plan: Plan,
    pub container: Arc<code_execution::Container>,
    home: Arc<Home>,
    turn: Turn,
}

impl Lease {
    pub(crate) fn term(&self) -> &Term {
        &self.turn.term
    }
}

impl Server {
    pub(crate) async fn plan_container(
        &self,
        actor: &Actor,
        wanted: &Wanted,
        home: Option<&Home>,
    ) -> Result<Plan, Error> {
        let stored = match &wanted.id {
            Some(id) => Some(self.store.container_get(actor, id).await?),
            None => None,
        };
        let mut record = stored.clone().unwrap_or_else(|| Container {
            id: new_id("container"),
            contents: ContainerContents::default(),
            expires_at: Time::now().plus(Duration::from_secs(self.limits.container_seconds)),
        });
        let mut skills = match &wanted.skills {
            Some(references) => self.resolve_skills(actor, references).await?,
            None => self.surviving_skills(actor, &record.contents).await?,
        };
        // The order decides which of two skills keeps a shared name, so it must not be the client's.
        skills.sort_by(|left, right| left.id.cmp(&right.id));
        skills.dedup_by(|left, right| left.id == right.id);
        record.contents.skills =
            skills.iter().map(|version| (version.skill_id.clone(), version.id.clone())).collect();

        let (mut new_uploads, workspace) =
            (Vec::new(), home.map(|home| home.path().join("workspace")));
        let uploads = &mut record.contents.uploads;
        for id in &wanted.uploads {
            if !uploads.contains_key(id) {
                let file = self.store.file_get(actor, id).await?;
                file.content()?;
                let is_taken = |name: &str| {
                    uploads.values().any(|taken| taken == name)
                        || workspace
                            .as_ref()
                            .is_some_and(|folder| folder.join(name).symlink_metadata().is_ok())
                };
                uploads.insert(id.clone(), free_name(&file.filename, is_taken));
                new_uploads.push(file);
            }
        }
        Ok(Plan { is_changed: stored.as_ref() != Some(&record), record, skills, new_uploads })
    }

    /// Waits for the container to be free, then brings it into the state that is wanted.
    pub(crate) async fn lease_container(
        self: &Arc<Self>,
        actor: &Actor,
        wanted: &Wanted,
    ) -> Result<Lease, Error> {
        let (new, id);
        if let Some(wanted) = &wanted.id {
            // Checked first, so that nobody queues on another workspace's container.
            (new, id) = (None, self.store.container_get(actor, wanted).await?.id);
        } else {
            let plan = self.plan_container(actor, wanted, None).await?;
            // The row comes first, since a home without one would never be swept.
            self.store.container_save(actor, &plan.record).await?;
            (id, new) = (plan.record.id.clone(), Some(Plan { is_changed: false, ..plan }));
        }
        let mut turn = Turn::wait(self, &id).await?;
        let (home, running) = match turn.open() {
            Some(open) if open.home.is_current(&self.store).await? => {
                (open.home.clone(), Some(open.container.clone()))
            }
            _ => (Arc::new(self.open_home(&id).await?), None),
        };
        let plan = match new {
            Some(plan) => plan,
            None => self.plan_container(actor, wanted, Some(&home)).await?,
        };
        let skills = self.skill_folder(&plan.skills).await?;
        let container = match running.filter(|container| container.has_skills(&skills)) {
            Some(container) => container,
            None => Arc::new(code_execution::Container::open(
                self.machine.clone(),
                home.path(),
                skills,
            )?),
        };
        let skills = plan.skills.iter().map(|version| version.digest).collect();
        turn.keep(Open { container: container.clone(), home: home.clone(), skills });
        let lease = Lease { plan, container, home, turn };
        let Plan { record, new_uploads, is_changed, .. } = &lease.plan;
        for file in new_uploads {
            self.copy_into(file, lease.container.workspace(), &record.contents.uploads[&file.id])
                .await?;
        }
        if !new_uploads.is_empty() {
            self.save_container(actor, &lease).await?;
        }
        if *is_changed {
            self.store.container_save(&actor.fenced_by(&lease.term().node), record).await?;
        }
        Ok(lease)
    }

    pub(crate) async fn save_container(&self, actor: &Actor, lease: &Lease) -> Result<(), Error> {
        self.save_home(&lease.home, &lease.term().node, actor).await
    }

    pub(crate) async fn delete_expired_containers(&self) -> Result<(), Error> {
        for (actor, id) in self.store.container_list_expired(Time::now()).await? {
            let Ok(mut slot) = self.containers.slot(&id).try_lock_owned() else { continue };
            if let Some(open) = slot.take() {
                open.container.workbench().stop().await;
            }
            remove_sandbox_folder(lasting_path(&self.folder, &id)).await?;
            match self.store.container_delete(&actor, &id).await {
                // Another node came first.
                Err(bottega_store::Error::NotFound { .. }) => {}
                deleted => deleted?,
            }
        }
        Ok(())
    }

    /// A skill that was deleted or revoked since the last request is withdrawn.
    async fn surviving_skills(
        &self,
        actor: &Actor,
        contents: &ContainerContents,
    ) -> Result<Vec<SkillVersion>, Error> {
        let mut versions = Vec::new();
        for (skill_id, id) in &contents.skills {
            match self.store.version_get(actor, skill_id, &VersionChoice::Id(id.clone())).await {
                Err(bottega_store::Error::NotFound { .. }) => {}
                version => versions.push(version?),
            }
        }
        let barred = self.store.scan_list_barred().await?;
        versions.retain(|version| !barred.contains(&version.digest));
        Ok(versions)
    }
}
