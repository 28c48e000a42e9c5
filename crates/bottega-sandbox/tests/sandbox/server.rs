//! A web server on loopback, which serves fixed files and remembers what it was asked.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;

#[derive(Default)]
struct State {
    files: HashMap<String, Bytes>,
    requests: Vec<String>,
}

pub(crate) struct Server {
    /// As in `127.0.0.1:1234`.
    pub address: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    /// It serves until the test's runtime ends.
    pub(crate) async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        let service = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(shared.lock().unwrap().answer(&request)))
        });
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let builder = hyper::server::conn::http1::Builder::new();
                tokio::spawn(builder.serve_connection(TokioIo::new(client), service.clone()));
            }
        });
        Self { address, state }
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub(crate) fn put(&self, path: &str, contents: impl Into<Bytes>) {
        self.state.lock().unwrap().files.insert(path.to_owned(), contents.into());
    }

    /// The method, target and headers of each request so far.
    pub(crate) fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }
}

impl State {
    fn answer(&mut self, request: &Request<Incoming>) -> Response<Full<Bytes>> {
        self.requests.push(format!(
            "{} {} {:?}",
            request.method(),
            request.uri(),
            request.headers()
        ));
        let path = request.uri().path();
        let kind = if path.ends_with('/') { "text/html" } else { "application/octet-stream" };
        let file = self.files.get(path).cloned();
        let status = if file.is_some() { 200 } else { 404 };
        let response = Response::builder().status(status).header("content-type", kind);
        response.body(Full::new(file.unwrap_or_default())).unwrap()
    }
}
