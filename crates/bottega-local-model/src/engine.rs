//! Finding or installing llama.cpp.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;

use crate::download::download;
use crate::{Error, progress};

const PROGRAM: &str = "llama-server";
/// llama.cpp's own build for x86-64 Linux, for a machine that has no conda client.
const RELEASE_URL: &str = "https://github.com/ggml-org/llama.cpp/releases/download/b10203/llama-b10203-bin-ubuntu-x64.tar.gz";
const RELEASE_SHA256: &str = "cd1606ab9380ec5be48bb8eae4003e96d5c87f0a0bb4cad351c15248f121135b";

/// The user's own copy comes first, since it may be built for their graphics card.
pub(crate) fn find(cache: &Path) -> Option<PathBuf> {
    let folder = cache.join("llama.cpp");
    on_path(PROGRAM)
        .or_else(|| folder.join("installed").exists().then(|| folder.join("bin").join(PROGRAM)))
}

pub(crate) async fn install(cache: &Path) -> Result<PathBuf, Error> {
    if let Some(program) = find(cache) {
        return Ok(program);
    }
    let folder = cache.join("llama.cpp");
    if folder.exists() {
        tokio::fs::remove_dir_all(&folder).await?;
    }
    if let Some(conda) = ["micromamba", "mamba", "conda"].into_iter().find_map(on_path) {
        let _spinner = progress::spinner("Installing llama.cpp from conda-forge");
        let mut create = Command::new(conda);
        create.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel",
            "conda-forge",
            "--prefix",
        ]);
        run(create.arg(&folder).arg("llama.cpp=*=cpu*")).await?;
    } else if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        let archive = folder.join("llama.cpp.tar.gz");
        download(RELEASE_URL, &archive, Some(RELEASE_SHA256)).await?;
        tokio::fs::create_dir(folder.join("bin")).await?;
        run(Command::new("tar")
            .args(["--strip-components=1", "-xzf"])
            .arg(&archive)
            .arg("-C")
            .arg(folder.join("bin")))
        .await?;
    } else {
        return Err(Error::Other(format!(
            "{PROGRAM} is not on PATH; install llama.cpp or micromamba"
        )));
    }
    tokio::fs::write(folder.join("installed"), "").await?;
    Ok(folder.join("bin").join(PROGRAM))
}

fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|path| path.is_absolute() && path.is_file())
}

async fn run(command: &mut Command) -> Result<(), Error> {
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await?;
    if output.status.success() {
        return Ok(());
    }
    Err(Error::Other(format!(
        "llama.cpp could not be installed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    )))
}
