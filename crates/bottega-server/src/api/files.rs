//! `/v1/files`

use std::ops::RangeInclusive;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::{Extension, Json};
use bottega_store::{ByteStream, FileFilter, NewFile, Order, Time};
use futures_util::TryStreamExt;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::error::set_header;
use super::extract::{Betas, Caller, Form, Path, Query, announced_length, field_text};
use super::paging::{self, List};
use super::{App, Routes};
use crate::Error;
use crate::error::invalid;
use crate::files::{MAX_FILE_BYTES, check_filename, file_too_large};

const DATED: &str = "files-api-2025-04-14";
const MANAGED_AGENTS: &str = "managed-agents-2026-04-01";
const LIFETIME_SECONDS: RangeInclusive<u64> = 3600..=7_776_000;
const MAX_IDS: usize = 100;
/// A file, and room for the form around it.
const MAX_UPLOAD_BYTES: u64 = MAX_FILE_BYTES + (1 << 20);

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(upload_file, list_files))
        .layer(DefaultBodyLimit::max(usize::try_from(MAX_UPLOAD_BYTES).unwrap_or(usize::MAX)))
        .routes(routes!(find_file, delete_file))
        .routes(routes!(download_file))
}

#[derive(Serialize, ToSchema)]
struct File {
    id: String,
    r#type: &'static str,
    filename: String,
    mime_type: String,
    size_bytes: u64,
    #[schema(value_type = String, format = DateTime)]
    created_at: Time,
    /// True only of what a tool made.
    downloadable: bool,
    /// Absent from the dated shape.
    #[serde(flatten)]
    expiry: Option<Expiry>,
    /// The session that the file belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<Value>,
}

#[derive(Serialize, ToSchema)]
struct Expiry {
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Time>,
}

impl File {
    fn new(file: bottega_store::File, betas: &Betas) -> Self {
        Self {
            id: file.id,
            r#type: "file",
            filename: file.filename,
            mime_type: file.mime_type,
            size_bytes: file.size,
            created_at: file.created_at,
            downloadable: file.downloadable,
            expiry: (!betas.has(DATED)).then_some(Expiry { expires_at: file.expires_at }),
            scope: file.session_id.map(|id| json!({"type": "session", "id": id})),
        }
    }
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes a form that is read as a stream")]
struct FileUpload {
    #[schema(format = Binary)]
    file: String,
    #[schema(minimum = 3600, maximum = 7_776_000)]
    expires_in_seconds: Option<u64>,
}

/// Upload a file of up to 500 MB.
#[utoipa::path(
    post, path = "/v1/files", tag = "Files",
    request_body(content = FileUpload, content_type = "multipart/form-data"),
    responses((status = OK, body = File)),
)]
async fn upload_file(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    headers: HeaderMap,
    Form(mut form): Form,
) -> Result<Json<File>, Error> {
    if announced_length(&headers) > MAX_UPLOAD_BYTES {
        return Err(file_too_large());
    }
    let (mut new, mut content) = (NewFile::default(), None);
    while let Some(field) = form.next_field().await? {
        match field.name().unwrap_or_default() {
            "file" if content.is_some() => return invalid("file: upload one file at a time"),
            "file" => {
                new.filename = check_filename(field.file_name().unwrap_or_default())?.to_owned();
                new.mime_type =
                    field.content_type().unwrap_or_default().chars().take(255).collect();
                content = Some(server.stage(field.map_err(Error::from)).await?);
            }
            "expires_in_seconds" => match field_text(field).await?.trim().parse() {
                Ok(seconds) if LIFETIME_SECONDS.contains(&seconds) => {
                    new.lifetime = Some(Duration::from_secs(seconds));
                }
                _ => {
                    return invalid(
                        "expires_in_seconds: expected a whole number from 3600 to 7776000",
                    );
                }
            },
            _ => {}
        }
    }
    let Some(content) = content else { return invalid("file: the form has no part of this name") };
    Ok(Json(File::new(server.create_file(&actor, new, content).await?, &betas)))
}

/// List files, newest first.
#[utoipa::path(
    get, path = "/v1/files", tag = "Files",
    params(
        ("limit" = Option<u32>, Query),
        ("page" = Option<String>, Query),
        ("ids[]" = Option<Vec<String>>, Query),
        ("scope_id" = Option<String>, Query, description = "A session, to list its files."),
        ("after_id" = Option<String>, Query),
        ("before_id" = Option<String>, Query),
    ),
    responses((status = OK, body = List<File>)),
)]
async fn list_files(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    query: Query,
) -> Result<Json<List<File>>, Error> {
    let form = match (betas.has(DATED), betas.has(MANAGED_AGENTS)) {
        (true, _) => paging::Form::Ids,
        (false, true) => paging::Form::Both,
        (false, false) => paging::Form::Cursor,
    };
    let mut page = query.page_in(form, Order::NewestFirst, 1000)?;
    let filter = FileFilter {
        ids: query.all("ids").map(Into::into).collect(),
        session_id: query.get("scope_id").map(Into::into),
    };
    if !filter.ids.is_empty() {
        if filter.ids.len() > MAX_IDS || page.cursor.is_some() || query.get("limit").is_some() {
            return invalid(format!("ids: give up to {MAX_IDS}, and neither page nor limit"));
        }
        page.limit = MAX_IDS;
    }
    let files = server.store.file_list(&actor, &filter, &page).await?;
    Ok(Json(List::new(files, &page, form, |file| &file.id, |file| File::new(file, &betas))))
}

/// Get a file's metadata.
#[utoipa::path(get, path = "/v1/files/{file_id}", tag = "Files", params(("file_id" = String, Path)),
    responses((status = OK, body = File)))]
async fn find_file(
    State(server): App,
    Extension(actor): Caller,
    betas: Betas,
    Path(id): Path<String>,
) -> Result<Json<File>, Error> {
    Ok(Json(File::new(server.store.file_get(&actor, &id).await?, &betas)))
}

/// Download a file that a tool made. An uploaded file cannot be downloaded.
#[utoipa::path(
    get, path = "/v1/files/{file_id}/content", tag = "Files",
    params(("file_id" = String, Path)),
    responses((status = OK, content_type = "application/octet-stream")),
)]
async fn download_file(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Response, Error> {
    let (file, content) = server.store.file_download(&actor, &id).await?;
    let mut response = attachment(&file.filename, &file.mime_type, content);
    set_header(&mut response, "content-length", &file.size.to_string());
    Ok(response)
}

/// Delete a file.
#[utoipa::path(
    delete, path = "/v1/files/{file_id}", tag = "Files",
    params(("file_id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn delete_file(
    State(server): App,
    Extension(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Value>, Error> {
    server.store.file_delete(&actor, &id).await?;
    Ok(Json(json!({"id": id, "type": "file_deleted"})))
}

/// A download that a browser saves and never runs.
pub(super) fn attachment(filename: &str, media_type: &str, content: ByteStream) -> Response {
    let plain = filename.replace(
        |character: char| !character.is_ascii_alphanumeric() && !"-. ".contains(character),
        "_",
    );
    let mut disposition = format!("attachment; filename=\"{plain}\"");
    if plain != filename {
        let encoded: String = form_urlencoded::byte_serialize(filename.as_bytes()).collect();
        disposition = format!("{disposition}; filename*=UTF-8''{}", encoded.replace('+', "%20"));
    }
    let mut response = Response::new(Body::from_stream(content));
    set_header(&mut response, "content-type", media_type);
    set_header(&mut response, "content-disposition", &disposition);
    set_header(&mut response, "x-content-type-options", "nosniff");
    response
}
