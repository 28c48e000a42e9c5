//! A PostgreSQL server that lives as long as the test process.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use bottega_store::new_id;

const NOBODY: u32 = 65534;
/// The locale is one that sorts unlike bytes, as most real databases' do.
const SCRIPT: &str = r#"
    for folder in /usr/lib/postgresql/*/bin; do PATH=$folder:$PATH; done
    initdb --no-sync --auth=trust --username=test --encoding=UTF8 --locale-provider=icu --icu-locale=en data >/dev/null || exit
    postgres -D data -k "$PWD" -c listen_addresses= -c fsync=off -c max_connections=300 2>log &
    read -r _
    kill -QUIT $! && wait
    rm -rf "$PWD"
"#;

/// The folder of the socket, and the script, which ends the server when its input closes.
static SERVER: LazyLock<(String, Child)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap().keep();
    let mut command = Command::new("sh");
    command.args(["-c", SCRIPT]).current_dir(&folder).env("LC_ALL", "C");
    // PostgreSQL refuses to run as root.
    if folder.metadata().unwrap().uid() == 0 {
        chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        command.uid(NOBODY).gid(NOBODY);
    }
    (
        folder.to_str().unwrap().replace('/', "%2F"),
        command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap(),
    )
});

pub(crate) async fn new_database() -> String {
    let url = |name: &str| format!("postgres://test@{}/{name}", SERVER.0);
    let name = new_id("test").to_lowercase();
    for _ in 0..600 {
        if let Ok((client, connection)) =
            tokio_postgres::connect(&url("postgres"), tokio_postgres::NoTls).await
        {
            tokio::spawn(connection);
            client.batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
            return url(&name);
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    panic!("PostgreSQL did not start; scripts/test installs it");
}
