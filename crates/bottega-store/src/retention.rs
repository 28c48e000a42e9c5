//! Letting go of what is older than the operator wants kept.

use crate::database::{Row, Source, query};
use crate::workspaces::read_operator;
use crate::{Actor, Error, Store, Time};

impl Store {
    /// The files made before `time`, each with an actor that may delete it.
    pub async fn file_list_older(&self, time: Time) -> Result<Vec<(Actor, String)>, Error> {
        self.list_older("files", "created_at", time).await
    }

    /// The sessions in which nothing has happened since `time`, each with an actor that may delete
    /// it.
    pub async fn session_list_older(&self, time: Time) -> Result<Vec<(Actor, String)>, Error> {
        self.list_older("sessions", "updated_at", time).await
    }

    pub async fn activity_sweep(&self, time: Time) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        transaction.take_time().await?;
        // Identifiers begin with their time, and are indexed.
        transaction
            .run(query!("DELETE FROM activities WHERE id < ?", crate::ids::id_at("activity", time)))
            .await?;
        transaction.commit().await?;
        self.database.scrub().await
    }

    async fn list_older(
        &self,
        table: &str,
        column: &str,
        time: Time,
    ) -> Result<Vec<(Actor, String)>, Error> {
        let select = format!(
            "SELECT t.workspace_id, w.organization_id, t.shelf, t.id FROM {table} t
             JOIN workspaces w ON w.id = t.workspace_id WHERE t.{column} < ?"
        );
        let read = |row: &mut Row| Ok((read_operator(row)?.minding(row.take()?), row.take()?));
        self.database.all(query!(select, time), read).await
    }
}
