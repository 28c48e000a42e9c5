//! A session's folders, and the sandbox over them.

use std::collections::HashSet;
use std::io;

use std::sync::Arc;

use bottega_agent::tools::explain;
use bottega_agent::{MountedSkill, SkillFolder, Workbench};
use bottega_sandbox::{Egress, Hosts, Mount, SharedFolder, Spec};

use bottega_skill::Digest;
use bottega_store::SkillVersion;
use tokio::sync::{MappedMutexGuard, MutexGuard};

use super::live::Live;
use super::resources::Resource;
use super::setup::Setup;
use crate::error::invalid;
use crate::home::{self, Home, lasting_path};
use crate::skills::mounted;
use crate::{Error, Server};

pub(super) const WORKING_FOLDER: &str = "/workspace";
pub(super) const UPLOADS: &str = "/mnt/session/uploads";
pub(super) const OUTPUTS: &str = "/mnt/session/outputs";
const SKILLS: &str = "/workspace/skills";
/// For when a repository is where the skills would be.
const SKILLS_ELSEWHERE: &str = "/mnt/session/skills";

pub(super) struct Workplace {
    pub workbench: Workbench,
    pub egress: Egress,
    /// The attached skills of all agents.
    pub skills: Vec<(SkillVersion, MountedSkill)>,
    /// The digests that were barred when this was built. No attached one is mounted.
    pub barred: Arc<HashSet<Digest>>,
    attached: Vec<Digest>,
    pub skills_folder: &'static str,
    pub unpacked: Option<SkillFolder>,
    pub home: Arc<Home>,
}

impl Server {
    /// A session's outputs and its working folder, for a caller in the same process.
    pub fn session_folders(&self, id: &str) -> io::Result<[SharedFolder; 2]> {
        let part = |name| SharedFolder::create(lasting_path(&self.folder, id).join(name));
        Ok([part("outputs")?, part("workspace")?])
    }
}

impl Live {
    /// The session's home on this node, which must hold the session.
    pub(super) async fn lock_home(&self) -> Result<MappedMutexGuard<'_, Arc<Home>>, Error> {
        let slot = self.home.lock().await;
        let home = match slot.clone() {
            Some(home) => home,
            None => Arc::new(self.server.open_home(&self.id).await?),
        };
        Ok(MutexGuard::map(slot, |slot| slot.insert(home)))
    }

    /// The workplace, with everything in it that the session was given. Its sandbox starts later.
    pub(super) async fn open_workplace(self: &Arc<Self>) -> Result<Arc<Workplace>, Error> {
        self.clone_repositories().await?;
        let home = {
            let home = self.lock_home().await?;
            self.mirror_uploads(&home).await?;
            home.clone()
        };
        let mut slot = self.workplace.lock().await;

        let (setup, checkouts) = self
            .read(|state| (state.setup.clone(), state.checkouts.clone().unwrap_or_default()))
            .await?;
        let barred = self.server.store.scan_list_barred().await?;
        if let Some(workplace) = &*slot {
            let mounted =
                checkouts.shelves.iter().flat_map(|shelf| &shelf.skills).map(|(_, digest)| digest);
            if workplace
                .attached
                .iter()
                .chain(mounted)
                .all(|digest| barred.contains(digest) == workplace.barred.contains(digest))
            {
                return Ok(workplace.clone());
            }
        }
        let cloned: Vec<_> = setup
            .resources
            .iter()
            .filter(|resource| checkouts.cloned.contains(&resource.id))
            .collect();
        Ok(slot
            .insert(Arc::new(self.build_workplace(home, &setup, &cloned, barred.into()).await?))
            .clone())
    }

    async fn build_workplace(
        &self,
        home: Arc<Home>,
        setup: &Setup,
        repositories: &[&Resource],
        barred: Arc<HashSet<Digest>>,
    ) -> Result<Workplace, Error> {
        let (server, machine) = (&self.server, &self.server.machine);
        let egress = server.egress(&setup.environment)?;
        let mut spec = Spec {
            mounts: vec![
                Mount::shared_read_only(&home.part(home::UPLOADS)?, UPLOADS),
                Mount::writable(&home.part("outputs")?, OUTPUTS),
            ],
            working_folder: WORKING_FOLDER.into(),
            env: vec![("INPUT_DIR".into(), UPLOADS.into()), ("OUTPUT_DIR".into(), OUTPUTS.into())],
            network: (egress.hosts != Hosts::default()).then(|| egress.clone()),
            ..Spec::default()
        };
        for repository in repositories {
            spec.mounts.push(Mount::writable(&home.part(&repository.id)?, &repository.mount_path));
        }
        if repositories.iter().all(|repository| repository.mount_path != WORKING_FOLDER) {
            spec.mounts.push(Mount::writable(&home.part("workspace")?, WORKING_FOLDER));
        }

        let mut versions = server
            .store
            .session_skills(&server.store.session_get(&self.owner, &self.id).await?)
            .await?;
        let attached = versions.iter().map(|version| version.digest).collect();
        versions.retain(|version| !barred.contains(&version.digest));
        let skills_folder = skills_folder(repositories.iter().copied());
        let unpacked =
            if versions.is_empty() { None } else { Some(server.skill_folder(&versions).await?) };
        spec.mounts
            .extend(unpacked.iter().map(|folder| Mount::read_only(folder.path(), skills_folder)));

        if spec.network.is_some() {
            machine.host.share_mirrors(&mut spec);
        }
        match setup
            .environment
            .packages
            .install(&machine.host, &machine.python, &machine.cache)
            .await
        {
            Ok(packages) => packages.apply(&mut spec),
            Err(error) => {
                return invalid(format!(
                    "the environment's packages cannot be installed: {}",
                    explain(&error)
                ));
            }
        }
        let skills = mounted(&versions)
            .into_iter()
            .zip(versions)
            .map(|(mounted, version)| (version, mounted))
            .collect();
        Ok(Workplace {
            workbench: Workbench::new(machine.clone(), spec),
            egress,
            skills,
            skills_folder,
            unpacked,
            home,
            barred,
            attached,
        })
    }
}

/// Where attached skills are mounted, which is out of the way of every repository.
pub(super) fn skills_folder<'a>(
    mut repositories: impl Iterator<Item = &'a Resource>,
) -> &'static str {
    let is_in_the_way =
        |path: &str| path == WORKING_FOLDER || std::path::Path::new(path).starts_with(SKILLS);
    if repositories.any(|repository| is_in_the_way(&repository.mount_path)) {
        SKILLS_ELSEWHERE
    } else {
        SKILLS
    }
}
