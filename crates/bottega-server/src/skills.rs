//! Taking skills in, and making them ready for a sandbox.

use std::sync::Arc;

use bottega_agent::{MountedSkill, SkillFolder, Touch};
use bottega_skill::{Bundle, Digest, Policy, UploadedFile};
use bottega_store::{
    Actor, Admitted, Page, Rules, Scan, Scope, Skill, SkillSource, SkillVersion, Use, VersionChoice,
};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use serde::{Deserialize, Serialize};

use crate::error::invalid;
use crate::gate::objection;
use crate::tasks::{blocking, blocking_if_large};
use crate::{Error, Server};

/// How many bundles are read at once. Each may hold 30 MB.
const BATCH: usize = 16;

/// A skill as a request or an agent names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SkillReference {
    #[serde(rename = "type")]
    pub source: SkillSource,
    pub skill_id: String,
    #[serde(default = "latest", deserialize_with = "version")]
    pub version: String,
}

fn latest() -> String {
    VersionChoice::Latest.to_string()
}

/// Null means the latest, and YAML reads an unquoted version of the dated API as a number.
fn version<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::Null => Ok(latest()),
        serde_json::Value::String(version) => Ok(version),
        serde_json::Value::Number(number) => Ok(number.to_string()),
        _ => Err(serde::de::Error::custom("expected a version or `latest`")),
    }
}

impl From<&SkillVersion> for SkillReference {
    fn from(version: &SkillVersion) -> Self {
        let skill_id = version.skill_id.clone();
        Self { source: SkillSource::of(&skill_id), skill_id, version: version.id.clone() }
    }
}

/// How `versions` are told to a model and mounted, in the same order.
pub(crate) fn mounted(versions: &[SkillVersion]) -> Vec<MountedSkill> {
    let describe = |version: &SkillVersion| MountedSkill {
        name: version.name.clone(),
        description: version.description.clone(),
        digest: version.digest,
        folder: version.name.clone(),
    };
    let mut skills: Vec<_> = versions.iter().map(describe).collect();
    MountedSkill::separate(&mut skills);
    skills
}

pub(crate) fn use_of(touch: Touch) -> Use {
    if touch == Touch::Read { Use::Read } else { Use::Run }
}

impl Server {
    pub(crate) async fn create_skill(
        &self,
        actor: &Actor,
        label: Option<&str>,
        files: Vec<UploadedFile>,
        scope: Scope,
        rules: Rules,
    ) -> Result<Skill, Error> {
        scope.require_right(actor)?;
        let bundle = read_upload(files).await?;
        Ok(self
            .store
            .skill_create(actor, label, self.admit(actor, &bundle).await?, scope, rules)
            .await?)
    }

    pub(crate) async fn create_version(
        &self,
        actor: &Actor,
        skill_id: &str,
        files: Vec<UploadedFile>,
    ) -> Result<SkillVersion, Error> {
        self.store.skill_get(actor, skill_id).await?.require_right(actor)?;
        let bundle = read_upload(files).await?;
        Ok(self.store.version_create(actor, skill_id, self.admit(actor, &bundle).await?).await?)
    }

