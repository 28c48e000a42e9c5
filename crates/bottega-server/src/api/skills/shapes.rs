//! Skills and versions in the dated shapes and the current ones.

use bottega_store::{Rules, SkillSource, Time};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub(super) struct Skill {
    id: String,
    r#type: &'static str,
    #[serde(flatten)]
    shape: SkillShape,
    #[schema(value_type = String, format = DateTime)]
    created_at: Time,
    #[schema(value_type = String, format = DateTime)]
    updated_at: Time,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum SkillShape {
    Current {
        display_name: String,
        latest_version_id: String,
        source: Source,
    },
    /// With `anthropic-beta: skills-2025-10-02`.
    Dated {
        display_title: String,
        latest_version: Option<String>,
        #[schema(value_type = String)]
        source: SkillSource,
    },
}

#[derive(Serialize, ToSchema)]
struct Source {
    /// `custom`, or `anthropic` for one of Bottega's built-in skills.
    #[schema(value_type = String)]
    r#type: SkillSource,
}

impl Skill {
    pub(super) fn new(skill: bottega_store::Skill, rules: Rules) -> Self {
        let source = SkillSource::of(&skill.id);
        let (latest_id, latest_time) = skill.latest.unzip();
        let shape = match rules {
            Rules::Current => SkillShape::Current {
                display_name: skill.label,
                latest_version_id: latest_id.unwrap_or_default(),
                source: Source { r#type: source },
            },
            Rules::Dated => SkillShape::Dated {
                display_title: skill.label,
                latest_version: latest_time.map(|time| time.microseconds().to_string()),
                source,
            },
        };
        Self {
            id: skill.id,
            r#type: "skill",
            shape,
            created_at: skill.created_at,
            updated_at: skill.updated_at,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct SkillVersion {
    id: String,
    r#type: &'static str,
    skill_id: String,
    name: String,
    description: String,
    #[schema(value_type = String, format = DateTime)]
    created_at: Time,
    #[serde(flatten)]
    dated: Option<DatedVersion>,
}

/// With `anthropic-beta: skills-2025-10-02`.
#[derive(Serialize, ToSchema)]
struct DatedVersion {
    version: String,
    directory: String,
}

impl SkillVersion {
    pub(super) fn new(version: bottega_store::SkillVersion, rules: Rules) -> Self {
        let dated = (rules == Rules::Dated)
            .then(|| DatedVersion { version: version.number(), directory: version.name.clone() });
        Self {
            id: if dated.is_some() {
                version.id.replacen("skver_", "skill_version_", 1)
            } else {
                version.id
            },
            r#type: "skill_version",
            skill_id: version.skill_id,
            name: version.name,
            description: version.description,
            created_at: version.created_at,
            dated,
        }
    }
}
