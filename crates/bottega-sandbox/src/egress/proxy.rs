//! The HTTP proxy through which a sandbox reaches the network.

use std::convert::Infallible;
use std::fmt::Display;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::{Egress, Refusal};
use crate::protocol::PROXY_PORT;
use crate::variables::PROXIES;
use crate::{Error, Variables};

/// Further connections wait, so that one sandbox cannot use up the host's descriptors.
const MAX_CONNECTIONS: usize = 128;
const CONNECT_TIME: Duration = Duration::from_secs(30);
const ACCEPT_RETRY_INTERVAL: Duration = Duration::from_millis(100);
/// Headers that concern one hop alone, and that hyper does not manage itself.
const HOP_HEADERS: [&str; 5] =
    ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "upgrade"];

type Body = Either<Incoming, Full<Bytes>>;
/// Work that goes on after a response's head, and must end with the sandbox's connection.
type Chore = Pin<Box<dyn Future<Output = ()> + Send>>;

struct Failure(StatusCode, String);

pub(crate) struct Proxy {
    egress: Egress,
    upstream: Matcher,
}

impl Proxy {
    pub(crate) fn new(egress: Egress, variables: &Variables) -> Result<Self, Error> {
        let [http, https, all, none] = PROXIES.map(|name| variables.get(name).unwrap_or_default());
        // Ignoring a mistyped proxy would send traffic around it. Its address may hold a password.
        let upstream = Matcher::builder().http(http).https(https).all(all).no(none).build_strict();
        let invalid =
            |_| Error::Start("a proxy variable does not hold a proxy's address".to_owned());
        Ok(Self { egress, upstream: upstream.map_err(invalid)? })
    }

    /// What makes programs in the sandbox use the proxy, but not for the sandbox's own servers.
    pub(crate) fn variables() -> Vec<(String, String)> {
        let address = format!("http://127.0.0.1:{PROXY_PORT}");
        let values = [&address, &address, &address, "localhost,127.0.0.1,::1"];
        let in_both_cases = |(name, value): (&str, &str)| {
            [name.to_owned(), name.to_uppercase()].map(|name| (name, value.to_owned()))
        };
        let node = ("NODE_USE_ENV_PROXY".to_owned(), "1".to_owned());
        PROXIES.into_iter().zip(values).flat_map(in_both_cases).chain([node]).collect()
    }

    /// Serves until it is dropped, which closes every connection.
    pub(crate) async fn serve(self, listener: TcpListener) {
        let proxy = Arc::new(self);
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => {
                    match accepted {
                        Ok((client, _)) => drop(connections.spawn(Arc::clone(&proxy).attend(client))),
                        Err(_) => tokio::time::sleep(ACCEPT_RETRY_INTERVAL).await,
                    }
                }
            }
        }
    }

    async fn attend(self: Arc<Self>, client: TcpStream) {
        let _ = client.set_nodelay(true);
        let (chores, mut queue) = mpsc::unbounded_channel::<Chore>();
        let service = service_fn(move |request| {
            let (proxy, chores) = (Arc::clone(&self), chores.clone());
            async move {
                let relayed = proxy.relay(request, &chores).await;
                Ok::<_, Infallible>(
                    relayed.unwrap_or_else(|Failure(status, text)| plain(status, text)),
                )
            }
        });
        let connection = hyper::server::conn::http1::Builder::new()
            .timer(TokioTimer::new())
            .serve_connection(TokioIo::new(client), service)
            .with_upgrades();
        let work = async {
            let mut running = JoinSet::new();
            while let Some(chore) = queue.recv().await {
                running.spawn(chore);
                while running.try_join_next().is_some() {}
            }
            running.join_all().await;
        };
        let _ = tokio::join!(connection, work);
    }

    async fn relay(
        &self,
        mut request: Request<Incoming>,
        chores: &mpsc::UnboundedSender<Chore>,
    ) -> Result<Response<Body>, Failure> {
        let is_tunnel = request.method() == Method::CONNECT;
        let target = Target::of(request.uri(), is_tunnel).ok_or_else(|| {
            let expected = "This proxy takes CONNECT requests and absolute http:// addresses";
            Failure(StatusCode::BAD_REQUEST, expected.to_owned())
        })?;
        let upstream = self.upstream.intercept(&target.uri);
        let addresses = self.check(&target, upstream.is_some()).await?;
        let client = is_tunnel.then(|| hyper::upgrade::on(&mut request));

        let server = match &upstream {
            None => target.connect(&addresses[..]).await?,
            Some(upstream) => {
                let proxy = Target::of(upstream.uri(), false);
                let proxy =
                    proxy.ok_or_else(|| target.failed("the host's proxy is not an http:// one"))?;
                target.connect((proxy.host.trim_matches(['[', ']']), proxy.port)).await?
            }
        };
        if upstream.is_none()
            && let Some(client) = client
        {
            let _ = chores.send(tunnel(client, server));
            return Ok(plain(StatusCode::OK, String::new()));
        }

        target.address(&mut request, upstream.is_some()).map_err(|error| target.failed(error))?;
        if let Some(credentials) = upstream.as_ref().and_then(|upstream| upstream.basic_auth()) {
            request.headers_mut().insert(header::PROXY_AUTHORIZATION, credentials.clone());
        }
        let handshake = hyper::client::conn::http1::handshake(TokioIo::new(server)).await;
        let (mut sender, connection) = handshake.map_err(|error| target.failed(error))?;
        let _ = chores.send(Box::pin(async move { drop(connection.with_upgrades().await) }));
        let mut response =
            sender.send_request(request).await.map_err(|error| target.failed(error))?;
        if let Some(client) = client.filter(|_| response.status().is_success()) {
            let server =
                hyper::upgrade::on(response).await.map_err(|error| target.failed(error))?;
            let _ = chores.send(tunnel(client, TokioIo::new(server)));
            return Ok(plain(StatusCode::OK, String::new()));
        }
        remove_hop_headers(response.headers_mut());
        Ok(response.map(Either::Left))
    }

    async fn check(&self, target: &Target, has_upstream: bool) -> Result<Vec<SocketAddr>, Failure> {
        match self.egress.resolve(&target.host, target.port).await {
            Ok(addresses) => Ok(addresses),
            // Only the upstream proxy may be able to resolve it. Unchecked, it must be listed.
            Err(Refusal::Unresolved { host })
                if has_upstream && self.egress.excepts(&host, None, target.port) =>
            {
                Ok(Vec::new())
            }
            Err(refusal @ Refusal::Unresolved { .. }) => {
                Err(Failure(StatusCode::BAD_GATEWAY, refusal.to_string()))
            }
            Err(refusal) => Err(Failure(StatusCode::FORBIDDEN, refusal.to_string())),
        }
    }
}

