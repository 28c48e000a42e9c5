//! The containers of the Messages API: a row, a folder, and for a while a sandbox.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bottega_agent::tools::code_execution;
use bottega_sandbox::SharedFolder;
use bottega_skill::Digest;
use bottega_store::{
    Actor, Container, ContainerContents, SkillVersion, Time, VersionChoice, new_id,
};
use tokio::sync::OwnedMutexGuard;

use crate::error::blocking;
use crate::skills::SkillReference;
use crate::{Error, Server, free_name};

/// Most containers are used once, so only this many of the most recent keep their processes.
const MAX_IDLE: usize = 128;

/// A container that is open, and the digests of its skills.
type Open = (Arc<code_execution::Container>, Vec<Digest>);
type Slot = Arc<tokio::sync::Mutex<Option<Open>>>;

/// The containers in use or recently used. A request holds its container's slot, so requests queue.
#[derive(Default)]
pub(crate) struct Containers(Mutex<HashMap<String, (Slot, Instant)>>);

impl Containers {
    fn slots(&self) -> MutexGuard<'_, HashMap<String, (Slot, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn slot(&self, id: &str) -> Slot {
        let mut slots = self.slots();
        let slot = slots.entry(id.to_owned()).or_insert_with(|| (Slot::default(), Instant::now()));
        slot.1 = Instant::now();
        let slot = slot.0.clone();
        let idle = || slots.iter().filter(|(_, (slot, _))| Arc::strong_count(slot) == 1);
        if idle().count() > MAX_IDLE
            && let Some(oldest) =
                idle().min_by_key(|(_, (_, used))| *used).map(|(id, _)| id.clone())
        {
            slots.remove(&oldest);
        }
        slot
    }

    /// Ends the idle sandboxes that have any of these skills mounted.
    pub(crate) fn release_holders(&self, digests: &[Digest]) {
        let holds = |slot: &Slot| {
            slot.try_lock().is_ok_and(|open| {
                open.as_ref()
                    .is_some_and(|(_, own)| own.iter().any(|digest| digests.contains(digest)))
            })
        };
        self.slots().retain(|_, (slot, _)| Arc::strong_count(slot) > 1 || !holds(slot));
    }

    /// Ends the sandboxes that have not been used for `idle`.
    pub(crate) fn release_idle(&self, idle: Duration) {
        self.slots().retain(|_, (slot, used)| {
            if Arc::strong_count(slot) > 1 {
                *used = Instant::now();
            }
            Arc::strong_count(slot) > 1 || used.elapsed() < idle
        });
    }
}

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
    _slot: OwnedMutexGuard<Option<Open>>,
}

impl Server {
    pub(crate) async fn plan_container(
        &self,
        actor: &Actor,
        wanted: &Wanted,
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
            (Vec::new(), self.container_folder(&record.id).join("workspace"));
        let uploads = &mut record.contents.uploads;
        for id in &wanted.uploads {
            if !uploads.contains_key(id) {
                let file = self.store.file_get(actor, id).await?;
                file.content()?;
                let is_taken = |name: &str| {
                    uploads.values().any(|taken| taken == name)
                        || workspace.join(name).symlink_metadata().is_ok()
                };
                uploads.insert(id.clone(), free_name(&file.filename, is_taken));
                new_uploads.push(file);
            }
        }
        Ok(Plan { is_changed: stored.as_ref() != Some(&record), record, skills, new_uploads })
    }

    /// Waits for the container to be free, then brings it into the state that is wanted.
    pub(crate) async fn lease_container(
        &self,
        actor: &Actor,
        wanted: &Wanted,
    ) -> Result<Lease, Error> {
        let mut held = None;
        if let Some(id) = &wanted.id {
            // Checked first, so that nobody queues on another workspace's container.
            self.store.container_get(actor, id).await?;
            held = Some(self.containers.slot(id).lock_owned().await);
        }
        let plan = self.plan_container(actor, wanted).await?;
        let mut slot = match held {
            Some(slot) => slot,
            None => self.containers.slot(&plan.record.id).lock_owned().await,
        };
        let skills = self.skill_folder(&plan.skills).await?;
        if wanted.id.is_none() {
            // The row comes first, since a folder without one would never be swept.
            self.store.container_save(actor, &plan.record).await?;
        }
        let container = if let Some((container, _)) =
            slot.take().filter(|(container, _)| container.has_skills(&skills))
        {
            container
        } else {
            let folder = self.container_folder(&plan.record.id);
            Arc::new(code_execution::Container::open(self.machine.clone(), &folder, skills)?)
        };
        *slot =
            Some((container.clone(), plan.skills.iter().map(|version| version.digest).collect()));
        for file in &plan.new_uploads {
            self.copy_into(file, container.workspace(), &plan.record.contents.uploads[&file.id])
                .await?;
        }
        if wanted.id.is_some() && plan.is_changed {
            self.store.container_save(actor, &plan.record).await?;
        }
        Ok(Lease { plan, container, _slot: slot })
    }

    pub(crate) async fn delete_expired_containers(&self) -> Result<(), Error> {
        for (actor, id) in self.store.container_list_expired(Time::now()).await? {
            let Ok(mut slot) = self.containers.slot(&id).try_lock_owned() else { continue };
            if let Some((container, _)) = slot.take() {
                container.workbench().stop().await;
            }
            remove_sandbox_folder(self.container_folder(&id)).await?;
            self.store.container_delete(&actor, &id).await?;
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

    fn container_folder(&self, id: &str) -> PathBuf {
        self.folder.join("containers").join(id)
    }
}

/// Deletes a folder, whatever links and modes a sandbox has left within it.
pub(crate) async fn remove_sandbox_folder(folder: PathBuf) -> Result<(), Error> {
    blocking(move || -> io::Result<()> { SharedFolder::create(folder)?.remove() }).await
}