    /// The one door through which uploads come.
    async fn admit<'a>(
        &self,
        actor: &Actor,
        bundle: &'a Arc<Bundle>,
    ) -> Result<Admitted<'a>, Error> {
        let scan = self.screen(actor, bundle).await?;
        if scan.is_barred() {
            return invalid(objection(&scan));
        }
        let zipped = bundle.clone();
        let zip = blocking_if_large(bundle.size(), move || zipped.to_zip()).await?;
        let zip = self.store.blob_stage(zip.into()).await?;
        Ok(Admitted { bundle, zip, scan })
    }

    /// Versions, each with its scan and the capabilities that the one before it had not.
    pub(crate) async fn history(
        &self,
        actor: &Actor,
        id: &str,
        page: &Page,
    ) -> Result<Vec<(SkillVersion, Option<Scan>, Vec<String>)>, Error> {
        let mut history: Vec<(_, Option<Scan>, _)> = Vec::new();
        for version in self.store.version_list(actor, id, page).await?.items.into_iter().rev() {
            let scan = self.store.scan_get(version.digest).await?;
            let earlier = history.last().and_then(|(_, earlier, _)| earlier.as_ref());
            let gained = scan.as_ref().zip(earlier).map(|(scan, earlier)| {
                scan.report.capabilities.gained_since(&earlier.report.capabilities)
            });
            history.push((version, scan, gained.unwrap_or_default()));
        }
        history.reverse();
        Ok(history)
    }

    /// Removes the unpacked copies of skills that were deleted. A session that has one keeps its
    /// own.
    pub(crate) async fn forget_skills(self: &Arc<Self>, digests: Vec<Digest>) -> Result<(), Error> {
        let server = self.clone();
        self.cluster.notices.tell(crate::cluster::Notice::SkillsDeleted(digests.clone()));
        blocking(move || {
            server.drop_unpacked(&digests);
            Ok::<_, Error>(())
        })
        .await
    }

    pub(crate) fn drop_unpacked(&self, digests: &[Digest]) {
        self.containers.release_holders(digests);
        self.skill_cache.forget(digests);
    }

    /// The version that each reference means now.
    pub(crate) async fn resolve_skills(
        &self,
        actor: &Actor,
        references: &[SkillReference],
    ) -> Result<Vec<SkillVersion>, Error> {
        let wanted: Vec<_> =
            references.iter().map(|skill| (&*skill.skill_id, (&*skill.version).into())).collect();
        let versions = match self.store.version_get_many(actor, &wanted).await {
            // The request is at fault, not its address.
            Err(error @ bottega_store::Error::NotFound { .. }) => {
                return invalid(format!("skills: {error}"));
            }
            versions => versions?,
        };
        self.require_usable(&versions).await?;
        match references.iter().find(|skill| skill.source != SkillSource::of(&skill.skill_id)) {
            Some(SkillReference { skill_id, .. }) => {
                let source = serde_json::json!(SkillSource::of(skill_id));
                invalid(format!("skills: the type of `{skill_id}` is {source}"))
            }
            None => Ok(versions),
        }
    }

    /// A folder with each of `versions` unpacked where [`mounted`] puts it.
    pub(crate) async fn skill_folder(
        &self,
        versions: &[SkillVersion],
    ) -> Result<SkillFolder, Error> {
        self.skill_cache.folder(&mounted(versions), |index| self.bundle_of(&versions[index])).await
    }

    pub(crate) async fn bundle_of(&self, version: &SkillVersion) -> Result<Arc<Bundle>, Error> {
        let zip = self.store.blob_bytes(&version.blob).await?;
        let version = version.clone();
        blocking(move || unzip(&zip, &version)).await.map(Arc::new)
    }

    /// What `read` makes of each of `versions`, in their order.
    ///
    /// They come in batches, since handing each to another thread costs more than reading it.
    pub(crate) fn read_bundles<'a, T: Send + 'static>(
        &'a self,
        versions: Vec<&'a SkillVersion>,
        read: fn(Bundle) -> Result<T, Error>,
    ) -> BoxStream<'a, Result<Vec<Result<T, Error>>, Error>> {
        let load = move |batch: Vec<SkillVersion>| async move {
            let blobs: Vec<_> = batch.iter().map(|version| &version.blob).collect();
            let zips = self.store.blob_bytes_many(&blobs).await?;
            blocking(move || {
                let zips = zips.into_iter().zip(&batch);
                Ok::<_, Error>(zips.map(|(zip, version)| read(unzip(&zip?, version)?)).collect())
            })
            .await
        };
        stream::iter(versions).map(Clone::clone).chunks(BATCH).map(load).buffered(2).boxed()
    }
}

fn unzip(zip: &[u8], SkillVersion { id, digest, .. }: &SkillVersion) -> Result<Bundle, Error> {
    let bundle = Bundle::from_zip(zip, Policy::Lenient).ok();
    bundle.filter(|bundle| bundle.digest() == *digest).ok_or_else(|| {
        bottega_store::Error::Damaged(format!("version `{id}` does not match its digest")).into()
    })
}

async fn read_upload(files: Vec<UploadedFile>) -> Result<Arc<Bundle>, Error> {
    // A zip's size says nothing of what it holds.
    let is_zipped = files.iter().any(|file| file.contents.starts_with(b"PK"));
    let size =
        if is_zipped { usize::MAX } else { files.iter().map(|file| file.contents.len()).sum() };
    blocking_if_large(size, || Bundle::from_upload(files, Policy::Strict)).await.map(Arc::new)
}
