//! An S3 server that lives as long as the test process.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bottega_store::{Bucket, new_id};
use object_store::aws::AmazonS3Builder;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt};

const SCRIPT: &str = r#"
    "${SEAWEEDFS:-weed}" server -dir=. -ip=127.0.0.1 -s3 -s3.port.iceberg=0 -master.telemetry=false \
        -master.volumeSizeLimitMB=1024 -volume.max=32 -filer.localSocket=filer.sock -s3.localSocket=s3.sock "$@" 2>log &
    read -r _
    kill -KILL $! && wait
    rm -rf "$PWD"
"#;

/// The endpoint, and the script, which ends the server when its input closes.
static SERVER: LazyLock<(String, Child)> = LazyLock::new(|| {
    let names = ["s3", "master", "volume", "filer"]
        .into_iter()
        .flat_map(|part| [format!("{part}.port"), format!("{part}.port.grpc")]);
    // Below the range that the kernel hands out, so that no connection takes one meanwhile.
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    let ports: Vec<_> = (rand::random_range(10_000..30_000)..).filter(is_free).take(8).collect();
    let mut command = Command::new("sh");
    command.args(["-c", SCRIPT, "sh"]).current_dir(tempfile::tempdir().unwrap().keep());
    command.args(names.zip(&ports).map(|(name, port)| format!("-{name}={port}")));
    command.env("AWS_ACCESS_KEY_ID", "test").env("AWS_SECRET_ACCESS_KEY", "test");
    let script = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    (format!("http://127.0.0.1:{}", ports[0]), script)
});

/// An empty prefix, and a way to look into it.
pub(crate) async fn new_bucket() -> (Bucket, Arc<dyn ObjectStore>) {
    let variables = [
        ("AWS_ENDPOINT_URL", &*SERVER.0),
        ("AWS_ACCESS_KEY_ID", "test"),
        ("AWS_SECRET_ACCESS_KEY", "test"),
        ("AWS_ALLOW_HTTP", "true"),
    ];
    let builder = variables.iter().fold(AmazonS3Builder::new(), |builder, (name, value)| {
        builder.with_config(name.to_lowercase().parse().unwrap(), *value)
    });
    let objects = builder.with_bucket_name("test").build().unwrap();
    let prefix = new_id("test");
    for _ in 0..120 {
        // The first write makes the bucket.
        if objects.put(&"probe".into(), "1".into()).await.is_ok() {
            let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
            let bucket = Bucket { url: format!("s3://test/{prefix}"), variables };
            return (bucket, Arc::new(PrefixStore::new(objects, prefix)));
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    panic!("SeaweedFS did not start; scripts/test installs it");
}
