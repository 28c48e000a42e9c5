//! Environments: the packages and the network of a session's sandbox.

use bottega_sandbox::{Egress, HostPattern, Hosts, Packages};
use bottega_store::{Actor, Environment, Role};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{conflict, invalid, stored};
use crate::fields::{Fields, Metadata};
use crate::{Error, Server};

const OTHER_PACKAGE_MANAGERS: [&str; 4] = ["apt", "cargo", "gem", "go"];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Definition {
    name: String,
    description: Option<String>,
    metadata: Metadata,
    pub config: Config,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Config {
    /// None if the environment says nothing, which is no network.
    networking: Option<Networking>,
    pub packages: Packages,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Networking {
    Unrestricted,
    Limited(Limited),
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Limited {
    allowed_hosts: Vec<HostPattern>,
    allow_package_managers: bool,
    allow_mcp_servers: bool,
}

impl Definition {
    pub(crate) fn of(environment: &Environment) -> Result<Self, Error> {
        stored(&environment.definition)
    }

    fn update(&mut self, mut fields: Fields) -> Result<(), Error> {
        fields.update_name(&mut self.name)?;
        fields.update_text("description", &mut self.description, 2048)?;
        fields.update_metadata(&mut self.metadata)?;
        if fields.optional::<String>("scope")?.is_some_and(|scope| scope != "organization") {
            return fields.lacks("scope", "environments of one account");
        }
        if fields.peek("config").is_some_and(Value::is_null) {
            self.config = Config::default();
        }
        if let Some(config) = fields.object("config")? {
            self.config.update(config)?;
        }
        fields.finish()
    }
}

impl Config {
    fn update(&mut self, mut fields: Fields) -> Result<(), Error> {
        match fields.optional::<String>("type")?.as_deref() {
            None | Some("cloud") => {}
            Some("self_hosted") => return fields.lacks("type", "self-hosted work queues"),
            Some(kind) => return fields.unknown_kind(kind, "`cloud`"),
        }
        if fields.peek("networking").is_some() {
            let before = self.networking.take();
            self.networking = fields
                .object("networking")?
                .map(|fields| Networking::read(before, fields))
                .transpose()?;
        }
        if fields.peek("packages").is_some_and(Value::is_null) {
            self.packages = Packages::default();
        }
        if let Some(mut packages) = fields.object("packages")? {
            packages.take("type");
            for manager in OTHER_PACKAGE_MANAGERS {
                packages.refuse(manager, &format!("{manager} packages"))?;
            }
            packages.update("pip", &mut self.packages.pip)?;
            packages.update("npm", &mut self.packages.npm)?;
            packages.finish()?;
        }
        self.packages.validate().or_else(|error| fields.fault("packages", error))?;
        if let Some(Networking::Limited(limited)) = &self.networking
            && !limited.allow_package_managers
            && !self.packages.is_empty()
        {
            return fields.fault(
                "packages",
                "limited networking needs `allow_package_managers: true` to install them",
            );
        }
        fields.finish()
    }
}

impl Networking {
    fn read(before: Option<Self>, mut fields: Fields) -> Result<Self, Error> {
        let networking = match fields.kind()?.as_str() {
            "unrestricted" => Self::Unrestricted,
            "limited" => {
                let mut limited = if let Some(Self::Limited(limited)) = before {
                    limited
                } else {
                    Limited::default()
                };
                fields.update("allowed_hosts", &mut limited.allowed_hosts)?;
                fields.update("allow_package_managers", &mut limited.allow_package_managers)?;
                fields.update("allow_mcp_servers", &mut limited.allow_mcp_servers)?;
                Self::Limited(limited)
            }
            kind => return fields.unknown_kind(kind, "`limited` or `unrestricted`"),
        };
        fields.finish()?;
        Ok(networking)
    }
}

/// An environment as the API shows it.
pub(crate) fn show(environment: &Environment) -> Result<Value, Error> {
    let Definition { name, description, metadata, config } = Definition::of(environment)?;
    let mut packages =
        json!({"type": "packages", "pip": config.packages.pip, "npm": config.packages.npm});
    for manager in OTHER_PACKAGE_MANAGERS {
        packages[manager] = json!([]);
    }
    let networking = config.networking.unwrap_or(Networking::Limited(Limited::default()));
    Ok(json!({
        "id": environment.id,
        "type": "environment",
        "name": name,
        "description": description.unwrap_or_default(),
        "metadata": metadata,
        "config": {"type": "cloud", "networking": networking, "packages": packages},
        "created_at": environment.created_at,
        "updated_at": environment.updated_at,
        "archived_at": environment.archived_at,
    }))
}

impl Server {
    pub(crate) async fn create_environment(
        &self,
        actor: &Actor,
        fields: Fields,
    ) -> Result<Environment, Error> {
        actor.require(Role::Author)?;
        let mut definition = Definition::default();
        definition.update(fields)?;
        self.egress(&definition.config)?;
        Ok(self.store.environment_create(actor, &json!(definition)).await?)
    }

    pub(crate) async fn update_environment(
        &self,
        actor: &Actor,
        id: &str,
        fields: Fields,
    ) -> Result<Environment, Error> {
        let environment = self.store.environment_get(actor, id).await?;
        actor.require(Role::Author)?;
        if environment.archived_at.is_some() {
            return conflict(format!("environment `{id}` is archived"));
        }
        let before = Definition::of(&environment)?;
        let mut definition = before.clone();
        definition.update(fields)?;
        if definition == before {
            return Ok(environment);
        }
        self.egress(&definition.config)?;
        Ok(self.store.environment_update(actor, &environment, &json!(definition)).await?)
    }

    /// What a sandbox of this environment may reach. The operator's bounds are applied anew each
    /// time, so that tightening them holds for environments and sessions that exist.
    pub(crate) fn egress(&self, config: &Config) -> Result<Egress, Error> {
        let registries = || self.machine.host.registry_hosts();
        if !config.packages.is_empty() {
            self.network
                .grant(Hosts::Only(registries()))
                .or_else(|error| invalid(format!("packages: {error}")))?;
        }
        self.network.grant(match &config.networking {
            None => Hosts::default(),
            Some(Networking::Unrestricted) => Hosts::Any,
            Some(Networking::Limited(limited)) => {
                let registries =
                    limited.allow_package_managers.then(registries).unwrap_or_default();
                Hosts::Only(limited.allowed_hosts.iter().cloned().chain(registries).collect())
            }
        })
    }
}
