//! A registry of tiny packages on loopback, for the real pip and npm.

use std::process::Command;

use bottega_sandbox::{Host, Variables};
use serde_json::json;

use crate::server::Server;
use crate::support::host;

/// Writes a zip or a gzipped tar to standard output, from pairs of names and contents.
const ARCHIVER: &str = "import io, sys, tarfile, zipfile
files, out = list(zip(sys.argv[2::2], sys.argv[3::2])), io.BytesIO()
with zipfile.ZipFile(out, 'w') if sys.argv[1] == 'zip' else tarfile.open(None, 'w:gz', out) as archive:
    for name, text in files:
        if sys.argv[1] == 'zip': archive.writestr(name, text); continue
        entry = tarfile.TarInfo(name); entry.size = len(text)
        archive.addfile(entry, io.BytesIO(text.encode()))
sys.stdout.buffer.write(out.getvalue())";

fn archive(format: &str, files: &[(&str, &str)]) -> Vec<u8> {
    let files = files.iter().flat_map(|(name, text)| [name, text]);
    let mut command = Command::new("/usr/bin/python3");
    let output = command.args(["-c", ARCHIVER, format]).args(files).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

/// The file name and contents of a wheel whose module and program both say its name.
pub(crate) fn wheel(name: &str, requires: &[&str]) -> (String, Vec<u8>) {
    let info = |file: &str| format!("{name}-99.dist-info/{file}");
    let requires: String =
        requires.iter().flat_map(|other| ["Requires-Dist: ", other, "\n"]).collect();
    let files: [(&str, &str); 5] = [
        (&format!("{name}.py"), &format!("def main(): print('{name}')")),
        (
            &info("METADATA"),
            &format!("Metadata-Version: 2.1\nName: {name}\nVersion: 99\n{requires}"),
        ),
        (&info("WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
        (&info("entry_points.txt"), &format!("[console_scripts]\n{name} = {name}:main\n")),
        (&info("RECORD"), ""),
    ];
    (format!("{name}-99-py3-none-any.whl"), archive("zip", &files))
}

impl Server {
    /// A host whose operator has made this server the mirror for both installers.
    pub(crate) fn mirroring_host(&self) -> Host {
        let mirrors =
            [("PIP_INDEX_URL", self.url("/simple")), ("npm_config_registry", self.url("/"))];
        host().with_variables(Variables::from_iter(mirrors))
    }

    pub(crate) fn publish_wheel(&self, name: &str, requires: &[&str]) {
        let (file, contents) = wheel(name, requires);
        self.put(&format!("/simple/{name}/"), format!("<a href='/{file}'>{file}</a>"));
        self.put(&format!("/{file}"), contents);
    }

    /// Publishes a package whose module and program both say its name.
    pub(crate) fn publish_module(&self, name: &str, postinstall: &str) {
        let bare = name.rsplit('/').next().unwrap();
        let tarball = format!("/{name}.tgz");
        let manifest = json!({
            "name": name,
            "version": "1.0.0",
            "bin": {bare: "cli.js"},
            "scripts": {"postinstall": postinstall},
            "dist": {"tarball": self.url(&tarball)},
        });
        let files: [(&str, &str); 3] = [
            ("package/package.json", &manifest.to_string()),
            ("package/index.js", &format!("module.exports = '{name}'")),
            ("package/cli.js", "#!/usr/bin/env node\nconsole.log(require('.'))"),
        ];
        self.put(&tarball, archive("tar", &files));
        let listing = json!({
            "name": name,
            "dist-tags": {"latest": "1.0.0"},
            "versions": {"1.0.0": manifest},
        });
        self.put(&format!("/{}", name.replace('/', "%2f")), listing.to_string());
    }
}
