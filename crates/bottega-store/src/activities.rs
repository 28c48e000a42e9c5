//! The audit log.

use serde::Serialize;
use serde_json::Value;

use crate::database::{Transaction, query};
use crate::ids::id_at;
use crate::{Actor, Error, Listed, Origin, Page, Period, Role, Store, Time};

#[derive(Clone, Debug, Serialize)]
pub struct Activity {
    pub id: String,
    pub workspace_id: String,
    /// The hosted feed's name for it, where that has one.
    #[serde(rename = "type")]
    pub kind: String,
    pub actor_id: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub details: Value,
    pub created_at: Time,
}

#[derive(Clone, Debug, Default)]
pub struct ActivityFilter {
    pub kinds: Vec<String>,
    pub excluded_kinds: Vec<String>,
    pub actor_ids: Vec<String>,
    pub created: Period,
}

impl Transaction {
    pub(crate) async fn audit(
        &self,
        actor: &Actor,
        kind: &str,
        details: Value,
    ) -> Result<(), Error> {
        self.check_fence(actor).await?;
        let now = Time::now();
        self.run(query!(
            "INSERT INTO activities (id, workspace_id, kind, actor_id, ip_address, user_agent,
             details, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            id_at("activity", now),
            actor.workspace_id,
            kind,
            actor.id,
            actor.origin.ip_address,
            actor.origin.user_agent,
            details,
            now,
        ))
        .await
    }
}

impl Store {
    /// The activities of every workspace in the actor's organization.
    pub async fn activity_list(
        &self,
        actor: &Actor,
        filter: &ActivityFilter,
        page: &Page,
    ) -> Result<Listed<Activity>, Error> {
        actor.require(Role::Admin)?;
        let select = query!(
            "SELECT id, workspace_id, kind, actor_id, ip_address, user_agent, details,
             created_at, skill_id, digest FROM activities
             WHERE workspace_id IN (SELECT id FROM workspaces WHERE organization_id = ?)",
            actor.organization_id,
        );
        let select = filter.created.apply(
            select.and_among("kind", &filter.kinds).and_among("actor_id", &filter.actor_ids),
            "created_at",
        );
        let select = filter
            .excluded_kinds
            .iter()
            .fold(select, |select, kind| select.and("kind <> ?", Some(kind)));
        page.fetch(&self.database, select, "id", |row| {
            let mut activity = Activity {
                id: row.take()?,
                workspace_id: row.take()?,
                kind: row.take()?,
                actor_id: row.take()?,
                origin: Origin { ip_address: row.take()?, user_agent: row.take()? },
                details: row.json()?,
                created_at: row.take()?,
            };
            if let Some(skill_id) = row.take::<Option<String>>()? {
                activity.details["skill_id"] = skill_id.into();
                activity.details["digest"] = row.take::<String>()?.into();
            }
            Ok(activity)
        })
        .await
    }

    /// Records something that changes nothing else, such as a download.
    pub(crate) async fn activity_record(
        &self,
        actor: &Actor,
        kind: &str,
        details: Value,
    ) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        transaction.audit(actor, kind, details).await?;
        transaction.commit().await
    }
}
