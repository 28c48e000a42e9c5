//! Converting a file with LibreOffice, where it is installed and asked for.

use std::io;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use bottega_docs_core::{Error, Pagination, Result, Source, write_atomically};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

const TIMEOUT: Duration = Duration::from_mins(5);
/// Where it is on Linux, and on macOS and Windows, whose installers leave the PATH alone.
const PROGRAMS: [&str; 4] = [
    "soffice",
    "libreoffice",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.com",
];

/// The file in the format of an extension, such as `pdf` or `docx`.
pub(crate) fn convert(source: &Source, extension: &str, pagination: Pagination) -> Result<Vec<u8>> {
    let failed = |error: io::Error| {
        Error::unexpected(format!("cannot run LibreOffice: {error}"))
            .hint("install it so that `soffice` is on the PATH, or leave out --engine")
    };
    let folder = tempfile::Builder::new().prefix("bottega-docs-").tempdir().map_err(failed)?;
    let copy = folder.path().join("document").with_extension(source.extension());
    let output = folder.path().join("output");
    write_atomically(&copy, &source.bytes)?;
    // A profile of its own keeps it from handing the job to a LibreOffice that is open already.
    let profile = folder.path().join("profile");
    write_atomically(
        &profile.join("user/registrymodifications.xcu"),
        settings(pagination).as_bytes(),
    )?;
    let path = profile.to_string_lossy().replace('\\', "/");
    let address = utf8_percent_encode(path.trim_start_matches('/'), NON_ALPHANUMERIC)
        .to_string()
        .replace("%2F", "/");
    let start = |program| {
        Command::new(program)
            .arg(format!("-env:UserInstallation=file:///{address}"))
            .args(["--headless", "--norestore", "--convert-to", extension, "--outdir"])
            .args([&output, &copy])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    };
    let child = PROGRAMS[1..]
        .iter()
        .fold(start(PROGRAMS[0]), |child, program| child.or_else(|_| start(program)));
    if !ends_in_time(child.map_err(failed)?).map_err(failed)? {
        return Err(Error::input(format!(
            "LibreOffice did not finish within {} seconds",
            TIMEOUT.as_secs()
        )));
    }
    std::fs::read(output.join("document").with_extension(extension)).map_err(|_| {
        Error::input(format!(
            "LibreOffice could not turn `{}` into a .{extension} file",
            source.path.display()
        ))
        .hint(
            "the file may be damaged or encrypted, or LibreOffice may lack Writer, Calc or Impress",
        )
    })
}

/// A document may neither run macros nor pull in the files and addresses that it links to.
fn settings(pagination: Pagination) -> String {
    let items = [
        ("Security/Scripting", "DisableMacrosExecution", true),
        ("Security/Scripting", "BlockUntrustedRefererLinks", true),
        ("Filter/PDF/Export", "ExportHiddenSlides", pagination == Pagination::Screen),
        ("Filter/PDF/Export", "SinglePageSheets", pagination == Pagination::Screen),
    ];
    let item = |(path, name, value)| {
        format!(
            r#"<item oor:path="/org.openoffice.Office.Common/{path}"><prop oor:name="{name}" oor:op="fuse"><value>{value}</value></prop></item>"#
        )
    };
    format!(
        r#"<oor:items xmlns:oor="http://openoffice.org/2001/registry">{}</oor:items>"#,
        items.map(item).concat()
    )
}

fn ends_in_time(mut child: Child) -> io::Result<bool> {
    let started = Instant::now();
    while started.elapsed() < TIMEOUT {
        if child.try_wait()?.is_some() {
            return Ok(true);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    // The child is only a launcher, which ends the real program if it is asked and not killed.
    #[cfg(unix)]
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::TERM,
    )?;
    #[cfg(not(unix))]
    child.kill()?;
    child.wait().map(|_| false)
}
