//! The containers of the Messages API: a row, a home, and for a while a sandbox.

mod turns;

use std::sync::Arc;
use std::time::Duration;

use bottega_agent::tools::code_execution;
use bottega_skill::Digest;
use bottega_store::{
    Actor, Container, ContainerContents, SkillUse, SkillVersion, Time, Use, VersionChoice, new_id,
};
use tokio::sync::SetOnce;

pub(crate) use turns::Containers;

use crate::blocking::blocking;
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
    /// None for a new container.
    stored: Option<Container>,
}

impl Plan {
    fn digests(&self) -> Vec<Digest> {
        self.skills.iter().map(|version| version.digest).collect()
    }
}

/// A container that one request has to itself.
///
/// The plan is all that the model needs, so it is asked while [`Server::furnish_container`] works.
pub(crate) struct Lease {
    pub plan: Plan,
    home: Arc<Home>,
    turn: Turn,
    recorded: SetOnce<()>,
    furnished: SetOnce<Arc<code_execution::Container>>,
}

impl Lease {
    pub(crate) fn term(&self) -> &Term {
        &self.turn.term
    }

    /// Waits until the audit log has the container and the skills that the model was offered.
    pub(crate) async fn recorded(&self) {
        self.recorded.wait().await;
    }

    /// Waits until the container is as planned.
    pub(crate) async fn container(&self) -> &code_execution::Container {
        self.furnished.wait().await
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(container) = self.furnished.get().cloned() {
            let (home, skills) = (self.home.clone(), self.plan.digests());
            self.turn.keep(Some(Open { container, home, skills }));
        }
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
        // The order decides which of two skills keeps a shared name, so it must not be the
        // client's.
        skills.sort_by(|left, right| left.id.cmp(&right.id));
        skills.dedup_by(|left, right| left.id == right.id);
        record.contents.skills =
            skills.iter().map(|version| (version.skill_id.clone(), version.id.clone())).collect();

        let mut new_uploads = Vec::new();
        let workspace = home.map(|home| home.path().join("workspace"));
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
        Ok(Plan { record, skills, new_uploads, stored })
    }

    /// Waits for the container to be free, and plans what is to become of it.
    pub(crate) async fn lease_container(
        self: &Arc<Self>,
        actor: &Actor,
        wanted: &Wanted,
    ) -> Result<Lease, Error> {
        let (id, new) = if let Some(id) = &wanted.id {
            // Checked first, so that nobody queues on another workspace's container.
            (self.store.container_get(actor, id).await?.id, None)
        } else {
            let plan = self.plan_container(actor, wanted, None).await?;
            (plan.record.id.clone(), Some(plan))
        };
        let mut turn = Turn::wait(self, &id).await?;
        let home = match turn.open() {
            Some(open) if open.home.is_current(&self.store).await? => open.home.clone(),
            _ => {
                turn.keep(None);
                Arc::new(self.open_home(&id).await?)
            }
        };
        let plan = match new {
            Some(plan) => plan,
            None => self.plan_container(actor, wanted, Some(&home)).await?,
        };
        if turn.open().is_some_and(|open| open.skills != plan.digests()) {
            turn.keep(None);
        }
        Ok(Lease { plan, home, turn, recorded: SetOnce::new(), furnished: SetOnce::new() })
    }

    /// Carries out a lease's plan.
    pub(crate) async fn furnish_container(
        &self,
        actor: &Actor,
        lease: &Lease,
    ) -> Result<(), Error> {
        let Plan { record, skills, new_uploads, stored } = &lease.plan;
        let offers: Vec<_> = skills.iter().map(|skill| SkillUse::of(Use::Offered, skill)).collect();
        match stored {
            // The row comes first, since a home without one would be swept.
            None => self.store.container_create(actor, record, &offers).await?,
            Some(_) => self.store.container_record_uses(actor, &record.id, &offers).await?,
        }
        let _ = lease.recorded.set(());

        let container = if let Some(open) = lease.turn.open() {
            open.container.clone()
        } else {
            let (machine, home) = (self.machine.clone(), lease.home.clone());
            let skills = self.skill_folder(skills).await?;
            let opening = move || code_execution::Container::open(machine, home.path(), skills);
            Arc::new(blocking(opening).await?)
        };
        for file in new_uploads {
            self.copy_into(file, container.workspace(), &record.contents.uploads[&file.id]).await?;
        }
        if !new_uploads.is_empty() {
            self.save_container(actor, lease).await?;
        }
        if stored.as_ref().is_some_and(|stored| stored != record) {
            self.store.container_update(actor, record).await?;
        }
        let _ = lease.furnished.set(container);
        Ok(())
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
