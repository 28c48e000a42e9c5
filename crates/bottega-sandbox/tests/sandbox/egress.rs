//! The proxy, against servers on loopback that the operator's exceptions do or do not list.

use bottega_sandbox::{Egress, Hosts, Sandbox, Variables};

use crate::server::Server;
use crate::support::{Fixture, host, refused, stdout};

/// Loopback would otherwise mean the sandbox's own.
const CURL: &str = "curl --silent --show-error --noproxy ''";
const TUNNEL: &str = "curl --silent --show-error --noproxy '' --proxytunnel";

async fn site() -> Server {
    let server = Server::start().await;
    server.put("/", "welcome");
    server
}

fn networked(hosts: Hosts, exception: &str) -> Fixture {
    let mut fixture = Fixture::new();
    fixture.spec.network =
        Some(Egress { hosts, private_exceptions: vec![exception.parse().unwrap()] });
    fixture
}

async fn assert_forbidden(sandbox: &Sandbox, url: &str, reason: &str) {
    let answer = stdout(sandbox, &format!("{CURL} --write-out ' %{{http_code}}' {url}")).await;
    assert!(answer.contains(reason) && answer.ends_with(" 403"), "{answer}");
    refused(sandbox, &format!("{TUNNEL} {url}"), "403").await;
}

#[tokio::test]
async fn a_listed_server_is_reached_through_the_proxy_alone() {
    let server = site().await;
    server.put("/large", vec![b'x'; 5 << 20]);
    let fixture = networked(Hosts::Any, &server.address);
    let sandbox = fixture.start().await;
    for client in [CURL, TUNNEL] {
        assert_eq!(stdout(&sandbox, &format!("{client} {}", server.url("/"))).await, "welcome");
        let large = format!("{client} {} | wc -c", server.url("/large"));
        assert_eq!(stdout(&sandbox, &large).await, "5242880");
    }
    refused(&sandbox, &format!("echo >/dev/tcp/{}", server.address.replace(':', "/")), "refused")
        .await;
}

#[tokio::test]
async fn an_exception_opens_no_other_port() {
    let listed = site().await;
    let other = site().await;
    let fixture = networked(Hosts::Any, &listed.address);
    let sandbox = fixture.start().await;
    for url in [other.url("/"), other.url("/").replace("127.0.0.1", "localhost")] {
        assert_forbidden(&sandbox, &url, "is not a public address").await;
    }
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn a_limited_network_reaches_only_its_hosts() {
    let server = site().await;
    let fixture = networked(Hosts::Only(vec!["localhost".parse().unwrap()]), &server.address);
    let sandbox = fixture.start().await;
    assert_forbidden(&sandbox, &server.url("/"), "127.0.0.1 is not among the hosts").await;
    assert!(server.requests().is_empty());

    let allowed = server.url("/").replace("127.0.0.1", "localhost");
    let script = format!("{CURL} --header 'Host: other.test' --proxy-user a:b {allowed}");
    assert_eq!(stdout(&sandbox, &script).await, "welcome");
    let request = server.requests().concat();
    assert!(!request.contains("other.test") && !request.contains("proxy-"), "{request}");
}

#[tokio::test]
async fn the_operators_proxy_is_used_and_its_password_stays_outside() {
    let upstream = site().await;
    let server = site().await;
    let other = site().await;
    let through =
        |proxy: String| host().with_variables(Variables::from_iter([("ALL_PROXY", proxy)]));
    let fixture = networked(Hosts::Any, &server.address);
    let sandbox =
        fixture.start_on(&through(format!("http://user:secret@{}", upstream.address))).await;
    assert_forbidden(&sandbox, &other.url("/"), "is not a public address").await;
    assert_eq!(stdout(&sandbox, &format!("{CURL} {}", server.url("/"))).await, "welcome");
    // The stand-in opens no tunnels, and its refusal is passed on.
    refused(&sandbox, &format!("{TUNNEL} {}", server.url("/")), "404").await;

    let [get, connect] = upstream.requests().try_into().unwrap();
    assert!(get.starts_with(&format!("GET {} ", server.url("/"))), "{get}");
    assert!(connect.starts_with(&format!("CONNECT {} ", server.address)), "{connect}");
    assert!([get, connect].iter().all(|request| request.contains("proxy-authorization")));
    assert!(server.requests().is_empty() && !stdout(&sandbox, "env").await.contains("secret"));
    assert!(through("not a proxy".to_owned()).start(fixture.spec.clone()).await.is_err());
}
