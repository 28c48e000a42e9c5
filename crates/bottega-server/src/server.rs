//! The server's state, its start and its housekeeping.

use std::fs::{self, File, TryLockError};
use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use bottega_agent::model::Models;
use bottega_agent::{Machine, SkillCache};
use bottega_store::Store;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::catalog::Catalogs;
use crate::containers::Containers;
use crate::rate_limits::RateLimits;
use crate::secrets::Secrets;
use crate::sessions::Sessions;
use crate::{Config, Error, GitHosts, Limits, Network, Retention, api, gate};

/// How long requests under way may take once the server is told to stop.
const DRAIN_TIME: Duration = Duration::from_secs(10);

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
    pub(crate) last_restore: tokio::sync::Mutex<Option<i64>>,
    pub(crate) review_model: Option<String>,
    pub(crate) network: Network,
    pub(crate) git_hosts: GitHosts,
    pub(crate) secrets: Secrets,
    /// Cancelled when the server is told to stop, which ends the streams that never would.
    pub(crate) stopping: CancellationToken,
    /// Held while the process lives, since sandboxes' folders have one keeper.
    _lock: File,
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
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let lock = File::create(folder.join("serve.lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::DataInUse(folder.clone()),
            TryLockError::Error(error) => error.into(),
        })?;
        let store = Store::open(&location).await?.with_quota(limits.storage_bytes);
        for bundle in &built_in {
            store.skill_install_built_in(bundle, || gate::scan_by_rules(bundle)).await?;
        }
        let skill_cache = fresh_skill_cache(&folder.join("unpacked"))?;
        let secrets = Secrets::open(secret_key, &folder)?;
        let server = Arc::new(Self {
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
            last_restore: tokio::sync::Mutex::default(),
            retention,
            review_model,
            network,
            git_hosts,
            secrets,
            stopping: CancellationToken::new(),
            _lock: lock,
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
        self.resume_sessions().await?;
        // Streams are many small writes, which must not wait for each other.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let service = api::router(self.clone()).into_make_service_with_connect_info::<SocketAddr>();
        let serving =
            axum::serve(listener, service).with_graceful_shutdown(stop.clone().cancelled_owned());
        let drained = async {
            stop.cancelled().await;
            self.stopping.cancel();
            tokio::time::sleep(DRAIN_TIME).await;
        };
        tokio::select! {
            served = serving => served?,
            () = drained => {}
            () = self.keep_house() => {}
        }
        self.sessions.abandon().await;
        Ok(())
    }
}

/// Unpacked skills are not synced to disk, so what an earlier process left is not trusted.
fn fresh_skill_cache(root: &std::path::Path) -> io::Result<SkillCache> {
    fs::create_dir_all(root)?;
    let stale: Vec<_> = fs::read_dir(root)?.collect::<Result<_, _>>()?;
    tokio::task::spawn_blocking(move || {
        stale.iter().try_for_each(|entry| fs::remove_dir_all(entry.path()))
    });
    Ok(SkillCache::new(root.to_owned()))
}
