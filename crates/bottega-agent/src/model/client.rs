//! Sending a request, reading the reply as events, and trying again.

use std::future::Future;
use std::sync::Arc;
use std::time::Duration;

use eventsource_stream::{EventStreamError, Eventsource};
use futures_util::StreamExt;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Method, RequestBuilder, Url};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Accumulator, ModelError, Request, Response, anthropic, openai};
use crate::conversation::{items_of, text_of};
use crate::{Secret, http};

const MAX_RETRIES: u32 = 3;
/// A service that asks for a longer wait has its answer passed on to the caller.
const MAX_RETRY_WAIT: Duration = Duration::from_mins(1);
/// Long enough for a model on a CPU to read a long prompt.
pub const DEFAULT_SILENCE: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    #[default]
    Anthropic,
    OpenAi,
}

impl std::str::FromStr for Api {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_lowercase().as_str() {
            "anthropic" => Ok(Self::Anthropic),
            "openai" => Ok(Self::OpenAi),
            _ => Err("expected `anthropic` or `openai`"),
        }
    }
}

#[derive(Debug)]
pub struct Service {
    url: Url,
    key: Option<Secret>,
    api: Api,
    small: bool,
    client: Client,
}

impl Service {
    /// A service at `url`, a base without `/v1`. Its models get the simpler prompt if `small`.
    ///
    /// An attempt fails once the service has sent nothing for the time of `silence`.
    pub fn new(
        url: Url,
        key: Option<Secret>,
        api: Api,
        small: bool,
        silence: Duration,
    ) -> Result<Self, ModelError> {
        let client = http::client_for(&url).read_timeout(silence).build();
        let client = client.map_err(|error| unreachable_at(&url, &error))?;
        Ok(Self { url, key, api, small, client })
    }

