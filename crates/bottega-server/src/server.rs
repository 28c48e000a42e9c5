//! The server's state, its start and its stop.

use std::fs::{self, File, TryLockError};
use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use bottega_agent::model::Models;
use bottega_agent::{Machine, SkillCache};
use bottega_store::Store;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::capacity::Capacity;
use crate::catalog::Catalogs;
use crate::cluster::Cluster;
use crate::containers::Containers;
use crate::home::{SCRATCH, remove_sandbox_folder};
use crate::metrics::Metrics;
use crate::rate_limits::RateLimits;
use crate::secrets::Secrets;
use crate::sessions::Sessions;
use crate::{Config, Error, GitHosts, Limits, Network, Retention, api, gate};

/// A client that takes none of its response for this long is hung up on, which frees what it holds.
const READER_PATIENCE: Duration = Duration::from_mins(2);
const PROBE_PATIENCE: Duration = Duration::from_secs(3);

pub struct Server {
    pub(crate) store: Store,
    pub(crate) machine: Arc<Machine>,
    pub(crate) models: Models,
    pub(crate) limits: Limits,
    pub(crate) folder: PathBuf,
    pub(crate) skill_cache: SkillCache,
    pub(crate) containers: Containers,
    pub(crate) sessions: Sessions,
    pub(crate) catalogs: Catalogs,
    pub(crate) rate_limits: RateLimits,
    pub(crate) retention: Retention,
    pub(crate) cluster: Cluster,
    pub(crate) capacity: Capacity,
    pub(crate) metrics: Metrics,
    pub(crate) review_model: Option<String>,
    pub(crate) network: Network,
    pub(crate) git_hosts: GitHosts,
    pub(crate) secrets: Secrets,
    /// Cancelled when the server is told to stop. It then begins no further step of any turn.
    pub(crate) draining: CancellationToken,
    /// Cancelled once its sessions are handed over, which ends the streams that never would end.
    pub(crate) stopping: CancellationToken,
}

impl Server {
    pub async fn open(config: Config) -> Result<Arc<Self>, Error> {
        let Config {
            location,
            machine,
            models,
            limits,
            retention,
            review_model,
            network,
            git_hosts,
            secret_key,
            built_in,
        } = config;
        let folder = location.folder.clone();
        let lock = lock_data_folder(&folder)?;
        let store = Store::open(&location).await?.with_quota(limits.storage_bytes);
        for bundle in &built_in {
            store.skill_install_built_in(bundle, || gate::scan_by_rules(bundle)).await?;
        }
        // Unpacked skills are not synced to disk, so what an earlier process left is not trusted.
        let skill_cache = SkillCache::new(emptied(folder.join("unpacked"))?);
        if store.has_bucket() {
            emptied(folder.join(SCRATCH))?;
        }
        let secrets = Secrets::open(secret_key, &folder)?;
        let server = Arc::new(Self {
            cluster: Cluster::join(&store, &secrets, lock).await?,
            capacity: Capacity::new(&limits),
            metrics: Metrics::default(),
            store,
            machine,
            models,
            limits,
            folder,
            skill_cache,
            containers: Containers::default(),
            sessions: Sessions::default(),
            catalogs: Catalogs::default(),
            rate_limits: RateLimits::default(),
            retention,
            review_model,
            network,
            git_hosts,
            secrets,
            stopping: CancellationToken::new(),
            draining: CancellationToken::new(),
        });
        server.rescan().await?;
        Ok(server)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Serves the API until `stop` is cancelled.
    pub async fn serve(
        self: Arc<Self>,
        listener: TcpListener,
        stop: CancellationToken,
    ) -> Result<(), Error> {
        let listener = listener.tap_io(|connection| {
            // Streams are many small writes, which must not wait for each other.
            let _ = connection.set_nodelay(true);
            #[cfg(target_os = "linux")]
            let _ =
                socket2::SockRef::from(&*connection).set_tcp_user_timeout(Some(READER_PATIENCE));
        });
        let service = api::router(self.clone()).into_make_service_with_connect_info::<SocketAddr>();
        let serving = axum::serve(listener, service)
            .with_graceful_shutdown(self.stopping.clone().cancelled_owned());
        let handing_over = async {
            stop.cancelled().await;
            self.draining.cancel();
            self.hand_over_sessions().await;
            self.stopping.cancel();
        };
        let out_of_time = async {
            stop.cancelled().await;
            tokio::time::sleep(Duration::from_secs(self.limits.drain_seconds)).await;
        };
        // A task of its own, so that no chore can make a renewal late.
        let server = self.clone();
        let lease = AbortOnDropHandle::new(tokio::spawn(async move { server.keep_lease().await }));
        let chores = async { tokio::join!(handing_over, self.succeed_others(), self.keep_house()) };
        let served = tokio::select! {
            served = serving => served,
            () = out_of_time => Ok(()),
            _ = chores => Ok(()),
        };
        drop(lease);
        self.leave_cluster().await;
        Ok(served?)
    }

    /// Fails unless this node should be sent requests.
    pub(crate) async fn check_ready(&self) -> Result<(), Error> {
        if self.draining.is_cancelled() {
            return Err(Error::NotReady("this server is stopping"));
        }
        let probe = async {
            self.live_term().await?;
            Ok(self.store.blob_probe().await?)
        };
        let silence = Error::NotReady("the database or the blob store does not answer");
        tokio::time::timeout(PROBE_PATIENCE, probe).await.unwrap_or(Err(silence))
    }
}

/// Keeps any server from using the data folder, until the file is closed.
pub fn lock_data_folder(folder: &Path) -> Result<File, Error> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let path = folder.join("serve.lock");
    let lock = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Error::DataInUse(folder.to_owned()),
        TryLockError::Error(error) => error.into(),
    })?;
    Ok(lock)
}

/// Makes the folder, and deletes in the background whatever is in it now.
fn emptied(folder: PathBuf) -> io::Result<PathBuf> {
    fs::create_dir_all(&folder)?;
    let stale: Vec<_> = fs::read_dir(&folder)?.collect::<Result<_, _>>()?;
    tokio::spawn(async move {
        for entry in stale {
            let _ = remove_sandbox_folder(entry.path()).await;
        }
    });
    Ok(folder)
}
