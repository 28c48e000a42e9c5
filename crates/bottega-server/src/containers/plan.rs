//! Working out what a request's container is to hold.

use std::time::Duration;

use bottega_skill::Digest;
use bottega_store::{
    Actor, Container, ContainerContents, SkillVersion, Time, VersionChoice, new_id,
};

use crate::home::Home;
use crate::skills::SkillReference;
use crate::{Error, Server, free_name};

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
    pub(super) new_uploads: Vec<bottega_store::File>,
    /// None for a new container.
    pub(super) stored: Option<Container>,
}

impl Plan {
    pub(super) fn digests(&self) -> Vec<Digest> {
        self.skills.iter().map(|version| version.digest).collect()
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
