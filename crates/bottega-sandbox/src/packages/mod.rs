//! The pip and npm packages of an environment, installed once and mounted read-only.
//!
//! Installing can run a package's own code. So each installer gets a sandbox and a folder of its
//! own, and where it holds a registry's credentials it is told to run none of that code.

mod installer;
mod registry;
mod requirement;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::installer::Installer;
use crate::cache::{self, Draft};
use crate::node::Node;
use crate::{Error, Host, Mount, PythonRuntime, SharedFolder, Spec};

const PYTHON_FOLDER: &str = "/opt/packages/python";
const NODE_FOLDER: &str = "/opt/packages/node";

/// Packages to install, as in `pandas>=2` or `@scope/name@^1`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Packages {
    pub pip: Vec<String>,
    pub npm: Vec<String>,
}

/// Installed [`Packages`], with the interpreters that they were installed for.
#[derive(Debug, Clone, Default)]
pub struct PackageLayer {
    python: Option<(PathBuf, PythonRuntime)>,
    node: Option<(PathBuf, Node)>,
}

impl Packages {
    pub fn is_empty(&self) -> bool {
        self.pip.is_empty() && self.npm.is_empty()
    }

    /// Refuses, with [`Error::Invalid`], all but names in a registry and their versions.
    pub fn validate(&self) -> Result<(), Error> {
        requirement::PIP.check(&self.pip)?;
        requirement::NPM.check(&self.npm)
    }

    /// Installs the packages under `cache` unless they are there. Callers that ask for the same
    /// ones at the same time share one install. For pip it builds the runtime if that is missing.
    pub async fn install(
        &self,
        host: &Host,
        runtime: &PythonRuntime,
        cache: &Path,
    ) -> Result<PackageLayer, Error> {
        self.validate()?;
        let mut layer = PackageLayer::default();
        if !self.pip.is_empty() {
            runtime.build(|_| {}).await?;
            let installer = Installer::pip(&self.pip, &host.variables, runtime);
            layer.python = Some((install_once(installer, host, cache).await?, runtime.clone()));
        }
        if !self.npm.is_empty() {
            let node = host.node().await?;
            let installer = Installer::npm(&self.npm, &host.variables, node);
            layer.node = Some((install_once(installer, host, cache).await?, node.clone()));
        }
        Ok(layer)
    }
}

impl PackageLayer {
    /// Adds the packages to a sandbox, ahead of those of the Python runtime.
    pub fn apply(&self, spec: &mut Spec) {
        if let Some((folder, runtime)) = &self.python {
            runtime.apply(spec);
            spec.mounts.push(Mount::read_only(folder, PYTHON_FOLDER));
            spec.path.insert(0, format!("{PYTHON_FOLDER}/bin"));
        }
        if let Some((folder, node)) = &self.node {
            node.apply(spec);
            spec.mounts.push(Mount::read_only(folder, NODE_FOLDER));
            spec.path.push(format!("{NODE_FOLDER}/node_modules/.bin"));
            spec.env.insert(0, ("NODE_PATH".to_owned(), format!("{NODE_FOLDER}/node_modules")));
        }
    }
}

/// Gives the folder to mount. It was the installer's own mount point, which no package's code can
/// have replaced with a link.
async fn install_once(installer: Installer, host: &Host, cache: &Path) -> Result<PathBuf, Error> {
    // One level down, so that a private folder stands between other users and what was installed.
    const CONTENTS: &str = "contents";
    let folder = cache.join("packages").join(cache::key(&installer.inputs));
    if let Some(draft) = Draft::begin(&folder, || {}).await? {
        let install = async {
            installer.run(host, &SharedFolder::create(&draft.path)?.subfolder(CONTENTS)?).await
        };
        let outcome = install.await;
        draft.finish(outcome).await?;
    }
    Ok(folder.join(CONTENTS))
}
