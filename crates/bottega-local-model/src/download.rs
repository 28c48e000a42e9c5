//! Large downloads that resume, and appear under their name only once they are whole.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bottega_agent::http;
use bottega_skill::Digest;
use reqwest::header::RANGE;
use reqwest::redirect::Policy;
use reqwest::{StatusCode, Url};
use tokio::fs;
use tokio::io::AsyncWriteExt;

use crate::{Error, progress};

/// Where `path` is written until it is whole.
pub(crate) fn partial(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

/// Puts `url` at `path`, unless it is there. Only a file with a known `sha256` is ever resumed.
pub(crate) async fn download(url: &str, path: &Path, sha256: Option<&str>) -> Result<(), Error> {
    if path.exists() {
        return Ok(());
    }
    let failed = |cause: String| Error::Download { url: url.to_owned(), cause };
    let broken = |error: reqwest::Error| failed(http::root_cause(&error));
    let address: Url = url.parse().map_err(|_| failed("this is not a URL".into()))?;
    // No key goes with the request, so it may follow the hub to its storage.
    let client = http::client_for(&address)
        .redirect(Policy::limited(10))
        .read_timeout(Duration::from_mins(5));
    let partial = partial(path);
    // One byte less, since asking for nothing is an error.
    let kept = partial
        .metadata()
        .ok()
        .filter(|_| sha256.is_some())
        .map_or(0, |file| file.len().saturating_sub(1));
    let mut request = client.build().map_err(broken)?.get(address);
    if kept > 0 {
        request = request.header(RANGE, format!("bytes={kept}-"));
    }
    let mut response = request.send().await.map_err(broken)?;
    let kept = match response.status() {
        StatusCode::OK => 0,
        StatusCode::PARTIAL_CONTENT => kept,
        status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) => {
            return Err(Error::NotOffered { url: url.to_owned(), status: status.as_u16() });
        }
        status => return Err(failed(format!("the answer was {status}"))),
    };

    fs::create_dir_all(path.parent().unwrap_or(path)).await?;
    let mut file = fs::OpenOptions::new().create(true).append(true).open(&partial).await?;
    file.set_len(kept).await?;
    let name = path.file_name().unwrap_or_default().display();
    let bar = progress::bar(
        &format!("Downloading {name}"),
        kept + response.content_length().unwrap_or(0),
    );
    bar.set_position(kept);
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        file.write_all(&chunk).await?;
        bar.inc(chunk.len() as u64);
    }
    file.flush().await?;
    file.sync_all().await?;
    if let Some(expected) = sha256 {
        let written = partial.clone();
        if tokio::task::spawn_blocking(move || digest(&written))
            .await
            .map_err(io::Error::from)??
            != expected
        {
            fs::remove_file(&partial).await?;
            return Err(failed(format!("its SHA-256 is not {expected}")));
        }
    }
    Ok(fs::rename(partial, path).await?)
}

fn digest(path: &Path) -> io::Result<String> {
    Ok(Digest::of_reader(std::fs::File::open(path)?)?.to_string())
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderMap;
    use axum::routing::get;

    use super::*;

    const BODY: &str = "0123456789";

    /// Answers a request for the bytes from 3 on with those, and one for the whole with wrong ones.
    async fn serve() -> String {
        let file = async |headers: HeaderMap| match headers.get(RANGE) {
            Some(range) if range == "bytes=3-" => (StatusCode::PARTIAL_CONTENT, &BODY[3..]),
            _ => (StatusCode::OK, "tampered"),
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            axum::serve(listener, axum::Router::new().route("/file", get(file))).await
        });
        format!("http://{address}")
    }

    #[tokio::test]
    async fn resumes_checks_and_tells_a_missing_file_apart() {
        let base = serve().await;
        let folder = tempfile::tempdir().unwrap();
        let url = format!("{base}/file");
        let path = folder.path().join("file");
        let sha256 = Digest::of_reader(BODY.as_bytes()).unwrap().to_string();

        let error = download(&url, &path, Some(&sha256)).await.unwrap_err();
        assert!(error.to_string().contains("SHA-256"), "{error}");
        assert!(!path.exists() && !partial(&path).exists());

        std::fs::write(partial(&path), "0123").unwrap();
        download(&url, &path, Some(&sha256)).await.unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), BODY);

        let missing = download(&format!("{base}/other"), &folder.path().join("other"), None).await;
        assert!(matches!(missing, Err(Error::NotOffered { status: 404, .. })));
    }
}