    /// The service's address, without any credentials written into it.
    pub fn address(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// What the service lists; nothing if it has no such route.
    pub async fn model_names(&self) -> Result<Vec<String>, ModelError> {
        let request = self.request(Method::GET, "/v1/models", None).timeout(Duration::from_secs(5));
        let list = match self.send(request).await {
            Err(ModelError::Refused { status: 404 | 405 | 501, .. }) => return Ok(Vec::new()),
            response => read_json(response?).await?,
        };
        Ok(items_of(&list["data"]).iter().map(|model| text_of(&model["id"]).to_owned()).collect())
    }

    fn request(&self, method: Method, path: &str, of: Option<&Request>) -> RequestBuilder {
        let mut request = self.client.request(method, http::join(&self.url, path));
        if self.api == Api::Anthropic {
            let version = of.and_then(|of| of.version.as_deref()).unwrap_or("2023-06-01");
            request = request.header("anthropic-version", version);
            if let Some(of) = of.filter(|of| !of.betas.is_empty()) {
                request = request.header("anthropic-beta", of.betas.join(","));
            }
        }
        match (&self.key, self.api) {
            (None, _) => request,
            (Some(key), Api::Anthropic) => request.header("x-api-key", key.expose()),
            (Some(key), Api::OpenAi) => request.bearer_auth(key.expose()),
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<reqwest::Response, ModelError> {
        let response = request.send().await.map_err(|error| unreachable_at(&self.url, &error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let body = response.text().await.unwrap_or_default();
        let body = self.key.as_ref().map_or_else(|| body.clone(), |key| key.mask_in(&body));
        Err(ModelError::from_response(status, &headers, &body))
    }
}

/// Hears a reply while it arrives.
pub trait Listener: Send {
    /// One event of the stream, in Anthropic's shape whatever the service speaks.
    fn event(&mut self, _event: &Value) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// The attempt failed and may be made again after `wait`. Returning true agrees to that, and
    /// to forget the attempt's events.
    fn may_retry(
        &mut self,
        _error: &ModelError,
        _wait: Duration,
    ) -> impl Future<Output = bool> + Send {
        async { true }
    }
}

/// For a caller that wants only the finished reply.
impl Listener for () {}

/// One model of one service.
#[derive(Clone, Debug)]
pub struct Model {
    service: Arc<Service>,
    name: String,
}

impl Model {
    pub fn new(service: Arc<Service>, name: &str) -> Self {
        Self { service, name: name.to_owned() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the model needs the simpler prompt.
    pub fn is_small(&self) -> bool {
        self.service.small
    }

    /// An empty request, for a turn that has no client to choose its parameters.
    pub fn new_request(&self) -> Request {
        match (self.service.small, self.service.api) {
            // A small model can run on until it is stopped.
            (true, _) => Request::with_max_tokens(1024),
            (false, Api::Anthropic) => Request::with_max_tokens(32_000),
            // These services refuse a number beyond their context, and need none.
            (false, Api::OpenAi) => Request::default(),
        }
    }

    /// Asks for one reply, streamed from the service or not. Dropping the future cancels it.
    pub async fn respond(
        &self,
        request: &Request,
        stream: bool,
        listener: &mut impl Listener,
    ) -> Result<Response, ModelError> {
        let mut retries = 0;
        loop {
            let error = match self.attempt(request, stream, listener).await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            let backoff =
                Duration::from_millis(500 << retries).mul_f64(rand::random_range(0.75..1.0));
            let wait = error.retry_after().unwrap_or(backoff);
            let worthwhile =
                error.is_transient() && retries < MAX_RETRIES && wait <= MAX_RETRY_WAIT;
            if !worthwhile || !listener.may_retry(&error, wait).await {
                return Err(error);
            }
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    /// The body of a `count_tokens` response.
    pub async fn count_tokens(&self, mut request: Request) -> Result<Value, ModelError> {
        if self.service.api == Api::OpenAi {
            // Chat completions has no such route, but the usage of a one-token reply is exact.
            request.parameters.insert("max_tokens".into(), 1.into());
            let usage = self.respond(&request, false, &mut ()).await?.usage();
            return Ok(json!({"input_tokens": usage.context() - usage.output_tokens}));
        }
        let post = self.service.request(Method::POST, "/v1/messages/count_tokens", Some(&request));
        read_json(
            self.service.send(post.json(&anthropic::body(&self.name, &request, false))).await?,
        )
        .await
    }

    async fn attempt(
        &self,
        request: &Request,
        stream: bool,
        listener: &mut impl Listener,
    ) -> Result<Response, ModelError> {
        let post = |path| self.service.request(Method::POST, path, Some(request));
        let (post, mut translator) = match self.service.api {
            Api::Anthropic => {
                (post("/v1/messages").json(&anthropic::body(&self.name, request, stream)), None)
            }
            Api::OpenAi => {
                let body = openai::body(&self.service.url, &self.name, request, stream)?;
                (
                    post("/v1/chat/completions").json(&body),
                    Some(openai::Translator::new(&self.name)),
                )
            }
        };
        let response = self.service.send(post).await?;
        let mut reply = Reply { accumulator: Accumulator::default(), listener };

        let content_type = response.headers().get(CONTENT_TYPE);
        if content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/event-stream")) {
            let mut frames = response.bytes_stream().eventsource();
            while let Some(frame) = frames.next().await {
                let data = frame
                    .map_err(|error| match error {
                        EventStreamError::Transport(error) => broken_off(&error),
                        error => ModelError::BrokenOff(error.to_string()),
                    })?
                    .data;
                match (&mut translator, data.trim()) {
                    (_, "") => {}
                    (translator, "[DONE]") => {
                        translator.iter_mut().for_each(openai::Translator::done);
                    }
                    (Some(translator), data) => {
                        reply.hear(translator.translate(&parse(data.as_bytes())?)).await;
                    }
                    (None, data) => reply.hear([parse(data.as_bytes())?]).await,
                }
            }
        } else {
            let whole = read_json(response).await?;
            match &mut translator {
                Some(translator) if whole["choices"].is_array() => {
                    translator.done();
                    reply.hear(translator.translate(&whole)).await;
                }
                None if whole["content"].is_array() => {
                    reply.hear(Response(whole).into_events()).await;
                }
                _ => return Err(ModelError::Malformed("a reply that is not a message".into())),
            }
        }
        reply.hear(translator.map(openai::Translator::finish).unwrap_or_default()).await;
        reply.accumulator.finish()
    }
}

struct Reply<'a, L> {
    accumulator: Accumulator,
    listener: &'a mut L,
}

impl<L: Listener> Reply<'_, L> {
    async fn hear(&mut self, events: impl IntoIterator<Item = Value>) {
        for mut event in events {
            // llama.cpp opens a call without the `input` that clients require.
            if event["content_block"]["type"] == "tool_use"
                && event["content_block"]["input"].is_null()
            {
                event["content_block"]["input"] = json!({});
            }
            self.accumulator.apply(&event);
            self.listener.event(&event).await;
        }
    }
}

async fn read_json(response: reqwest::Response) -> Result<Value, ModelError> {
    parse(&response.bytes().await.map_err(|error| broken_off(&error))?)
}

fn parse(bytes: &[u8]) -> Result<Value, ModelError> {
    match serde_json::from_slice::<Value>(bytes) {
        Ok(event) if !event["error"].is_null() => Err(ModelError::from_event(&event)),
        Ok(event) if event.is_object() => Ok(event),
        _ => Err(ModelError::Malformed("something other than a JSON object".into())),
    }
}

fn broken_off(error: &reqwest::Error) -> ModelError {
    if error.is_timeout() {
        ModelError::Stalled
    } else {
        ModelError::BrokenOff(http::root_cause(error))
    }
}

fn unreachable_at(url: &Url, error: &reqwest::Error) -> ModelError {
    if error.is_timeout() && !error.is_connect() {
        return ModelError::Stalled;
    }
    ModelError::Unreachable {
        address: url.origin().ascii_serialization(),
        cause: http::root_cause(error),
    }
}
