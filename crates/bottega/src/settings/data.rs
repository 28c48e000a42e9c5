use std::path::PathBuf;

use bottega_store::{Bucket, Location};
use clap::Args;

use super::{File, either, given};
use crate::failure::Failure;
use crate::folders;

#[derive(Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct DataOptions {
    /// The folder for the database and files [default: ~/.local/share/bottega]
    #[arg(long, global = true, env = "BOTTEGA_DATA_DIR", value_name = "DIR")]
    data_dir: Option<String>,
    /// Use this postgres:// database in place of SQLite
    #[arg(
        long,
        global = true,
        env = "BOTTEGA_DATABASE_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    database_url: Option<String>,
    /// Keep files and workspaces in this `s3://BUCKET/PREFIX`, with the usual AWS variables
    #[arg(
        long,
        global = true,
        env = "BOTTEGA_BLOB_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    blob_url: Option<String>,
}

impl DataOptions {
    pub(crate) fn location(&self, file: &File) -> Result<Location, Failure> {
        let blob_url = either(self.blob_url.as_ref(), file.blob_url.as_ref());
        let database_url = either(self.database_url.as_ref(), file.database_url.as_ref());
        if database_url
            .as_ref()
            .is_some_and(|url| !url.starts_with("postgres://") && !url.starts_with("postgresql://"))
        {
            return Err(Failure::input("BOTTEGA_DATABASE_URL must start with postgres://")
                .hint("leave it unset for SQLite"));
        }
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            let name = name.into_string().ok().filter(|name| name.starts_with("AWS_"))?;
            Some((name, given(value.into_string().ok().as_ref())?))
        });
        let folder = given(self.data_dir.as_ref()).map(PathBuf::from).or(file.data_dir.clone());
        Ok(Location {
            folder: std::path::absolute(folder.map_or_else(folders::data, Ok)?)?,
            database_url,
            bucket: blob_url.map(|url| Bucket { url, variables: variables.collect() }),
        })
    }
}
