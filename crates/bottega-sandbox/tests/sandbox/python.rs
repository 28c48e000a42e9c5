//! The Python runtime, in the user's real cache folder so that it is downloaded only once.

use std::path::{Path, PathBuf};

use bottega_sandbox::{Limits, PythonRuntime, Spec};

use crate::support::{Fixture, python, refused, stdout};

pub(crate) const CACHE: &str = ".cache/bottega";

pub(crate) fn cache_folder() -> PathBuf {
    std::env::home_dir().unwrap().join(CACHE)
}

pub(crate) async fn runtime() -> PythonRuntime {
    let runtime = PythonRuntime::new(&cache_folder());
    let (first, second) = tokio::join!(runtime.build(|_| {}), runtime.build(|_| {}));
    first.and(second).unwrap();
    assert!(runtime.is_ready());
    runtime
}

#[test]
fn a_runtime_that_is_not_built_adds_nothing() {
    let runtime = PythonRuntime::new(Path::new("/no/such/cache"));
    let mut spec = Spec::default();
    assert!(!runtime.is_ready() && !runtime.apply(&mut spec) && spec.mounts.is_empty());
}

#[tokio::test]
async fn every_way_to_start_python_gets_the_runtime() {
    let mut fixture = Fixture::new();
    assert!(runtime().await.apply(&mut fixture.spec));
    let sandbox = fixture.start().await;
    let program = b"#!/usr/bin/env python3\nimport sys, xlrd; print(sys.prefix)";
    sandbox.write_file("script", program).await.unwrap();
    for script in ["python script", "python3 script", "chmod +x script; ./script"] {
        assert_eq!(stdout(&sandbox, script).await, "/opt/python");
    }
    stdout(&sandbox, "tqdm --version && pip check && ls /opt/python/lib/*/*/xlrd/__pycache__")
        .await;
    refused(&sandbox, "touch /opt/python/new", "Read-only").await;
}

#[tokio::test]
async fn the_packages_work_under_modest_limits() {
    let limits = Limits { memory_mib: 1024, processes: 64, ..Limits::default() };
    let mut fixture = Fixture::with_limits(limits);
    runtime().await.apply(&mut fixture.spec);
    let modules = PythonRuntime::packages().into_iter().map(|package| match package {
        "pillow" => "PIL",
        "scikit-learn" => "sklearn.linear_model",
        other => other.trim_start_matches("python-"),
    });
    let program = format!(
        "import {}, matplotlib.pyplot as plot, reportlab.pdfgen.canvas as canvas
plot.plot(numpy.ones((300, 300)) @ numpy.ones(300)); plot.savefig('plot.png')
page = canvas.Canvas('page.pdf'); page.drawString(9, 9, 'words'); page.save()
print(pdfplumber.open('page.pdf').pages[0].extract_text())
print(joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (-1, -2)))",
        modules.collect::<Vec<_>>().join(", ")
    );
    let sandbox = fixture.start_on(&crate::support::host().without_cgroups()).await;
    assert_eq!(stdout(&sandbox, &python(&program)).await, "words\n[1, 2]");
    assert_eq!(sandbox.list_folder(".").await.unwrap(), ["page.pdf", "plot.png"]);
}
