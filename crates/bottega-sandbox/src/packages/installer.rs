//! Running pip or npm in a sandbox that reaches only its registries.

use std::collections::BTreeSet;
use std::path::Path;

use super::registry::Registry;
use super::{NODE_FOLDER, PYTHON_FOLDER};
use crate::node::Node;
use crate::python::last_lines;
use crate::spec::{owned, quoted};
use crate::{Command, Ending, Error, Host, Mount, PythonRuntime, SharedFolder, Spec, Variables};

const INSTALL_SECONDS: u64 = 1200;

pub(super) struct Installer {
    what: &'static str,
    /// All that decides what gets installed.
    pub inputs: [String; 3],
    spec: Spec,
    script: String,
}

impl Installer {
    pub(super) fn pip(wanted: &[String], variables: &Variables, runtime: &PythonRuntime) -> Self {
        let registry = Registry::pip(variables);
        let builds =
            if registry.has_credentials() { "--only-binary=:all:" } else { "--prefer-binary" };
        let script = format!("set -- {builds} -- {}\n{}", words(wanted), include_str!("pip.bash"));
        let mut installer =
            Self::new("the pip packages", PYTHON_FOLDER, &registry, PythonRuntime::key(), script);
        runtime.apply(&mut installer.spec);
        installer.spec.env.extend(registry.settings);
        if let Some(links) = variables.get("PIP_FIND_LINKS") {
            installer.share_wheel_folders(links);
        }
        installer
    }

    pub(super) fn npm(wanted: &[String], variables: &Variables, node: &Node) -> Self {
        let registry = Registry::npm(variables);
        // npm prepares a git dependency by running its scripts, whatever it was told.
        let builds = if registry.has_credentials() { "--ignore-scripts --git=false" } else { "" };
        let script = format!("set -- {builds} -- {}\n{}", words(wanted), include_str!("npm.bash"));
        let mut installer =
            Self::new("the npm packages", NODE_FOLDER, &registry, node.version.clone(), script);
        node.apply(&mut installer.spec);
        let lines: Vec<_> =
            registry.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        installer.spec.env.push(("NPMRC".to_owned(), lines.join("\n")));
        installer
    }

    fn new(
        what: &'static str,
        guest: &str,
        registry: &Registry,
        interpreter: String,
        script: String,
    ) -> Self {
        let mut spec = Spec {
            working_folder: guest.to_owned(),
            network: Some(registry.egress()),
            // A mirror may be on the host's loopback, which only the proxy reaches.
            env: owned([("no_proxy", ""), ("NO_PROXY", "")]).collect(),
            ..Spec::default()
        };
        spec.limits.command_seconds = INSTALL_SECONDS;
        Self { what, inputs: [interpreter, registry.identity(), script.clone()], spec, script }
    }

    /// Mounts those of pip's `find-links` that are on the host's disk.
    fn share_wheel_folders(&mut self, links: &str) {
        let share = |(index, link): (usize, &str)| {
            let path = Path::new(link.strip_prefix("file://").unwrap_or(link));
            if !path.is_absolute() || !path.is_dir() {
                return link.to_owned();
            }
            let guest = format!("/run/bottega/wheels/{index}");
            self.spec.mounts.push(Mount::read_only(path, &guest));
            guest
        };
        let shared: Vec<_> = links.split_whitespace().enumerate().map(share).collect();
        self.spec.env.push(("PIP_FIND_LINKS".to_owned(), shared.join(" ")));
    }

    pub(super) async fn run(self, host: &Host, folder: &SharedFolder) -> Result<(), Error> {
        let Self { what, mut spec, script, .. } = self;
        spec.mounts.push(Mount::writable(folder, &spec.working_folder));
        let sandbox = host.start(spec).await?;
        let output = sandbox.run(Command::new(script)).await;
        sandbox.stop().await;
        let output = output?;
        let lines = last_lines(&output.stderr);
        let detail = match output.ending {
            Ending::Exited(0) => return Ok(()),
            Ending::TimedOut => format!("it took more than {INSTALL_SECONDS} seconds\n{lines}"),
            Ending::Exited(_) if !lines.is_empty() => lines,
            ending => format!("{ending}\n{lines}"),
        };
        Err(Error::Install { what, detail })
    }
}

/// Sorted, so that the order of a request does not matter to the cache.
fn words(requirements: &[String]) -> String {
    let sorted: BTreeSet<_> = requirements.iter().map(|text| quoted(text)).collect();
    Vec::from_iter(sorted).join(" ")
}
