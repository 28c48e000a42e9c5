//! Node.js for sandboxes, also where a version manager keeps it out of their sight.

use std::path::{Path, PathBuf};

use crate::{Error, Host, Mount, Obstacle, Spec};

/// npm's launchers look for their package in the folder of the `node` program.
const GUEST: &str = "/opt/node";
const SYSTEM_PROGRAMS: [&str; 2] = ["/usr/local/bin/node", "/usr/bin/node"];

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub version: String,
    /// The program and npm's package, unless sandboxes see them already.
    hidden: Option<(PathBuf, PathBuf)>,
}

impl Node {
    /// Asks the program itself, since it may be a version manager's shim.
    async fn inspect(program: &Path) -> Option<Self> {
        let mut command = tokio::process::Command::new(program);
        command.args(["-p", "[process.version, process.arch].join() + '\\n' + process.execPath"]);
        let output = command.current_dir("/").kill_on_drop(true).output().await.ok()?;
        let (version, program) = str::from_utf8(&output.stdout).ok()?.trim().split_once('\n')?;
        let program = PathBuf::from(program);
        let npm = program.with_file_name("npm").canonicalize().ok()?;
        let hidden = if SYSTEM_PROGRAMS.iter().any(|system| program == Path::new(system)) {
            None
        } else {
            let package = npm.ancestors().nth(2).filter(|folder| folder.ends_with("npm"))?;
            Some((program, package.to_owned()))
        };
        Some(Self { version: version.to_owned(), hidden })
    }

    /// Mounts these two alone, since the folder that holds them may be somebody's home.
    pub(crate) fn apply(&self, spec: &mut Spec) {
        let Some((program, npm)) = &self.hidden else { return };
        if !spec.path.iter().any(|folder| folder == GUEST) {
            spec.mounts.push(Mount::read_only(program, format!("{GUEST}/node")));
            spec.mounts.push(Mount::read_only(npm, format!("{GUEST}/node_modules/npm")));
            spec.path.extend([GUEST.to_owned(), format!("{GUEST}/node_modules/npm/bin")]);
        }
    }
}

impl Host {
    /// Gives a sandbox `node` and `npm`: the system's, or else those on this process's `PATH`.
    pub async fn share_node(&self, spec: &mut Spec) -> Result<(), Error> {
        // Asking Node.js about itself takes longer than starting a sandbox.
        if self.node_program.is_none()
            && SYSTEM_PROGRAMS.iter().any(|path| Path::new(path).is_file())
        {
            return Ok(());
        }
        self.node().await.map(|node| node.apply(spec))
    }

    pub(crate) async fn node(&self) -> Result<&Node, Error> {
        let find = async || {
            let candidates = match &self.node_program {
                Some(program) => vec![program.as_path()],
                None => SYSTEM_PROGRAMS.into_iter().chain(["node"]).map(Path::new).collect(),
            };
            for program in candidates {
                if let Some(node) = Node::inspect(program).await {
                    return Ok(node);
                }
            }
            Err(Obstacle::NpmMissing.error("no `node` with `npm` beside it was found"))
        };
        self.node.get_or_try_init(find).await
    }
}
