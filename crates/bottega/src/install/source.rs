//! Where skills come from, and fetching them.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use bottega_agent::conversation::{items_of, text_of};
use bottega_server::GitHosts;
use bottega_skill::{Bundle, FolderRules, Policy, Skipped, discover_within};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::{Entry, web};
use crate::client::Client;
use crate::failure::Failure;
use crate::git::{Address, Pin};
use crate::inventory::report_skipped;
use crate::{save, terminal};

pub(super) const PARALLEL_DOWNLOADS: usize = 8;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    /// A folder or a zip, from the lock file's folder.
    Path(String),
    Git(String),
    /// A site with a `.well-known` index.
    Site(String),
    /// The address of one skill's archive.
    Archive(String),
    /// A Bottega server. Whatever this says, only the user's own server is asked.
    Server(String),
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Path(text)
        | Self::Git(text)
        | Self::Site(text)
        | Self::Archive(text)
        | Self::Server(text)) = self;
        formatter.write_str(text)
    }
}

/// A skill as a source has it.
pub(crate) struct Offer {
    pub bundle: Bundle,
    pub path: String,
    pub revision: Option<String>,
}

impl Offer {
    /// The name of the folder that it is installed in.
    pub(crate) fn name(&self) -> String {
        self.bundle.manifest().mount_name()
    }
}

/// Which of a source's latest skills to fetch. Without names, all.
pub(crate) struct Wanted(pub HashSet<String>);

impl Wanted {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.is_empty() || self.0.contains(name)
    }
}

pub(crate) struct Fetcher {
    /// The lock file's folder.
    pub root: PathBuf,
    pub hosts: GitHosts,
    pub server: Result<Client, Failure>,
}

impl Fetcher {
    /// What the user means by `text`.
    pub(crate) async fn identify(&self, text: &str) -> Result<Source, Failure> {
        let text = text.trim().trim_end_matches('/');
        let server = self.server.as_ref().ok().map(Client::address);
        let is_name = |name: &str| {
            !name.is_empty() && !name.starts_with('.') && !name.contains([':', '\\', '~', ' '])
        };
        if Path::new(text).exists() {
            return Ok(Source::Path(save::portable_path(
                &Path::new(text).canonicalize()?,
                &self.root,
            )));
        } else if text == "server" || server.as_deref() == Some(text) {
            return Ok(Source::Server(self.client()?.address()));
        } else if text.split_once('/').is_some_and(|(owner, rest)| {
            is_name(owner)
                && is_name(rest)
                && !rest.split(['#', '@']).next().unwrap_or(rest).contains('/')
        }) {
            return Ok(Source::Git(format!("https://github.com/{}", text.replacen('@', "#", 1))));
        }
        let Some(url) =
            text.parse::<reqwest::Url>().ok().filter(|url| url.scheme().starts_with("http"))
        else {
            let hint = "a source is a folder, a zip, OWNER/REPOSITORY, a URL, or `server`";
            return if text.contains(':') {
                Ok(Source::Git(text.into()))
            } else {
                Err(Failure::at(text.as_ref(), "there is no such file or folder").hint(hint))
            };
        };
        if !url.username().is_empty() || url.password().is_some() {
            Err(Failure::input("this address has credentials in it, which bottega.lock would keep")
                .hint("let git's credential helper supply them"))
        } else if [".zip", ".skill", ".tar.gz", ".tgz"]
            .iter()
            .any(|ending| url.path().ends_with(ending))
        {
            Ok(Source::Archive(text.into()))
        } else if url.host_str() == Some("github.com")
            || url.path().contains(".git")
            || !web::has_index(text).await?
        {
            Ok(Source::Git(text.into()))
        } else {
            Ok(Source::Site(text.into()))
        }
    }

    /// The source's latest skills. Of two with one name, the first.
    pub(crate) async fn latest(
        &self,
        source: &Source,
        wanted: &Wanted,
    ) -> Result<Vec<Offer>, Failure> {
        let fetching = async {
            match source {
                Source::Path(path) if !self.root.join(path).exists() => {
                    Err(Failure::input("there is no such file or folder"))
                }
                Source::Path(path) => {
                    Ok(gather(&self.root.join(path), &self.root.join(path), None, wanted))
                }
                Source::Git(url) => {
                    let checkout = Address::parse(url).checkout(None, &self.hosts)?;
                    Ok(gather(
                        &checkout.folder()?,
                        &checkout.root,
                        Some(&checkout.pin.revision),
                        wanted,
                    ))
                }
                Source::Site(url) => web::fetch_site(url, wanted).await,
                Source::Archive(url) => Ok(vec![Offer {
                    bundle: web::fetch_archive(url).await?,
                    path: String::new(),
                    revision: None,
                }]),
                Source::Server(url) => self.latest_of_server(url, wanted).await,
            }
        };
        let mut offers = fetching.await.map_err(|failure| failure.about(source))?;
        let mut first = BTreeMap::new();
        offers.retain(|offer| match first.get(&offer.name()) {
            None => first.insert(offer.name(), offer.bundle.digest()).is_none(),
            Some(digest) => {
                if *digest != offer.bundle.digest() {
                    terminal::warn(format_args!(
                        "skipped {}: an earlier skill is named `{}` too",
                        offer.path,
                        offer.bundle.name()
                    ));
                }
                false
            }
        });
        Ok(offers)
    }

