//! Sandboxes as an agent gets them: equipped, and started only when a tool needs one.

use std::path::PathBuf;
use std::sync::Arc;

use bottega_sandbox::{Host, Limits, Mount, PythonRuntime, Sandbox, Spec};
use tokio::sync::Mutex;

const TOOLS_FOLDER: &str = "/opt/bottega";
/// The document tool, which the built-in skills teach.
pub const DOCUMENT_TOOL: &str = "bottega-docs";

/// What this machine gives to every sandbox.
pub struct Machine {
    pub host: Host,
    pub python: PythonRuntime,
    pub limits: Limits,
    /// The user's cache folder, which all data folders share.
    pub cache: PathBuf,
    /// Where [`DOCUMENT_TOOL`] is, if it was installed.
    pub document_tool: Option<PathBuf>,
}

impl Machine {
    pub fn new(host: Host, cache: PathBuf, limits: Limits) -> Self {
        Self { host, python: PythonRuntime::new(&cache), limits, cache, document_tool: None }
    }
}

/// A place to work. Its folders outlive its sandbox, which is started again whenever it is gone.
pub struct Workbench {
    machine: Arc<Machine>,
    spec: Spec,
    running: Mutex<Option<Running>>,
    watch: std::sync::Mutex<crate::Watch>,
}

struct Running {
    sandbox: Arc<Sandbox>,
    has_python: bool,
}

impl Workbench {
    pub fn new(machine: Arc<Machine>, spec: Spec) -> Self {
        Self { machine, spec, running: Mutex::new(None), watch: std::sync::Mutex::default() }
    }

    /// What is known of the shell from the commands that it was given.
    pub fn watch(&self) -> std::sync::MutexGuard<'_, crate::Watch> {
        self.watch.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub async fn sandbox(&self) -> Result<Arc<Sandbox>, bottega_sandbox::Error> {
        let mut running = self.running.lock().await;
        if let Some(Running { sandbox, has_python }) = &*running
            && sandbox.is_alive()
            // The prompt promises the runtime from the moment that it is built.
            && (*has_python || !self.machine.python.is_ready())
        {
            return Ok(sandbox.clone());
        }
        *running = None;
        let mut spec = Spec { limits: self.machine.limits, ..self.spec.clone() };
        // Where the host has no Node.js, a sandbox does without.
        let _ = self.machine.host.share_node(&mut spec).await;
        if let Some(program) = &self.machine.document_tool {
            spec.mounts.push(Mount::read_only(program, format!("{TOOLS_FOLDER}/{DOCUMENT_TOOL}")));
            spec.path.push(TOOLS_FOLDER.to_owned());
        }
        let has_python = self.machine.python.apply(&mut spec);
        let sandbox = Arc::new(self.machine.host.start(spec).await?);
        *running = Some(Running { sandbox: sandbox.clone(), has_python });
        Ok(sandbox)
    }

    /// Ends the sandbox, if it runs, and everything in it.
    pub async fn stop(&self) {
        let running = self.running.lock().await.take();
        if let Some(sandbox) = running.and_then(|running| Arc::into_inner(running.sandbox)) {
            sandbox.stop().await;
        }
    }
}
