//! Talking to a Bottega server.

use bottega_agent::conversation::text_of;
use bottega_agent::{Secret, http};
use eventsource_stream::Eventsource;
use futures_util::{Stream, StreamExt};
use reqwest::multipart::Form;
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use serde_json::Value;

use crate::failure::Failure;

pub(crate) struct Client {
    url: Url,
    key: Secret,
    http: reqwest::Client,
}

impl Client {
    pub(crate) fn new(url: Url, key: Secret) -> Result<Self, Failure> {
        let http = http::client_for(&url).build().map_err(Failure::unexpected)?;
        Ok(Self { url, key, http })
    }

    /// The base URL, without any credentials written into it.
    pub(crate) fn address(&self) -> String {
        format!(
            "{}{}",
            self.url.origin().ascii_serialization(),
            self.url.path().trim_end_matches('/')
        )
    }

    /// The organization and the workspace that the key belongs to.
    pub(crate) async fn identity(&self) -> Result<[String; 2], Failure> {
        let response = self.send(self.request(Method::GET, "/v1/skills?limit=1")).await?;
        let header = |name| {
            response
                .headers()
                .get(name)
                .and_then(|value| value.to_str().ok())
                .unwrap_or_default()
                .to_owned()
        };
        Ok(["anthropic-organization-id", "anthropic-workspace-id"].map(header))
    }

    /// None if there is no such thing.
    pub(crate) async fn find(&self, path: &str) -> Result<Option<Value>, Failure> {
        let response = self.reach(self.request(Method::GET, path)).await?;
        if response.status() == StatusCode::NOT_FOUND {
            Ok(None)
        } else {
            json(self.accept(response).await?).await.map(Some)
        }
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Value, Failure> {
        json(self.send(self.request(Method::GET, path)).await?).await
    }

    pub(crate) async fn download(&self, path: &str) -> Result<Response, Failure> {
        self.send(self.request(Method::GET, path)).await
    }

    pub(crate) async fn post(&self, path: &str, body: &Value) -> Result<Value, Failure> {
        json(self.send(self.request(Method::POST, path).json(body)).await?).await
    }

    pub(crate) async fn upload(&self, path: &str, form: Form) -> Result<Value, Failure> {
        json(self.send(self.request(Method::POST, path).multipart(form)).await?).await
    }

    pub(crate) async fn delete(&self, path: &str) -> Result<(), Failure> {
        self.send(self.request(Method::DELETE, path)).await.map(drop)
    }

    /// The events of a stream, until it ends or breaks.
    pub(crate) async fn stream(
        &self,
        path: &str,
    ) -> Result<impl Stream<Item = Value> + use<>, Failure> {
        let frames = self.send(self.request(Method::GET, path)).await?.bytes_stream().eventsource();
        Ok(frames.scan((), |(), frame| {
            std::future::ready(frame.ok().and_then(|frame| serde_json::from_str(&frame.data).ok()))
        }))
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, http::join(&self.url, path))
            .header("x-api-key", self.key.expose())
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        self.accept(self.reach(request).await?).await
    }

    async fn reach(&self, request: RequestBuilder) -> Result<Response, Failure> {
        request.send().await.map_err(|error| {
            Failure::unexpected(format_args!(
                "cannot reach {}: {}",
                self.address(),
                http::root_cause(&error)
            ))
            .hint("start it with `bottega serve`, or name another with BOTTEGA_URL")
        })
    }

    async fn accept(&self, response: Response) -> Result<Response, Failure> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body = json(response).await.unwrap_or_default();
        Err(match text_of(&body["error"]["message"]) {
            "" => Failure::unexpected(format_args!("{} answered {status}", self.address()))
                .hint("check BOTTEGA_URL"),
            message if status == StatusCode::UNAUTHORIZED => {
                Failure::input(message).hint("check BOTTEGA_API_KEY")
            }
            message if status.is_client_error() => Failure::input(message),
            message => Failure::unexpected(message),
        })
    }
}

async fn json(response: Response) -> Result<Value, Failure> {
    response.json().await.map_err(|error| {
        Failure::unexpected(format_args!(
            "the server's answer cannot be read: {}",
            http::root_cause(&error)
        ))
    })
}
