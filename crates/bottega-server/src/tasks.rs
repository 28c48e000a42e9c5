//! Handing work to other threads and tasks.

use std::io;

use crate::Error;

/// Runs work that waits for the disk or keeps a processor busy.
pub(crate) async fn blocking<T, E>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, Error>
where
    T: Send + 'static,
    E: Into<Error> + Send + 'static,
{
    tokio::task::spawn_blocking(work).await.map_err(io::Error::from)?.map_err(Into::into)
}

/// Runs work on so many `bytes`. For a few, handing it over would cost about as much as doing it.
pub(crate) async fn blocking_if_large<T, E>(
    bytes: usize,
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, Error>
where
    T: Send + 'static,
    E: Into<Error> + Send + 'static,
{
    const FEW: usize = 32 << 10;
    if bytes <= FEW { work().map_err(Into::into) } else { blocking(work).await }
}

/// Runs `work` as a task of its own, since a caller that hangs up must not leave it half done.
pub(crate) async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Error> {
    tokio::spawn(work).await.map_err(io::Error::from)?
}
