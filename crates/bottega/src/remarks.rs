//! What `check` and `scan` say of files, for people and for code hosts.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use bottega_skill::lint::Severity;
use clap::ValueEnum;
use console::style;
use serde_json::{Value, json};

use crate::terminal::{self, one_line};

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Output {
    #[default]
    Text,
    Json,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

pub(crate) struct Remark {
    pub rule: String,
    pub severity: Severity,
    pub file: PathBuf,
    pub line: Option<usize>,
    /// Within the file's decoded text.
    pub span: Option<Range<usize>>,
    pub message: String,
    pub help: String,
}

/// Where a skill's file is, given the skill's folder or zip. A fault may name the skill itself.
pub(crate) fn locate(skill: &Path, file: &str) -> PathBuf {
    path_clean::clean(if Path::new(file).starts_with(skill) {
        file.into()
    } else {
        skill.join(file)
    })
}

impl Remark {
    fn level(&self) -> &'static str {
        if self.severity == Severity::Error { "error" } else { "warning" }
    }

    /// One line, as an editor can follow it.
    pub(crate) fn brief(&self) -> String {
        let level = if self.severity == Severity::Error {
            style("error").red()
        } else {
            style("warning").yellow()
        };
        let place = one_line(&self.file.to_string_lossy())
            + &self.line.map_or(String::new(), |line| format!(":{line}"));
        format!("{place}: {}[{}]: {}", level.bold(), self.rule, one_line(&self.message))
    }

    /// With the line at fault, if the file can be read.
    pub(crate) fn in_full(&self) -> String {
        let bytes = self.line.and_then(|_| std::fs::read(&self.file).ok()).unwrap_or_default();
        let text = bottega_skill::decode(&bytes).unwrap_or_default();
        let path = one_line(&self.file.to_string_lossy());
        let whole_line = || {
            let mut lines = text.split_inclusive('\n');
            let start = lines.by_ref().take(self.line? - 1).map(str::len).sum::<usize>();
            Some(start..start + lines.next()?.trim_end().len())
        };
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let group = Group::with_title(level.primary_title(one_line(&self.message)).id(&self.rule));
        let group = match (
            self.span.clone().or_else(whole_line).filter(|span| text.get(span.clone()).is_some()),
            self.line,
        ) {
            (Some(span), _) => group.element(
                Snippet::source(&*text).path(&path).annotation(AnnotationKind::Primary.span(span)),
            ),
            (None, Some(line)) => group.element(Origin::path(&path).line(line)),
            (None, None) => group.element(Origin::path(&path)),
        };
        let renderer =
            if console::colors_enabled() { Renderer::styled() } else { Renderer::plain() };
        renderer.term_width(120).render(&[group.element(Level::HELP.message(one_line(&self.help)))])
            + "\n"
    }

    fn for_github(&self) -> String {
        let escape =
            |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let file = escape(&self.file.to_string_lossy()).replace(':', "%3A").replace(',', "%2C");
        let text = escape(&format!("{}\n{}", self.message, self.help));
        format!(
            "::{} file={file},line={},title={}::{text}",
            self.level(),
            self.line.unwrap_or(1),
            self.rule
        )
    }

    fn for_sarif(&self) -> Value {
        let names = self.file.to_string_lossy();
        let names: Vec<_> = names
            .split('/')
            .map(|name| {
                form_urlencoded::byte_serialize(name.as_bytes())
                    .collect::<String>()
                    .replace('+', "%20")
            })
            .collect();
        let uri =
            format!("{}{}", if self.file.is_absolute() { "file://" } else { "" }, names.join("/"));
        json!({
            "ruleId": self.rule,
            "level": self.level(),
            "message": {
                "text": format!("{}. {}", self.message, self.help).replace('{', "{{").replace('}', "}}"),
            },
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": uri},
                        "region": {"startLine": self.line.unwrap_or(1)},
                    },
                },
            ],
        })
    }
}

pub(crate) fn print_for_github(remarks: &[Remark]) {
    terminal::data_part(
        remarks.iter().map(|remark| remark.for_github() + "\n").collect::<String>(),
    );
}

pub(crate) fn print_sarif(remarks: &[Remark]) {
    let rules: BTreeSet<_> = remarks.iter().map(|remark| &remark.rule).collect();
    let rules: Value = rules.into_iter().map(|id| json!({"id": id})).collect();
    let driver = json!({"name": "bottega", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let run = json!({
        "tool": {"driver": driver},
        "results": remarks.iter().map(Remark::for_sarif).collect::<Value>(),
    });
    terminal::json(
        &json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}),
    );
}