/// Where a request is meant to go.
struct Target {
    host: String,
    port: u16,
    /// Rebuilt from the checked parts, so that no later parser can read another host in it.
    uri: Uri,
}

impl Target {
    fn of(uri: &Uri, is_tunnel: bool) -> Option<Self> {
        let host = uri.host()?.to_owned();
        let (scheme, port) = match uri.scheme_str() {
            None if is_tunnel => ("https", uri.port_u16()?),
            Some("http") if !is_tunnel => ("http", uri.port_u16().unwrap_or(80)),
            _ => return None,
        };
        let suffix = uri.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
        let path = uri.path_and_query().map_or("/", |path| path.as_str());
        let uri =
            Uri::builder().scheme(scheme).authority(host.clone() + &suffix).path_and_query(path);
        Some(Self { host, port, uri: uri.build().ok()? })
    }

    async fn connect(&self, to: impl tokio::net::ToSocketAddrs) -> Result<TcpStream, Failure> {
        let connected = tokio::time::timeout(CONNECT_TIME, TcpStream::connect(to)).await;
        let stream =
            connected.map_err(|late| self.failed(late))?.map_err(|error| self.failed(error))?;
        let _ = stream.set_nodelay(true);
        Ok(stream)
    }

    /// Rewrites a request for its next hop. The client's own `Host` could name another site.
    fn address(
        &self,
        request: &mut Request<Incoming>,
        is_for_proxy: bool,
    ) -> hyper::http::Result<()> {
        let authority = self.uri.authority().map_or("", |authority| authority.as_str());
        *request.uri_mut() = if request.method() == Method::CONNECT {
            authority.parse()?
        } else if is_for_proxy {
            self.uri.clone()
        } else {
            let query = self.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
            format!("{}{query}", self.uri.path()).parse()?
        };
        remove_hop_headers(request.headers_mut());
        request.headers_mut().insert(header::HOST, HeaderValue::from_str(authority)?);
        Ok(())
    }

    fn failed(&self, cause: impl Display) -> Failure {
        Failure(StatusCode::BAD_GATEWAY, format!("{} could not be reached: {cause}", self.host))
    }
}

fn tunnel(
    client: hyper::upgrade::OnUpgrade,
    mut server: impl tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Unpin + 'static,
) -> Chore {
    Box::pin(async move {
        if let Ok(client) = client.await {
            let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut server).await;
        }
    })
}

fn remove_hop_headers(headers: &mut HeaderMap) {
    for name in HOP_HEADERS {
        headers.remove(name);
    }
}

/// The text is the reason phrase too, since of a refused `CONNECT` clients show nothing else.
fn plain(status: StatusCode, text: String) -> Response<Body> {
    let reason = hyper::ext::ReasonPhrase::try_from(text.clone()).ok().filter(|_| !text.is_empty());
    let mut response = Response::new(Either::Right(Full::from(text)));
    *response.status_mut() = status;
    if let Some(reason) = reason {
        response.extensions_mut().insert(reason);
    }
    response
}
