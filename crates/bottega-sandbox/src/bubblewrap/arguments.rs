//! Bubblewrap's command line: everything that a sandbox can see is listed here.

use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::Command;

use nix::sys::memfd::{MFdFlags, memfd_create};
use serde::{Deserialize, Serialize};

use super::keeper::Plan;
use crate::spec::{HOME, USER};
use crate::supervisor::{self, SCRATCH_FOLDERS, SCRIPT_LINK};

pub(super) const SUPERVISOR: &str = "/run/bottega/supervisor";
const GUEST_ID: &str = "1000";
/// Links into `/usr` on most systems, and folders of their own on the rest.
const BESIDE_USR: [&str; 6] = ["/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
/// What programs under `/usr` need of `/etc`. A name that ends in `*` is a prefix.
const FROM_ETC: [&str; 9] = [
    "ImageMagick-*",
    "alternatives",
    "fonts",
    "java*",
    "ld.so.cache",
    "libreoffice",
    "mime.types",
    "papersize",
    "texmf",
];
/// Public certificates, named one by one because private keys are their neighbours.
const TRUST_STORES: [&str; 6] = [
    "/etc/ssl/certs",
    "/etc/ssl/cert.pem",
    "/etc/pki/ca-trust/extracted",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ca-certificates/extracted",
];

#[derive(Serialize, Deserialize)]
pub(super) struct Bind {
    pub host: OsString,
    pub guest: String,
    pub writable: bool,
}

/// The command, and the descriptors that it reads from, which must stay open until it starts.
pub(super) fn command(plan: &Plan) -> io::Result<(Command, Vec<std::fs::File>)> {
    let mut command = Command::new(&plan.bubblewrap);
    command.args(["--unshare-user", "--unshare-ipc", "--unshare-pid", "--unshare-net"]);
    command.args(["--unshare-uts", "--unshare-cgroup", "--hostname", "sandbox"]);
    command.args(["--uid", GUEST_ID, "--gid", GUEST_ID, "--cap-drop", "ALL"]);
    // As process 1 the supervisor cannot be signalled from inside, and takes all else with it.
    command.args(["--as-pid-1", "--die-with-parent"]);
    if !plan.old_bubblewrap {
        // The seccomp filter forbids nested namespaces as well.
        command.arg("--disable-userns");
    }
    add_system(&mut command)?;
    let descriptors = add_generated_files(&mut command)?;

    for (folder, share) in SCRATCH_FOLDERS {
        if !plan.old_bubblewrap {
            command.args(["--size", &(plan.limits.memory_bytes() / share).to_string()]);
        }
        command.args(["--perms", "1777", "--tmpfs", folder]);
    }
    command.args(["--dir", HOME, "--symlink", "/tmp", "/var/tmp"]);
    command.args(["--symlink", SCRIPT_LINK.1, SCRIPT_LINK.0]);
    command.args(["--dir", &plan.working_folder]);
    for bind in &plan.binds {
        command.arg(if bind.writable { "--bind" } else { "--ro-bind" });
        command.arg(&bind.host).arg(&bind.guest);
    }
    // Both are memory file systems without a size.
    command.args(["--remount-ro", "/dev", "--remount-ro", "/"]);
    command.args(["--chdir", "/", "--", SUPERVISOR, supervisor::ROLE]);
    Ok((command, descriptors))
}

fn add_system(command: &mut Command) -> io::Result<()> {
    command.args(["--ro-bind", "/usr", "/usr"]);
    for path in BESIDE_USR {
        match std::fs::read_link(path) {
            Ok(target) => command.arg("--symlink").arg(target).arg(path),
            Err(_) => command.args(["--ro-bind-try", path, path]),
        };
    }
    for entry in std::fs::read_dir("/etc")? {
        let name = entry?.file_name();
        let name = name.to_string_lossy();
        let matches = |wanted: &&str| match wanted.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name == *wanted,
        };
        if FROM_ETC.iter().any(matches) {
            let path = Path::new("/etc").join(&*name);
            command.arg("--ro-bind-try").arg(&path).arg(&path);
        }
    }
    for path in TRUST_STORES {
        command.args(["--ro-bind-try", path, path]);
    }
    command.args(["--symlink", "../usr/lib/os-release", "/etc/os-release"]);
    command.args(["--symlink", "../proc/self/mounts", "/etc/mtab"]);
    command.args(["--proc", "/proc", "--dev", "/dev"]);
    Ok(())
}

/// Stand-ins for the files that would name the host's users and neighbours.
fn add_generated_files(command: &mut Command) -> io::Result<Vec<std::fs::File>> {
    let files = [
        ("/etc/passwd", format!("{USER}:x:{GUEST_ID}:{GUEST_ID}::{HOME}:/bin/bash\n")),
        ("/etc/group", format!("{USER}:x:{GUEST_ID}:\n")),
        ("/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n".to_owned()),
        ("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n".to_owned()),
    ];
    let add = |(path, contents): (&str, String)| {
        let mut file = std::fs::File::from(memfd_create("etc", MFdFlags::empty())?);
        file.write_all(contents.as_bytes())?;
        file.rewind()?;
        command.args(["--file", &file.as_raw_fd().to_string(), path]);
        Ok(file)
    };
    files.into_iter().map(add).collect()
}
