//! Taking skills in, and making them ready for a sandbox.

use std::sync::Arc;

use bottega_agent::{MountedSkill, SkillFolder};
use bottega_skill::{Bundle, Policy, UploadedFile};
use bottega_store::{
    Actor, Role, Rules, Skill, SkillSource, SkillVersion, StagedBlob, VersionChoice,
};
use serde::{Deserialize, Serialize};

use crate::error::{blocking, invalid};
use crate::{Error, Server};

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

impl Server {
    pub(crate) async fn create_skill(
        &self,
        actor: &Actor,
        label: Option<&str>,
        files: Vec<UploadedFile>,
        rules: Rules,
    ) -> Result<Skill, Error> {
        let (bundle, zip) = self.admit(actor, files).await?;
        Ok(self.store.skill_create(actor, label, &bundle, zip, rules).await?)
    }

    pub(crate) async fn create_version(
        &self,
        actor: &Actor,
        skill_id: &str,
        files: Vec<UploadedFile>,
    ) -> Result<SkillVersion, Error> {
        let (bundle, zip) = self.admit(actor, files).await?;
        Ok(self.store.version_create(actor, skill_id, &bundle, zip).await?)
    }

    /// The one door through which uploads come.
    async fn admit(
        &self,
        actor: &Actor,
        files: Vec<UploadedFile>,
    ) -> Result<(Bundle, StagedBlob), Error> {
        actor.require(Role::Author)?;
        let (bundle, zip) = blocking(|| {
            let bundle = Bundle::from_upload(files, Policy::Strict)?;
            let zip = bundle.to_zip()?;
            Ok::<_, Error>((bundle, zip))
        })
        .await?;
        Ok((bundle, self.store.blob_stage(zip.into()).await?))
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
        let load = |index: usize| async move {
            let SkillVersion { id, blob, digest, .. } = &versions[index];
            let zip = self.store.blob_bytes(blob).await?;
            match blocking(move || Bundle::from_zip(&zip, Policy::Lenient)).await {
                Ok(bundle) if bundle.digest() == *digest => Ok(Arc::new(bundle)),
                _ => Err(bottega_store::Error::Damaged(format!(
                    "version `{id}` does not match its digest"
                ))
                .into()),
            }
        };
        self.skill_cache.folder(&mounted(versions), load).await
    }
}
