//! The containers of the Messages API: a row, a home, and for a while a sandbox.

use std::collections::HashMap;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bottega_agent::tools::code_execution;

use bottega_skill::Digest;
use bottega_store::{
    Actor, Container, ContainerContents, SkillVersion, Time, VersionChoice, new_id,
};
use tokio::sync::OwnedMutexGuard;

use crate::cluster::{BEAT, Term};
use crate::home::{Home, lasting_path, remove_sandbox_folder};
use crate::skills::SkillReference;
use crate::{Error, Server, free_name};

/// Most containers are used once, so only this many of the most recent keep their processes.
const MAX_IDLE: usize = 128;

/// How often a request asks whether another node has finished with its container.
const POLL: Duration = Duration::from_millis(25);

/// A container that this node has used. Another may have used it since.
struct Open {
    container: Arc<code_execution::Container>,
    home: Arc<Home>,
    skills: Vec<Digest>,
}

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
                    .is_some_and(|open| open.skills.iter().any(|digest| digests.contains(digest)))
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
    home: Arc<Home>,
    turn: Turn,
}

impl Lease {
    pub(crate) fn term(&self) -> &Term {
        &self.turn.term
    }
}

/// A request's turn at a container: on this node by its slot, and among nodes by a hold.
struct Turn {
    server: Arc<Server>,
    term: Arc<Term>,
    id: String,
    /// None once it has been given up.
    slot: Option<OwnedMutexGuard<Option<Open>>>,
}

impl Turn {
    async fn wait(server: &Arc<Server>, id: &str) -> Result<Self, Error> {
        let (slot, term) =
            (server.containers.slot(id).lock_owned().await, server.live_term().await?);
        let turn = Self { server: server.clone(), term, id: id.into(), slot: Some(slot) };
        while server.store.has_bucket() && !server.store.hold_take(&turn.term.node, id).await? {
            tokio::time::sleep(POLL).await;
        }
        Ok(turn)
    }

    fn open(&self) -> Option<&Open> {
        self.slot.as_deref()?.as_ref()
    }

    fn keep(&mut self, open: Open) {
        if let Some(slot) = &mut self.slot {
            **slot = Some(open);
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let (server, term, id) =
            (self.server.clone(), self.term.clone(), std::mem::take(&mut self.id));
        if let Some(slot) = self.slot.take().filter(|_| server.store.has_bucket()) {
            tokio::spawn(async move {
                while !term.ended.is_cancelled()
                    && server.store.hold_release(&term.node, &id).await.is_err()
                {
                    tokio::time::sleep(BEAT).await;
                }
                // Only now, or this would release the hold of the node's next request.
                drop(slot);
            });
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
            self.store.container_save(actor, record).await?;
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
