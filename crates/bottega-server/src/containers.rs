//! The containers of the Messages API: a row, a home, and for a while a sandbox.

mod plan;
mod turns;

use std::sync::Arc;

use bottega_agent::SkillFolder;
use bottega_agent::tools::code_execution;
use bottega_store::{Actor, SkillUse, Time, Use};
use tokio::sync::{OnceCell, SetOnce};

pub(crate) use plan::{Plan, Wanted};
pub(crate) use turns::Containers;

use crate::cluster::Term;
use crate::home::{Home, lasting_path, remove_sandbox_folder};
use crate::tasks::{blocking, to_the_end};
use crate::{Error, Server};
use turns::{Open, Turn};

/// A container that one request has to itself.
///
/// The plan is all that the model needs, so it is asked while [`Server::furnish_container`] works.
pub(crate) struct Lease {
    pub plan: Plan,
    home: Arc<Home>,
    turn: Turn,
    furnished: SetOnce<()>,
    /// Held from the start, so that deleting a skill does not fail the request.
    skills: OnceCell<SkillFolder>,
    /// Its folders are made when something first needs them, which in many requests nothing does.
    container: OnceCell<Arc<code_execution::Container>>,
}

impl Lease {
    pub(crate) fn term(&self) -> &Term {
        &self.turn.term
    }

    /// Waits until the plan is carried out, and the audit log has what the model was offered.
    pub(crate) async fn furnished(&self) {
        self.furnished.wait().await;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (container, home) = (self.container.take(), self.home.clone());
        self.turn.keep(Some(Open { container, home, skills: self.plan.digests() }));
    }
}

impl Server {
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
        let kept = match turn.open() {
            Some(open) if open.home.is_current(&self.store).await? => Some(open),
            _ => None,
        };
        let home = match kept {
            Some(open) => open.home.clone(),
            None => Arc::new(self.open_home(&id).await?),
        };
        let plan = match new {
            Some(plan) => plan,
            None => self.plan_container(actor, wanted, Some(&home)).await?,
        };
        let kept = kept.filter(|open| open.skills == plan.digests());
        let container = OnceCell::new_with(kept.and_then(|open| open.container.clone()));
        turn.keep(None);
        Ok(Lease {
            plan,
            home,
            turn,
            furnished: SetOnce::new(),
            skills: OnceCell::new(),
            container,
        })
    }

    /// Carries out a lease's plan.
    pub(crate) async fn furnish_container(
        self: &Arc<Self>,
        actor: &Actor,
        lease: &Lease,
    ) -> Result<(), Error> {
        let Plan { record, new_uploads, stored, .. } = &lease.plan;
        // The row comes first, since a home without one would be swept.
        self.record_offers(actor, &lease.plan).await?;
        if !lease.container.initialized() {
            // Unpacked now, while a failure can still have a status of its own.
            self.unpack_skills(lease).await?;
        }
        for file in new_uploads {
            let workspace = self.open_container(lease).await?.workspace();
            self.copy_into(file, workspace, &record.contents.uploads[&file.id]).await?;
        }
        if !new_uploads.is_empty() {
            self.save_container(actor, lease).await?;
        }
        if stored.as_ref().is_some_and(|stored| stored != record) {
            self.store.container_update(actor, record).await?;
        }
        let _ = lease.furnished.set(());
        Ok(())
    }

    /// A new container is stored in the same transaction.
    async fn record_offers(self: &Arc<Self>, actor: &Actor, plan: &Plan) -> Result<(), Error> {
        let (server, actor, record) = (self.clone(), actor.clone(), plan.record.clone());
        let offer = |skill| SkillUse::of(Use::Offered, skill);
        let offers: Vec<_> = plan.skills.iter().map(offer).collect();
        let is_new = plan.stored.is_none();
        to_the_end(async move {
            if is_new {
                Ok(server.store.container_create(&actor, &record, &offers).await?)
            } else {
                Ok(server.store.container_record_uses(&actor, &record.id, &offers).await?)
            }
        })
        .await
    }

    async fn unpack_skills(&self, lease: &Lease) -> Result<SkillFolder, Error> {
        lease.skills.get_or_try_init(|| self.skill_folder(&lease.plan.skills)).await.cloned()
    }

    pub(crate) async fn open_container<'a>(
        &self,
        lease: &'a Lease,
    ) -> Result<&'a code_execution::Container, Error> {
        let opening = async {
            let (machine, home) = (self.machine.clone(), lease.home.clone());
            let skills = self.unpack_skills(lease).await?;
            blocking(move || {
                code_execution::Container::open(machine, home.path(), skills).map(Arc::new)
            })
            .await
        };
        Ok(lease.container.get_or_try_init(|| opening).await?)
    }

    pub(crate) async fn save_container(&self, actor: &Actor, lease: &Lease) -> Result<(), Error> {
        self.save_home(&lease.home, &lease.term().node, actor).await
    }

    pub(crate) async fn delete_expired_containers(&self) -> Result<(), Error> {
        for (actor, id) in self.store.container_list_expired(Time::now()).await? {
            let Ok(mut slot) = self.containers.slot(&id).try_lock_owned() else { continue };
            if let Some(container) = slot.take().and_then(|open| open.container) {
                container.workbench().stop().await;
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
}
