//! Installing with the real pip and npm, from a registry on loopback.

use std::path::Path;

use bottega_sandbox::{Egress, Error, Host, Hosts, Packages, Sandbox, Variables};

use crate::python::runtime;
use crate::registry::wheel;
use crate::server::Server;
use crate::support::{Fixture, host, install_program, refused, stdout};

fn packages(pip: &[&str], npm: &[&str]) -> Packages {
    let [pip, npm] = [pip, npm].map(|names| names.iter().map(ToString::to_string).collect());
    Packages { pip, npm }
}

/// Installs into the fixture's data folder, and starts a sandbox with the result.
async fn start_with(fixture: &Fixture, host: &Host, packages: &Packages) -> Result<Sandbox, Error> {
    let runtime = runtime().await;
    let mut spec = fixture.spec.clone();
    packages.install(host, &runtime, fixture.data.path()).await?.apply(&mut spec);
    runtime.apply(&mut spec);
    host.start(spec).await
}

/// A host whose operator has these files in their home folder, and this token in a variable.
fn host_with_files(fixture: &Fixture, pip: &str, npm: &str) -> Host {
    let home = fixture.folder_with("home", ".npmrc", npm);
    std::fs::create_dir(home.join(".pip")).unwrap();
    std::fs::write(home.join(".pip/pip.conf"), pip).unwrap();
    let environment = [("HOME", home.to_str().unwrap()), ("TOKEN", "secret")];
    let environment = environment.map(|(name, value)| (name.to_owned(), value.to_owned()));
    host().with_variables(Variables::with_settings_files(environment))
}

#[tokio::test]
async fn pip_packages_join_the_runtimes_and_take_precedence() {
    let fixture = Fixture::new();
    let server = Server::start().await;
    // The registry has no numpy: the runtime's must do.
    server.publish_wheel("tiny", &["numpy", "xlrd>=99"]);
    server.publish_wheel("xlrd", &[]);
    let wanted = packages(&["tiny>=1; os_name == 'posix'"], &[]);
    let sandbox = start_with(&fixture, &server.mirroring_host(), &wanted).await.unwrap();
    let script = "tiny && python3 -c 'import numpy, tiny, xlrd; xlrd.main()' && pip freeze --local";
    assert_eq!(stdout(&sandbox, script).await, "tiny\nxlrd\ntiny==99\nxlrd==99");
    refused(&sandbox, "touch /opt/packages/python/new", "Read-only").await;
}

#[tokio::test]
async fn npm_packages_work_and_their_scripts_reach_only_the_registry() {
    let fixture = Fixture::new();
    let server = Server::start().await;
    let other = Server::start().await;
    let status = |server: &Server| {
        format!("curl -so /dev/null -w '%{{http_code}} ' {}", server.url("/tiny"))
    };
    server.publish_module(
        "tiny",
        &format!("({}; {}; id -un) >seen", status(&server), status(&other)),
    );
    let wanted = packages(&[], &["tiny@^1 || >=3"]);
    let sandbox = start_with(&fixture, &server.mirroring_host(), &wanted).await.unwrap();
    let script = "tiny && node -p 'require(\"tiny\")' && cat $NODE_PATH/tiny/seen";
    assert_eq!(stdout(&sandbox, script).await, "tiny\ntiny\n200 403 sandbox");
    assert!(other.requests().is_empty());
    refused(&sandbox, "touch $NODE_PATH/new", "Read-only").await;
}

#[tokio::test]
async fn one_install_serves_every_caller() {
    let fixture = Fixture::new();
    let server = Server::start().await;
    server.publish_wheel("one", &[]);
    server.publish_wheel("two", &[]);
    let mut installs = tokio::task::JoinSet::new();
    for names in [["one", "two"], ["two", "one"], ["one", "two"]] {
        let host = server.mirroring_host();
        let cache = fixture.data.path().to_owned();
        let runtime = runtime().await;
        installs.spawn(async move { packages(&names, &[]).install(&host, &runtime, &cache).await });
    }
    assert!(installs.join_all().await.iter().all(Result::is_ok));
    let wanted = packages(&["one", "two", "one"], &[]);
    stdout(&start_with(&fixture, &server.mirroring_host(), &wanted).await.unwrap(), "one && two")
        .await;
    assert_eq!(server.requests().iter().filter(|request| request.contains(".whl")).count(), 2);

    // Another registry may mean other packages by the same names.
    assert!(start_with(&fixture, &Server::start().await.mirroring_host(), &wanted).await.is_err());
}

