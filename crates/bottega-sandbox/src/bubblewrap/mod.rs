//! The bubblewrap backend.
//!
//! [`launch`] is the seam for another backend: it turns a [`Spec`] into a socket with a ready
//! supervisor at the other end. Nothing else on the host's side knows how that was done.

mod arguments;
mod cgroup;
mod diagnosis;
pub(crate) mod keeper;

use std::io::{self, IoSliceMut};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::Ordering;

use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::UnixStream;

use self::keeper::Plan;
use crate::error::Context;
use crate::host::Launched;
use crate::protocol::{self, Setup};
use crate::{Error, Host, Obstacle, Spec};

const MAX_COMPLAINT_BYTES: u64 = 8192;

pub(crate) async fn launch(host: &Host, spec: &Spec, setup: &Setup) -> Result<Launched, Error> {
    diagnosis::check_kernel()?;
    let bind = |mount: &crate::Mount| {
        Ok(arguments::Bind {
            host: std::path::absolute(mount.host())?.into(),
            guest: mount.guest.clone(),
            writable: mount.writable,
        })
    };
    let mut plan = Plan {
        bubblewrap: find_bubblewrap(host)?.into(),
        old_bubblewrap: host.old_bubblewrap.load(Ordering::Relaxed),
        use_cgroups: host.use_cgroups,
        binds: spec.mounts.iter().map(bind).collect::<io::Result<_>>()?,
        working_folder: spec.working_folder.clone(),
        limits: spec.limits,
    };
    loop {
        match attempt(host, &plan, setup).await? {
            Ok(launched) => return Ok(launched),
            // Trying costs less than asking every bubblewrap for its version.
            Err(complaint) if diagnosis::is_unknown_option(&complaint) && !plan.old_bubblewrap => {
                plan.old_bubblewrap = true;
                host.old_bubblewrap.store(true, Ordering::Relaxed);
            }
            Err(complaint) => return Err(diagnosis::explain(&complaint)),
        }
    }
}

/// The system's own bubblewrap comes first, since AppArmor grants its rights by path.
fn find_bubblewrap(host: &Host) -> Result<PathBuf, Error> {
    let candidates: Vec<_> = if let Some(program) = &host.bubblewrap {
        vec![PathBuf::clone(program)]
    } else {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
        ["/usr/bin".into()].into_iter().chain(folders).map(|folder| folder.join("bwrap")).collect()
    };
    let found = candidates.into_iter().find(|program| program.is_file());
    found.ok_or_else(|| Obstacle::BubblewrapMissing.error("the program `bwrap` was not found"))
}

/// Starts a keeper. The inner error is what it, bubblewrap or the supervisor complained of.
async fn attempt(host: &Host, plan: &Plan, setup: &Setup) -> io::Result<Result<Launched, String>> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    let mut socket = UnixStream::from_std(ours)?;
    // With no hook before `exec`, this does not fork the host, whose page tables may be large.
    let mut process = tokio::process::Command::new(std::path::absolute(&*host.supervisor)?)
        .arg(keeper::ROLE)
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(OwnedFd::from(theirs))
        .stderr(Stdio::piped())
        .spawn()
        .context(format_args!("start {}", host.supervisor.display()))?;
    let Some((mut lifeline, complaints)) = process.stdin.take().zip(process.stderr.take()) else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let ready = async {
        lifeline.write_all(&protocol::encode(0, plan, &[])?).await?;
        socket.write_all(&protocol::encode(0, setup, &[])?).await?;
        socket.async_io(Interest::READABLE, || receive_ready(&socket)).await
    };
    match ready.await {
        Ok(proxy_listener) => Ok(Ok(Launched {
            socket: Box::new(socket),
            proxy_listener: proxy_listener.map(Into::into),
            lifeline: Box::new(lifeline),
            process,
        })),
        Err(error) => {
            let mut complaint = Vec::new();
            complaints.take(MAX_COMPLAINT_BYTES).read_to_end(&mut complaint).await?;
            drop(lifeline);
            let status = process.wait().await?;
            Ok(Err(match String::from_utf8_lossy(&complaint).trim() {
                "" => format!("{} ended with {status}: {error}", host.supervisor.display()),
                complaint => complaint.to_owned(),
            }))
        }
    }
}

fn receive_ready(socket: &UnixStream) -> io::Result<Option<OwnedFd>> {
    let mut byte = [0];
    let mut buffers = [IoSliceMut::new(&mut byte)];
    let mut space = nix::cmsg_space!(RawFd);
    let flags = MsgFlags::MSG_CMSG_CLOEXEC;
    let message = recvmsg::<()>(socket.as_raw_fd(), &mut buffers, Some(&mut space), flags)?;
    if message.bytes == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut listener = None;
    for control in message.cmsgs()? {
        if let ControlMessageOwned::ScmRights(descriptors) = control {
            for descriptor in descriptors {
                // SAFETY: the kernel has just opened this descriptor for us, and nothing else owns
                // it.
                #[allow(unsafe_code)]
                let owned = unsafe { std::os::fd::FromRawFd::from_raw_fd(descriptor) };
                listener = Some(owned);
            }
        }
    }
    Ok(listener)
}
