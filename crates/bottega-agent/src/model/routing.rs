//! Which service answers to which model name.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Model, ModelError, Service};

/// A service that is started when it is first needed.
pub trait OnDemand: Send + Sync {
    /// The name to list it under.
    fn name(&self) -> String;

    fn start(&self) -> BoxFuture<'_, Result<Model, ModelError>>;
}

/// Where a name goes when no route claims it.
#[derive(Clone)]
pub enum DefaultService {
    Remote(Arc<Service>),
    Local(Arc<dyn OnDemand>),
}

#[derive(Clone)]
pub struct Route {
    /// A whole name, or a prefix followed by `*`.
    pub name: String,
    pub service: Arc<Service>,
    /// The name that the service knows the model by, if it is another.
    pub model: Option<String>,
}

impl Route {
    fn claims(&self, name: &str) -> bool {
        self.name.strip_suffix('*').map_or(self.name == name, |prefix| name.starts_with(prefix))
    }
}

#[derive(Clone)]
pub struct Models {
    pub routes: Vec<Route>,
    pub default: DefaultService,
    /// Stands in for every name that no route claims.
    pub replacement: Option<String>,
}

impl Models {
    /// The model for a request that names `name`.
    pub async fn resolve(&self, name: &str) -> Result<Model, ModelError> {
        let replaced = self.replacement.as_deref().unwrap_or(name);
        for name in [name, replaced] {
            if let Some(route) = self.routes.iter().find(|route| route.claims(name)) {
                return Ok(Model::new(
                    route.service.clone(),
                    route.model.as_deref().unwrap_or(name),
                ));
            }
        }
        match &self.default {
            DefaultService::Remote(service) => Ok(Model::new(service.clone(), replaced)),
            DefaultService::Local(local) => local.start().await,
        }
    }

    /// The model for a caller that names none: the configured one, else the service's first.
    pub async fn resolve_unnamed(&self) -> Result<Model, ModelError> {
        match (&self.replacement, &self.default) {
            (None, DefaultService::Remote(service)) => match service.model_names().await?.first() {
                Some(name) => Ok(Model::new(service.clone(), name)),
                None => Err(ModelError::NotConfigured(
                    "the model service lists no models; name one with --model or BOTTEGA_MODEL"
                        .into(),
                )),
            },
            (name, _) => self.resolve(name.as_deref().unwrap_or_default()).await,
        }
    }

    pub fn remote_services(&self) -> impl Iterator<Item = &Arc<Service>> {
        let default =
            if let DefaultService::Remote(service) = &self.default { Some(service) } else { None };
        default.into_iter().chain(self.routes.iter().map(|route| &route.service))
    }

    /// The names that a client can ask for. A service that is down adds none.
    pub async fn names(&self) -> Vec<String> {
        let mut names = match (&self.replacement, &self.default) {
            (Some(name), _) => vec![name.clone()],
            (None, DefaultService::Local(local)) => vec![local.name()],
            (None, DefaultService::Remote(service)) => {
                service.model_names().await.unwrap_or_default()
            }
        };
        for route in &self.routes {
            if !route.name.ends_with('*') && !names.contains(&route.name) {
                names.push(route.name.clone());
            }
        }
        names
    }
}