    /// What `source` now has in the place of each entry, all of which have one revision if it is
    /// git.
    pub(crate) async fn pinned(
        &self,
        source: &Source,
        entries: &[(&String, &Entry)],
    ) -> Result<Vec<Offer>, Failure> {
        match (source, entries.first().and_then(|(_, entry)| entry.revision.clone())) {
            (Source::Git(url), Some(revision)) => {
                let checkout = Address::parse(url)
                    .checkout(Some(Pin { revision, subpath: String::new() }), &self.hosts);
                let checkout = checkout.map_err(|failure| failure.about(source))?;
                let offers = entries.iter().flat_map(|(_, entry)| {
                    gather(
                        &checkout.root.join(&entry.path),
                        &checkout.root,
                        entry.revision.as_deref(),
                        &Wanted(HashSet::new()),
                    )
                });
                Ok(offers.collect())
            }
            (Source::Server(_), Some(_)) => {
                self.download(entries.iter().map(|(_, entry)| {
                    (&*entry.path, entry.revision.as_deref().unwrap_or_default())
                }))
                .await
            }
            _ => {
                self.latest(
                    source,
                    &Wanted(entries.iter().map(|(name, _)| (*name).clone()).collect()),
                )
                .await
            }
        }
    }

    fn client(&self) -> Result<&Client, Failure> {
        self.server.as_ref().map_err(Failure::clone)
    }

    async fn latest_of_server(&self, url: &str, wanted: &Wanted) -> Result<Vec<Offer>, Failure> {
        let client = self.client()?;
        if client.address() != url {
            return Err(Failure::input(format_args!(
                "your server is {}, and your key goes to no other",
                client.address()
            ))
            .hint("set BOTTEGA_URL and BOTTEGA_API_KEY for this one"));
        }
        let catalog = client.get("/bottega/v1/catalog").await?;
        // Built-in skills come only when they are named.
        let skills = items_of(&catalog["data"]).iter().filter(|skill| {
            wanted.has(text_of(&skill["name"]))
                && (skill["scope"] != "built_in" || !wanted.0.is_empty())
        });
        self.download(skills.map(|skill| (text_of(&skill["skill_id"]), text_of(&skill["version"]))))
            .await
    }

    async fn download(
        &self,
        versions: impl Iterator<Item = (&str, &str)>,
    ) -> Result<Vec<Offer>, Failure> {
        let client = self.client()?;
        let download = async |(id, version): (&str, &str)| {
            if ![id, version].iter().all(|part| {
                part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
            }) {
                return Err(Failure::input(format_args!(
                    "`{id}@{version}` is not a skill's version"
                )));
            }
            let zip = web::read_body(
                client
                    .download(&format!("/.well-known/agent-skills/{id}/{version}/skill.zip"))
                    .await?,
            )
            .await?;
            Ok(Offer {
                bundle: Bundle::from_zip(&zip, Policy::Lenient).map_err(Failure::input)?,
                path: id.into(),
                revision: Some(version.into()),
            })
        };
        stream::iter(versions.map(download)).buffered(PARALLEL_DOWNLOADS).try_collect().await
    }
}

/// The skills under `folder`. With a `revision` it is somebody else's, and no link leads out of
/// `root`.
fn gather(folder: &Path, root: &Path, revision: Option<&str>, wanted: &Wanted) -> Vec<Offer> {
    let boundary = revision.map(|_| root);
    let found = discover_within(&[folder.to_owned()], boundary);
    let inner =
        |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/");
    let report = |path: &Path, error| {
        report_skipped(&Skipped {
            path: if boundary.is_some() { inner(path).into() } else { path.to_owned() },
            error,
        });
    };
    found.skipped.into_iter().for_each(|Skipped { path, error }| report(&path, error));
    let skills = found.skills.into_iter().filter(|skill| {
        wanted.has(skill.manifest.name()) || wanted.has(&skill.manifest.mount_name())
    });
    let offers = skills.filter_map(|skill| {
        let bundle = match boundary {
            Some(_) => Bundle::from_folder_with(
                &skill.path,
                FolderRules { boundary, leaves_out: None },
                Policy::Lenient,
            ),
            None => Bundle::from_path(&skill.path, Policy::Lenient),
        };
        Some(Offer {
            bundle: bundle.map_err(|error| report(&skill.path, error)).ok()?,
            path: inner(&skill.path),
            revision: revision.map(str::to_owned),
        })
    });
    offers.collect()
}
