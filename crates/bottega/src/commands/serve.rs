//! `bottega serve`

use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::ExitCode;
use std::time::Duration;

use bottega_agent::model::{DefaultService, Models};
use bottega_local_model::{HOW_TO_CONNECT, LocalModel};
use bottega_server::Server;
use bottega_store::{Store, Workspace, generate_key};
use clap::Args;
use tokio::net::TcpListener;

use crate::credentials::Credentials;
use crate::failure::Failure;
use crate::logging::{self, Format, LogOptions};
use crate::settings::{DEFAULT_ADDRESS, DataOptions, File, ModelOptions, ServerOptions, either};
use crate::signals::cancelled_by_signal;
use crate::terminal::{self, styled};

/// Under the ten minutes after which the SDKs give up.
const LOCAL_MODEL_PATIENCE: Duration = Duration::from_mins(4);

#[derive(Args)]
pub(crate) struct Arguments {
    /// The address to listen on [default: 127.0.0.1:8470]
    #[arg(long, env = "BOTTEGA_LISTEN", value_name = "HOST:PORT")]
    listen: Option<String>,
    /// The first admin key [default: one is generated, shown once and saved for your commands]
    #[arg(long, env = "BOTTEGA_BOOTSTRAP_KEY", value_name = "KEY", hide_env_values = true)]
    bootstrap_key: Option<String>,
    #[command(flatten)]
    log: LogOptions,
    #[command(flatten)]
    server: ServerOptions,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    model: ModelOptions,
}

pub(crate) async fn serve(arguments: Arguments, file: File) -> Result<ExitCode, Failure> {
    let format = arguments.log.log_format.unwrap_or(file.log_format);
    logging::start(format);
    let warn: fn(&str) = match format {
        Format::Json => |message| tracing::warn!("{message}"),
        Format::Text => |message| terminal::warn(message),
    };
    if let Some(warning) = file.warning() {
        warn(&warning);
    }
    // Each session has several descriptors, and the usual soft limit is 1,024.
    rlimit::increase_nofile_limit(u64::MAX)?;
    let stop = cancelled_by_signal()?;
    let (models, local) = arguments.model.models(&file, LOCAL_MODEL_PATIENCE)?;
    let location = arguments.data.location(&file)?;
    let address =
        either(arguments.listen.as_ref(), file.listen.as_ref()).unwrap_or(DEFAULT_ADDRESS.into());
    let listener = TcpListener::bind(&address).await.map_err(|error| {
        Failure::input(format_args!("cannot listen on {address}: {error}"))
            .hint("choose another HOST:PORT with --listen")
    })?;
    let folder = location.folder.clone();
    let model = describe(&models, local.as_ref());
    let address = listener.local_addr()?;
    let config =
        arguments.server.config(&file, location, models, arguments.model.review_model(&file))?;
    let machine = config.machine.clone();
    let server = Server::open(config).await?;
    let key = either(arguments.bootstrap_key.as_ref(), file.bootstrap_key.as_ref());
    let url = local_url(address);
    if format == Format::Json {
        // A log is no place for a key or a link, and the first key has been saved for commands.
        bootstrap(server.store(), key, &url).await?;
        tracing::info!(address = %address, data = %folder.display(), model, "listening");
    } else {
        let console = console(server.store(), key.is_none(), &url).await?;
        let key = bootstrap(server.store(), key, &url).await?;
        terminal::say(format_args!(
            "Bottega is listening on {}",
            styled(format!("http://{address}")).bold()
        ));
        terminal::step("Data", folder.display());
        terminal::step("Model", model);
        terminal::step("Console", console);
        terminal::step("Key", key);
    }
    if !address.ip().is_loopback() {
        warn("other machines can connect, and without TLS in front their keys travel in the clear");
    }
    tokio::spawn(async move {
        if let Err(error) = machine.host.check().await {
            warn(&format!("no code can run: {}", bottega_agent::tools::explain(&error)));
        } else if !machine.python.is_ready() {
            warn("sandboxes have no Python packages until you run `bottega doctor --fix`");
        }
    });
    Box::pin(server.serve(listener, stop)).await?;
    Ok(ExitCode::SUCCESS)
}

/// The way into the console. A link is as good as a key, so a log gets one only beside the first
/// key.
async fn console(store: &Store, generates_key: bool, url: &str) -> Result<String, Failure> {
    let operator = store.operator(Workspace::DEFAULT).await?;
    let shows_key = generates_key && !store.key_has_bootstrap(&operator).await?;
    Ok(if shows_key || std::io::stderr().is_terminal() {
        let path = store.console_link(&operator, None).await?;
        format!("{url}{path} {}", styled("(signs in once)").dim())
    } else {
        format!("{url}/ (`bottega admin sign-in` prints a link)")
    })
}

/// Sees that there is a first key, and says where it is to be found.
async fn bootstrap(store: &Store, given: Option<String>, url: &str) -> Result<String, Failure> {
    let operator = store.operator(Workspace::DEFAULT).await?;
    let organization = operator.organization_id();
    if let Some(key) = given {
        store.key_set_bootstrap(&operator, &key).await?;
        return Ok("the one in BOTTEGA_BOOTSTRAP_KEY".into());
    }
    if !store.key_has_bootstrap(&operator).await? {
        let key = generate_key();
        // Saved first: a key that is stored and then lost would lock everyone out.
        Credentials { url: url.into(), key: key.clone() }.save(organization)?;
        store.key_set_bootstrap(&operator, &key).await?;
        return Ok(format!("{key} {}", styled("(shown once)").dim()));
    }
    let Some(saved) = Credentials::of(organization)? else {
        return Ok("`bottega admin keys create` makes one".into());
    };
    Credentials { url: url.into(), ..saved }.save(organization)?;
    Ok("`bottega admin keys show` prints the one that was saved".into())
}

fn describe(models: &Models, local: Option<&LocalModel>) -> String {
    match (&models.default, local.and_then(LocalModel::installed)) {
        (DefaultService::Remote(service), _) => service.address(),
        (DefaultService::Local(_), Some(name)) => format!("{name}, on this machine"),
        (DefaultService::Local(_), None) => {
            format!("none yet: a local one is fetched when first needed. {HOW_TO_CONNECT}")
        }
    }
}

fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}
