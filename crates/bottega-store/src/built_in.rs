//! The skills that come with Bottega. They are rows like any other, in a workspace that all can
//! read.

use bottega_skill::Bundle;

use crate::database::{Source, query};
use crate::{Actor, Admitted, Error, Scan, Scope, Store, VersionChoice, Workspace};

/// The identifier of their workspace, which has no key and is never listed.
pub(crate) const SHELF: &str = "built-in";

/// A built-in skill's identifier is its name, and a name has no underscore.
pub(crate) fn is_built_in(skill_id: &str) -> bool {
    !skill_id.contains('_')
}

impl Store {
    /// Makes `bundle` the latest version of the built-in skill of its name, unless it is already.
    pub async fn skill_install_built_in(
        &self,
        bundle: &Bundle,
        scan: impl FnOnce() -> Scan,
    ) -> Result<(), Error> {
        let id = bundle.name();
        let operator = self.operator(Workspace::DEFAULT).await?;
        let actor = Actor::operator(SHELF.into(), operator.organization_id);
        match self.version_get(&actor, id, &VersionChoice::Latest).await {
            Ok(latest) if latest.digest == bundle.digest() => return Ok(()),
            Ok(_) | Err(Error::NotFound { .. }) => {}
            Err(error) => return Err(error),
        }
        let zip = self.blob_stage(bundle.to_zip()?.into()).await?;
        let scan = scan();
        let transaction = self.database.begin().await?;
        transaction.exclude_others().await?;
        if !transaction.exists(query!("SELECT id FROM workspaces WHERE id = ?", SHELF)).await? {
            transaction.insert_workspace(&actor.organization_id, SHELF.into(), SHELF).await?;
        }
        // Nodes that start together all get this far.
        let latest = "SELECT s.id FROM skills s JOIN skill_versions v ON v.id = s.latest_version_id
             WHERE s.id = ? AND v.digest = ?";
        if transaction.exists(query!(latest, id, bundle.digest())).await? {
            return Ok(());
        }
        let skill = match transaction.lock_skill(&actor, id).await {
            Err(Error::NotFound { .. }) => {
                transaction.insert_skill(&actor, id.into(), id, id, Scope::BuiltIn).await?
            }
            skill => skill?,
        };
        transaction
            .insert_version(&actor, &skill, Admitted { bundle, zip, scan }, u64::MAX)
            .await?;
        transaction.commit().await
    }
}
