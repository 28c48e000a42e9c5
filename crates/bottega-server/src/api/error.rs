//! Errors as the API reports them, and the request identifier that they carry.

use std::time::Duration;

use axum::Json;
use axum::body::HttpBody;
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bottega_agent::model::ModelError;
use bottega_store::{Error as StoreError, new_id};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Error;

const RETRY_AFTER: Duration = Duration::from_secs(2);

tokio::task_local! {
    static REQUEST_ID: String;
}

#[derive(Serialize, ToSchema)]
#[schema(as = Error)]
pub(super) struct ErrorBody {
    /// Always `error`.
    r#type: &'static str,
    error: Fault,
    request_id: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Fault {
    r#type: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Details>,
}

#[derive(Serialize, ToSchema)]
struct Details {
    error_code: &'static str,
}

pub(super) async fn identify_request(request: Request, next: Next) -> Response {
    let id = new_id("req");
    let mut response = REQUEST_ID.scope(id.clone(), next.run(request)).await;
    set_header(&mut response, "request-id", &id);
    response
}

/// A refusal may leave the body unread, which ends the connection. A client must not reuse that.
pub(super) async fn close_after_refusal(request: Request, next: Next) -> Response {
    let has_body = !request.body().is_end_stream();
    let mut response = next.run(request).await;
    if has_body && response.status().as_u16() >= 400 {
        set_header(&mut response, "connection", "close");
    }
    response
}

pub(super) fn request_id() -> Option<String> {
    REQUEST_ID.try_with(String::clone).ok()
}

pub(super) fn set_header(response: &mut Response, name: &'static str, value: &str) {
    if let Ok(value) = HeaderValue::from_str(value) {
        response.headers_mut().insert(name, value);
    }
}

pub(super) async fn wrong_method(method: Method) -> Response {
    (StatusCode::METHOD_NOT_ALLOWED, Error::Invalid(format!("this route does not take {method}")))
        .into_response()
}

impl Error {
    fn status(&self) -> u16 {
        match self {
            _ if self.outage().is_some() => 503,
            Self::AfterTools(error) => error.status(),
            Self::NotReady(_) => 503,
            Self::Overloaded(_) => 529,
            Self::Invalid(_) | Self::Unsupported(_) | Self::Skill(_) => 400,
            Self::Unauthenticated(_) => 401,
            Self::Forbidden(_) => 403,
            Self::TooLarge(_) => 413,
            Self::RateLimited { .. } => 429,
            Self::Store(error) => match error {
                StoreError::Invalid(_)
                | StoreError::FileNotDownloadable(_)
                | StoreError::QuotaExceeded(_) => 400,
                StoreError::Forbidden { .. } => 403,
                StoreError::NotFound { .. }
                | StoreError::DeletedMeanwhile
                | StoreError::FileExpired(_) => 404,
                StoreError::Conflict(_) => 409,
                _ => 500,
            },
            Self::Model(error) => match error {
                ModelError::Unsupported(_) => 400,
                // It is the operator's key that the service refused, not the client's.
                ModelError::Refused { status: status @ (400 | 402 | 404 | 406..600), .. } => {
                    *status
                }
                ModelError::NotConfigured(_) | ModelError::StillStarting(_) => 503,
                _ => 502,
            },
            Self::DataInUse(_) | Self::Io(_) => 500,
        }
    }

    fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Model(error) => error.retry_after(),
            Self::RateLimited { wait, .. } => Some(*wait),
            Self::Overloaded(_) | Self::NotReady(_) => Some(RETRY_AFTER),
            _ => self.outage().map(|_| RETRY_AFTER),
        }
    }

    fn code(&self) -> Option<&'static str> {
        match self {
            Self::Store(StoreError::FileExpired(_)) => Some("file_expired"),
            Self::Store(StoreError::FileNotDownloadable(_)) => Some("file_not_downloadable"),
            Self::Store(StoreError::QuotaExceeded(_)) => Some("storage_quota_exceeded"),
            _ => None,
        }
    }

    /// What the client is told, which of a failure of the server's own is not the cause.
    fn message(&self) -> String {
        match (self, self.outage()) {
            (Self::AfterTools(error), _) => format!("{} (tools had already run)", error.message()),
            (_, Some(outage)) => outage.to_string(),
            _ if self.status() == 500 && !matches!(self, Self::Model(_)) => {
                "the server failed; its log gives the cause under this request's id".into()
            }
            _ => self.to_string(),
        }
    }

    /// Logs a failure that is not the client's.
    pub(super) fn body(&self, request_id: Option<String>) -> ErrorBody {
        let (status, message) = (self.status(), self.message());
        if status >= 500 && !matches!(self, Self::Overloaded(_) | Self::NotReady(_)) {
            tracing::error!(request.id = request_id, "{self}");
        }
        let kind = match status {
            401 => "authentication_error",
            402 => "billing_error",
            403 => "permission_error",
            404 => "not_found_error",
            409 => "conflict_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            504 => "timeout_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        let details = self.code().map(|error_code| Details { error_code });
        ErrorBody { r#type: "error", error: Fault { r#type: kind, message, details }, request_id }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status()).unwrap_or(StatusCode::BAD_GATEWAY);
        let mut response = (status, Json(self.body(request_id()))).into_response();
        // Clients try again after any 409 or 5xx unless they are told not to.
        let is_final = match &self {
            Self::Model(error) => !error.is_transient(),
            Self::AfterTools(_) | Self::Store(StoreError::Conflict(_)) => true,
            _ => false,
        };
        if is_final {
            set_header(&mut response, "x-should-retry", "false");
        } else if let Some(wait) = self.retry_after() {
            set_header(&mut response, "retry-after", &wait.as_secs_f64().ceil().to_string());
        }
        response
    }
}
