//! Skills from a site's `.well-known` index, or from an archive's address. No key is ever sent.

use std::io::Read;

use bottega_agent::http;
use bottega_skill::{
    Bundle, Digest, MANIFEST_FILE, MAX_FILES, MAX_ZIP_BYTES, Policy, UploadedFile,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::{Client, Response, StatusCode, Url, redirect};
use serde::Deserialize;

use super::source::{Offer, PARALLEL_DOWNLOADS, Wanted};
use crate::failure::Failure;

/// The second is that of version 0.1 of the proposal.
const INDEXES: [&str; 2] =
    ["/.well-known/agent-skills/index.json", "/.well-known/skills/index.json"];

#[derive(Deserialize)]
struct Index {
    skills: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    url: Option<String>,
    digest: Option<String>,
    /// Version 0.1 lists files in place of an archive.
    #[serde(default)]
    files: Vec<String>,
}

struct Web(Client);

impl Web {
    fn to(url: &Url) -> Result<Self, Failure> {
        let client = http::client_for(url)
            .redirect(redirect::Policy::limited(10))
            .https_only(url.scheme() == "https");
        client
            .read_timeout(std::time::Duration::from_mins(1))
            .build()
            .map(Self)
            .map_err(Failure::unexpected)
    }

    async fn get(&self, url: Url) -> Result<Response, Failure> {
        self.0.get(url).send().await.map_err(|error| {
            Failure::input(format_args!("cannot be reached: {}", http::root_cause(&error)))
        })
    }

    async fn fetch(&self, url: Url) -> Result<Vec<u8>, Failure> {
        match self.get(url).await? {
            response if response.status().is_success() => read_body(response).await,
            response => Err(Failure::input(format_args!(
                "{} answered {}",
                response.url().path(),
                response.status()
            ))),
        }
    }

    async fn index(&self, site: &Url) -> Result<Option<(Url, Index)>, Failure> {
        let base =
            site.as_str().split("/.well-known/").next().unwrap_or_default().trim_end_matches('/');
        for place in INDEXES {
            let response = self.get(parse(&format!("{base}{place}"))?).await?;
            if response.status() == StatusCode::UNAUTHORIZED
                && response.headers().contains_key("request-id")
            {
                return Err(Failure::input("this server wants a key")
                    .hint("set BOTTEGA_URL to it, and BOTTEGA_API_KEY"));
            } else if response.status().is_success() {
                let url = response.url().clone();
                if let Ok(index) = serde_json::from_slice(&read_body(response).await?) {
                    return Ok(Some((url, index)));
                }
            }
        }
        Ok(None)
    }

    async fn skill(
        &self,
        index: &Url,
        Listed { name, url, digest, files }: Listed,
    ) -> Result<Offer, Failure> {
        let join = |path: &str| index.join(path).map_err(Failure::input);
        let mut parts = Vec::new();
        for file in files.into_iter().take(MAX_FILES + 1) {
            parts.push(UploadedFile {
                contents: self.fetch(join(&format!("{name}/{file}"))?).await?,
                name: Some(file),
            });
            if parts.iter().map(|part| part.contents.len()).sum::<usize>() > MAX_ZIP_BYTES {
                return Err(too_large());
            }
        }
        let bundle = match url {
            None => Bundle::from_upload(parts, Policy::Lenient).map_err(Failure::input)?,
            Some(url) => {
                let bytes = self.fetch(join(&url)?).await?;
                if digest != Some(format!("sha256:{}", Digest::of_reader(&bytes[..])?)) {
                    return Err(Failure::input(format_args!(
                        "{name} does not match the digest in the site's index"
                    )));
                }
                unpack(bytes)?
            }
        };
        Ok(Offer { bundle, path: name, revision: None })
    }
}

fn parse(url: &str) -> Result<Url, Failure> {
    url.parse().map_err(Failure::input)
}

pub(super) async fn has_index(site: &str) -> Result<bool, Failure> {
    let url = parse(site)?;
    Ok(Web::to(&url)?.index(&url).await.map_err(|failure| failure.about(site))?.is_some())
}

pub(super) async fn fetch_site(site: &str, wanted: &Wanted) -> Result<Vec<Offer>, Failure> {
    let web = Web::to(&parse(site)?)?;
    let (url, index) =
        web.index(&parse(site)?).await?.ok_or(Failure::input("it has no index of skills"))?;
    let skills = index
        .skills
        .into_iter()
        .filter(|skill| wanted.has(&skill.name))
        .map(|skill| web.skill(&url, skill));
    stream::iter(skills).buffered(PARALLEL_DOWNLOADS).try_collect().await
}

pub(super) async fn fetch_archive(url: &str) -> Result<Bundle, Failure> {
    unpack(Web::to(&parse(url)?)?.fetch(parse(url)?).await?)
}

pub(super) async fn read_body(mut response: Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) =
        response.chunk().await.map_err(|error| Failure::input(http::root_cause(&error)))?
    {
        body.extend(chunk);
        if body.len() > MAX_ZIP_BYTES {
            return Err(too_large());
        }
    }
    Ok(body)
}

fn too_large() -> Failure {
    Failure::input(format_args!("the download is over {} MB", MAX_ZIP_BYTES >> 20))
}

/// A zip, a tar.gz or a lone `SKILL.md`.
fn unpack(bytes: Vec<u8>) -> Result<Bundle, Failure> {
    let parts = if bytes.starts_with(b"\x1f\x8b") {
        untar(&bytes).map_err(Failure::input)?
    } else {
        vec![UploadedFile { name: Some(MANIFEST_FILE.into()), contents: bytes }]
    };
    Bundle::from_upload(parts, Policy::Lenient).map_err(Failure::input)
}

fn untar(bytes: &[u8]) -> std::io::Result<Vec<UploadedFile>> {
    let mut archive =
        tar::Archive::new(flate2::read::GzDecoder::new(bytes).take(MAX_ZIP_BYTES as u64));
    let mut parts = Vec::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        let name = entry.path()?.to_string_lossy().into_owned();
        let kind = entry.header().entry_type();
        let mut contents = Vec::new();
        if kind.is_symlink() || kind.is_hard_link() {
            return Err(std::io::Error::other(format!(
                "{name} is a link, which an archive of a skill must not hold"
            )));
        } else if kind.is_file() {
            entry.read_to_end(&mut contents)?;
            parts.push(UploadedFile { name: Some(name), contents });
        }
    }
    Ok(parts)
}