#[tokio::test]
async fn a_failure_says_why_and_leaves_nothing() {
    let fixture = Fixture::new();
    let server = Server::start().await;
    let host = server.mirroring_host();
    server.publish_module("broken", "echo it broke >&2; exit 1");
    for (wanted, reason) in [
        (packages(&["late"], &[]), "No matching distribution found for late"),
        (packages(&[], &["broken"]), "it broke"),
        (packages(&["--pre"], &[]), "options, paths and URLs are not allowed"),
    ] {
        let error = start_with(&fixture, &host, &wanted).await.unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
        let mut left = fixture.data.path().join("packages").read_dir().unwrap();
        assert!(left.all(|entry| entry.unwrap().path().extension().unwrap() == "lock"));
    }
    server.publish_wheel("late", &[]);
    start_with(&fixture, &host, &packages(&["late"], &[])).await.unwrap();
}

#[tokio::test]
async fn settings_files_are_honoured_and_no_package_sees_their_credentials() {
    let mut fixture = Fixture::new();
    let server = Server::start().await;
    server.publish_wheel("tiny", &["local"]);
    server.publish_module("@team/scoped", "cat ~/.npmrc >seen");
    let (file, contents) = wheel("local", &[]);
    let wheels = fixture.folder_with("wheels", &file, "");
    std::fs::write(wheels.join(file), contents).unwrap();
    let (address, wheels) = (&server.address, wheels.display());
    let pip = format!(
        "[global]\n# ours\nindex-url = http://user:secret@{address}/simple\n\
         [install]\nfind-links =\n  {wheels}\n[download]\nno-index = true\n"
    );
    let npm = format!(
        "registry=http://{address}/none/\n@team:registry=http://{address}/\n\
         //{address}/:_authToken=${{TOKEN}}\n"
    );
    let host = host_with_files(&fixture, &pip, &npm);
    host.share_mirrors(&mut fixture.spec);
    let sandbox =
        start_with(&fixture, &host, &packages(&["tiny"], &["@team/scoped"])).await.unwrap();

    assert_eq!(stdout(&sandbox, "tiny && env local && scoped").await, "tiny\nlocal\n@team/scoped");
    assert!(server.requests().iter().all(|request| request.contains("authorization")));
    assert_eq!(
        stdout(&sandbox, "env | grep secret; grep -rl secret /opt/packages; true").await,
        ""
    );
}

#[tokio::test]
async fn a_sandbox_can_be_let_install_for_itself() {
    let names =
        |host: Host| host.registry_hosts().into_iter().map(String::from).collect::<Vec<_>>();
    assert_eq!(names(host()), ["files.pythonhosted.org", "pypi.org", "registry.npmjs.org"]);

    let mut fixture = Fixture::new();
    let server = Server::start().await;
    server.publish_wheel("tiny", &[]);
    server.publish_module("tiny", "true");
    let host = server.mirroring_host();
    let private_exceptions = vec![server.address.parse().unwrap()];
    fixture.spec.network =
        Some(Egress { hosts: Hosts::Only(host.registry_hosts()), private_exceptions });
    host.share_mirrors(&mut fixture.spec);
    host.share_node(&mut fixture.spec).await.unwrap();
    let sandbox = start_with(&fixture, &host, &Packages::default()).await.unwrap();
    stdout(&sandbox, "unset no_proxy NO_PROXY; pip download tiny && npm install tiny").await;
}

#[tokio::test]
async fn a_node_in_somebodys_home_is_shown_without_its_neighbours() {
    let fixture = Fixture::new();
    let server = Server::start().await;
    let found =
        std::process::Command::new("node").args(["-p", "process.execPath"]).output().unwrap();
    let node = Path::new(str::from_utf8(&found.stdout).unwrap().trim());
    let npm = node.with_file_name("npm").canonicalize().unwrap();
    let programs = fixture.folder_with("bin", "neighbour", "");
    install_program(node, &programs.join("node"));
    std::os::unix::fs::symlink(npm, programs.join("npm")).unwrap();

    server.publish_module("tiny", "command -v node >seen");
    let wanted = packages(&[], &["tiny"]);
    let host = server.mirroring_host().with_node(programs.join("node"));
    let sandbox = start_with(&fixture, &host, &wanted).await.unwrap();
    let script = "tiny && npx --version >/dev/null && cat $NODE_PATH/tiny/seen && ls /opt/node";
    assert_eq!(stdout(&sandbox, script).await, "tiny\n/opt/node/node\nnode\nnode_modules");

    let error =
        start_with(&fixture, &host.with_node(programs.join("none")), &wanted).await.unwrap_err();
    assert!(error.remedy().unwrap().contains("Install Node.js"));
}
