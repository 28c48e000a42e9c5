//! Starting sandboxes.

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use tokio::process::Child;
use tokio::sync::OnceCell;
use tokio::task::JoinSet;

#[cfg(target_os = "linux")]
use crate::bubblewrap::launch;
use crate::connection::{Connection, Lifeline, Socket};
use crate::egress::Proxy;
use crate::folder::Identity;
use crate::node::Node;
use crate::protocol::{Mounted, Setup};
use crate::{Command, Ending, Error, Sandbox, Spec, Variables};

const START_TIME: Duration = Duration::from_mins(1);

/// This machine, as a place to start sandboxes.
#[derive(Debug, Clone)]
pub struct Host {
    pub(crate) supervisor: Arc<PathBuf>,
    pub(crate) bubblewrap: Option<Arc<PathBuf>>,
    pub(crate) variables: Arc<Variables>,
    pub(crate) use_cgroups: bool,
    pub(crate) node_program: Option<Arc<PathBuf>>,
    pub(crate) node: Arc<OnceCell<Node>>,
    /// Set once bubblewrap has refused an option that only its later versions have.
    pub(crate) old_bubblewrap: Arc<AtomicBool>,
}

/// What a backend hands over: a supervisor that has taken its [`Setup`] and is ready.
pub(crate) struct Launched {
    pub socket: Box<dyn Socket>,
    /// Where programs in the sandbox expect their proxy.
    pub proxy_listener: Option<TcpListener>,
    pub lifeline: Lifeline,
    pub process: Child,
}

impl Host {
    /// `supervisor` is a program that calls [`supervise_if_asked`](crate::supervise_if_asked).
    pub fn new(supervisor: PathBuf) -> Self {
        Self {
            supervisor: Arc::new(supervisor),
            bubblewrap: None,
            variables: Arc::new(Variables::from_environment()),
            use_cgroups: true,
            node_program: None,
            node: Arc::default(),
            old_bubblewrap: Arc::default(),
        }
    }

    /// Uses this bubblewrap instead of looking for one.
    pub fn with_bubblewrap(self, program: PathBuf) -> Self {
        Self { bubblewrap: Some(Arc::new(program)), old_bubblewrap: Arc::default(), ..self }
    }

    /// Uses this `node`, and the `npm` beside it, instead of looking for them.
    pub fn with_node(self, program: PathBuf) -> Self {
        Self { node_program: Some(Arc::new(program)), node: Arc::default(), ..self }
    }

    /// Uses these proxy, certificate and mirror settings instead of the environment's.
    pub fn with_variables(self, variables: Variables) -> Self {
        Self { variables: Arc::new(variables), ..self }
    }

    /// Leaves cgroups alone even where they are writable, and relies on the watchdog.
    pub fn without_cgroups(self) -> Self {
        Self { use_cgroups: false, ..self }
    }

    pub async fn start(&self, mut spec: Spec) -> Result<Sandbox, Error> {
        if spec.network.is_some() {
            spec.env.splice(0..0, Proxy::variables());
            self.variables.share_certificates(&mut spec);
        }
        spec.normalize()?;
        let sources = spec.prepare_mounts()?;
        let mounts = spec.mounts.iter().zip(&sources).map(|(mount, source)| Mounted {
            guest: mount.guest.clone(),
            identity: Identity::from(source),
            writable: mount.writable,
        });
        let setup = Setup {
            working_folder: spec.working_folder.clone(),
            env: spec.environment(),
            limits: spec.limits,
            mounts: mounts.collect(),
            network: spec.network.is_some(),
        };
        let launched = tokio::time::timeout(START_TIME, launch(self, &spec, &setup))
            .await
            .map_err(|_| Error::Start("its supervisor did not answer".to_owned()))??;

        let mut tasks = JoinSet::new();
        if let Some((egress, listener)) = spec.network.zip(launched.proxy_listener) {
            listener.set_nonblocking(true)?;
            tasks.spawn(Proxy::new(egress, &self.variables)?.serve(listener.try_into()?));
        }
        let connection = Connection::new(launched.socket, launched.lifeline, tasks);
        Ok(Sandbox::new(connection, launched.process, spec.limits))
    }

    /// Starts a sandbox and runs a command in it, to learn whether that works here.
    pub async fn check(&self) -> Result<(), Error> {
        let sandbox = self.start(Spec::default()).await?;
        let output = sandbox.run(Command::new("env true")).await;
        sandbox.stop().await;
        match output? {
            output if output.ending == Ending::Exited(0) => Ok(()),
            output => Err(Error::Start(format!("{} {}", output.ending, output.stderr))),
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn launch(_: &Host, _: &Spec, _: &Setup) -> impl Future<Output = Result<Launched, Error>> {
    let system = std::env::consts::OS;
    std::future::ready(Err(crate::Obstacle::NotLinux.error(format_args!("this is {system}"))))
}
