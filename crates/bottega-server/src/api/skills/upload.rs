//! The form in which a skill is uploaded.

use axum::extract::{FromRequest, Request};
use bottega_skill::{MAX_BUNDLE_BYTES, MAX_FILES, MAX_ZIP_BYTES, UploadedFile};
use utoipa::ToSchema;

use crate::Error;
use crate::api::extract::{Form, announced_length, field_text};
use crate::error::invalid;

/// The largest zip, or the most loose files with a header each.
pub(in crate::api) const MAX_UPLOAD_BYTES: usize = MAX_ZIP_BYTES + (1 << 20);

#[derive(Default, ToSchema)]
pub(in crate::api) struct SkillUpload {
    /// One zip, or a part for each file with its path as the part's filename.
    #[schema(rename = "files[]", value_type = Vec<String>, format = Binary)]
    pub files: Vec<UploadedFile>,
    pub display_name: Option<String>,
    /// The dated shape's name for `display_name`.
    pub display_title: Option<String>,
    /// `personal`, `workspace` (the default) or `organization`.
    #[schema(value_type = Option<String>)]
    pub scope: bottega_store::Scope,
}

impl<S: Send + Sync> FromRequest<S> for SkillUpload {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self, Error> {
        if announced_length(request.headers()) > MAX_UPLOAD_BYTES as u64 {
            return invalid(format!(
                "a skill may hold up to {} MB; leave out its largest files",
                MAX_BUNDLE_BYTES >> 20
            ));
        }
        let Form(mut form) = Form::from_request(request, state).await?;
        let mut upload = Self::default();
        while let Some(field) = form.next_field().await? {
            match field.name().unwrap_or_default() {
                // The allowance is for what bundling leaves out, such as caches.
                "files[]" | "files" if upload.files.len() >= 10 * MAX_FILES => {
                    return invalid(format!("a skill may hold up to {MAX_FILES} files"));
                }
                "files[]" | "files" => {
                    let name = field.file_name().map(str::to_owned);
                    upload.files.push(UploadedFile { name, contents: field.bytes().await?.into() });
                }
                "scope" => {
                    upload.scope = crate::error::parse("scope", &field_text(field).await?.into())?;
                }
                "display_name" => upload.display_name = Some(field_text(field).await?),
                "display_title" => upload.display_title = Some(field_text(field).await?),
                _ => {}
            }
        }
        if upload.files.is_empty() {
            return invalid(
                "files[]: send the skill as a zip or as its files, in parts of this name",
            );
        }
        Ok(upload)
    }
}
