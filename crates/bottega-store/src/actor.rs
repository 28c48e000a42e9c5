//! Who is acting, and what they may do.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::{Error, Node};

/// Each role may do all that the ones before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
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
    /// A person whose things the operator is working on.
    pub(crate) minds: Option<String>,
    /// The node whose lease must be live for the actor to change anything.
    pub(crate) fence: Option<Node>,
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
            minds: None,
            fence: None,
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

    /// The person, if it is one and not a workspace's key.
    pub fn user_id(&self) -> Option<&str> {
        Some(self.id()).filter(|id| id.starts_with("user_"))
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// The same actor, for work that must leave no trace once the lease of `node` has passed.
    pub fn fenced_by(&self, node: &Node) -> Self {
        Self { fence: Some(node.clone()), ..self.clone() }
    }

    pub(crate) fn minding(self, shelf: String) -> Self {
        Self { minds: Some(shelf), ..self }
    }

    /// Where the files, containers and sessions that the actor makes are kept.
    pub(crate) fn shelf(&self) -> &str {
        self.minds.as_deref().or(self.user_id()).unwrap_or(&self.workspace_id)
    }

    /// Those whose files, containers and sessions the actor sees.
    pub(crate) fn shelves(&self) -> [&str; 2] {
        [self.shelf(), &self.workspace_id]
    }

    pub(crate) fn skill_shelves(&self) -> [&str; 4] {
        [self.shelf(), &self.workspace_id, &self.organization_id, crate::built_in::SHELF]
    }

    /// Whether the actor sees what `owner` makes.
    pub fn sees_work_of(&self, owner: &Self) -> bool {
        self.shelves().contains(&owner.shelf())
    }

    /// The workspace as its keys see it: without anybody's personal things.
    pub fn impersonal(&self) -> Self {
        Self {
            role: self.role,
            ..Self::operator(self.workspace_id.clone(), self.organization_id.clone())
        }
    }

    pub fn require(&self, needed: Role) -> Result<(), Error> {
        if self.role >= needed { Ok(()) } else { Err(Error::Forbidden { needed, held: self.role }) }
    }
}
