//! The parts of a request, with every refusal in the API's own shape.

use std::convert::Infallible;
use std::fmt::Display;
use std::str::FromStr;

use axum::extract::multipart::MultipartError;
use axum::extract::{FromRequest, FromRequestParts, Multipart, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use bottega_store::Actor;
use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::MAX_JSON_BYTES;
use crate::Error;
use crate::error::invalid;

/// Whom the request's key stands for.
pub(super) type Caller = axum::Extension<Actor>;

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The length that the client announces, by which a body can be refused unread.
pub(super) fn announced_length(headers: &HeaderMap) -> u64 {
    header(headers, "content-length").and_then(|length| length.parse().ok()).unwrap_or(0)
}

/// The values of `anthropic-beta`.
pub(super) struct Betas(pub Vec<String>);

impl Betas {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|beta| beta == name)
    }
}

impl<S: Sync> FromRequestParts<S> for Betas {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let lists =
            parts.headers.get_all("anthropic-beta").iter().filter_map(|list| list.to_str().ok());
        let names =
            lists.flat_map(|list| list.split(',')).map(str::trim).filter(|name| !name.is_empty());
        Ok(Self(names.map(str::to_owned).collect()))
    }
}

/// The variable segments of the path.
pub(super) struct Path<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|refusal| Error::Invalid(refusal.body_text()))
    }
}

/// The query string. A list is a repeated name, with or without `[]`.
pub(super) struct Query(Vec<(String, String)>);

impl Query {
    pub(super) fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self
            .0
            .iter()
            .filter(move |(key, value)| key.trim_end_matches("[]") == name && !value.is_empty());
        named.map(|(_, value)| value.as_str())
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub(super) fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Error> {
        self.get(name)
            .map(str::parse)
            .transpose()
            .or_else(|error| invalid(format!("{name}: {error}")))
    }
}

impl<S: Sync> FromRequestParts<S> for Query {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(
            form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes())
                .into_owned()
                .collect(),
        ))
    }
}

/// A JSON object, whatever content type it came under.
pub(super) struct Object(pub Map<String, Value>);

impl<S: Send + Sync> FromRequest<S> for Object {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self, Error> {
        let too_large =
            || Error::TooLarge(format!("a request may hold up to {} MB", MAX_JSON_BYTES >> 20));
        if announced_length(request.headers()) > MAX_JSON_BYTES as u64 {
            return Err(too_large());
        }
        let body = Bytes::from_request(request, state).await.map_err(|refusal| {
            match refusal.status() {
                StatusCode::PAYLOAD_TOO_LARGE => too_large(),
                _ => Error::Invalid(refusal.body_text()),
            }
        })?;
        // Windows tools save a request file with a byte order mark.
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
        serde_json::from_slice(body)
            .map(Self)
            .or_else(|error| invalid(format!("the body is not a JSON object: {error}")))
    }
}

/// A `multipart/form-data` body.
pub(super) struct Form(pub Multipart);

impl<S: Send + Sync> FromRequest<S> for Form {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self, Error> {
        Multipart::from_request(request, state)
            .await
            .map(Self)
            .or_else(|_| invalid("the body must be multipart/form-data"))
    }
}

impl From<MultipartError> for Error {
    fn from(error: MultipartError) -> Self {
        match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => {
                Self::TooLarge("the upload is over this route's limit".into())
            }
            _ => Self::Invalid(format!(
                "the multipart body cannot be read: {}",
                bottega_agent::http::root_cause(&error)
            )),
        }
    }
}

/// The text of a form field, which is refused if it is longer than any of ours can be.
pub(super) async fn field_text(
    mut field: axum::extract::multipart::Field<'_>,
) -> Result<String, Error> {
    let mut bytes = Vec::new();
    while let Some(chunk) = field.chunk().await? {
        bytes.extend(chunk);
        if bytes.len() > 4096 {
            return invalid(format!("{}: too long", field.name().unwrap_or_default()));
        }
    }
    String::from_utf8(bytes)
        .or_else(|_| invalid(format!("{}: expected UTF-8 text", field.name().unwrap_or_default())))
}
