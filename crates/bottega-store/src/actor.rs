//! Who is acting, and what they may do.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::Error;

/// Each role may do all that the ones before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Uses the workspace's skills and agents.
    User,
    /// Changes them too.
    Author,
    /// Manages workspaces and keys, and reads the audit log.
    Admin,
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::User => "user",
            Self::Author => "author",
            Self::Admin => "admin",
        })
    }
}

impl FromStr for Role {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let known = [Self::User, Self::Author, Self::Admin]
            .into_iter()
            .find(|role| role.to_string() == text);
        known.ok_or_else(|| {
            Error::Invalid(format!("`{text}` is not a role; use user, author or admin"))
        })
    }
}

/// Where a request came from, for the audit log.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Origin {
    pub ip_address: Option<String>,
    pub user_agent: Option<String>,
}

/// Someone with a role in one workspace. Only the store makes one.
#[derive(Clone, Debug)]
pub struct Actor {
    pub(crate) id: String,
    pub(crate) workspace_id: String,
    pub(crate) organization_id: String,
    pub(crate) role: Role,
    pub(crate) origin: Origin,
}

impl Actor {
    /// The name under which the server's own work, and that of `bottega admin`, is recorded.
    pub(crate) const OPERATOR: &str = "operator";

    pub(crate) fn operator(workspace_id: String, organization_id: String) -> Self {
        Self {
            id: Self::OPERATOR.into(),
            workspace_id,
            organization_id,
            role: Role::Admin,
            origin: Origin::default(),
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn workspace_id(&self) -> &str {
        &self.workspace_id
    }

    pub fn organization_id(&self) -> &str {
        &self.organization_id
    }

    pub fn require(&self, needed: Role) -> Result<(), Error> {
        if self.role >= needed { Ok(()) } else { Err(Error::Forbidden { needed, held: self.role }) }
    }
}
