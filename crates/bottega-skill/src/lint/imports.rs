//! Scripts that cannot run in a sandbox, which has no network to install anything from.

use std::collections::HashSet;

use crate::diagnostic::excerpt;
use crate::{Bundle, Code, Diagnostic, decode};

const NODE_MODULES: &str = "assert async_hooks buffer child_process cluster console constants \
     crypto dgram dns events fs http http2 https module net os path perf_hooks process punycode \
     querystring readline repl stream string_decoder timers tls tty url util v8 vm \
     worker_threads zlib";

pub(super) fn check(
    bundle: &Bundle,
    has_module: &dyn Fn(&str) -> bool,
    found: &mut Vec<Diagnostic>,
) {
    // The skill's own modules, and those already reported.
    let mut known: HashSet<String> = HashSet::new();
    for file in bundle.files() {
        let is_python = match file.path().rsplit('.').next() {
            Some("py") => true,
            Some("js" | "mjs" | "cjs") => false,
            _ => continue,
        };
        if known.is_empty() {
            known.extend(
                bundle
                    .files()
                    .iter()
                    .flat_map(|file| file.path().split(['/', '.']))
                    .map(str::to_owned),
            );
        }
        let text = decode(file.contents()).unwrap_or_default();
        let (mut start, mut is_in_string) = (0, false);
        for line in text.split_inclusive('\n') {
            let modules = if is_python {
                python_imports(line)
            } else {
                node_import(line).into_iter().collect()
            };
            for module in modules.into_iter().filter(|_| !is_in_string) {
                let is_there = if is_python {
                    has_module(module)
                } else {
                    NODE_MODULES.split(' ').any(|name| name == module)
                };
                if !is_there && known.insert(module.to_owned()) {
                    let remedy = "Use what the sandbox has, include the module in the skill, or list it \
                         in an environment's `packages`";
                    let fault = Diagnostic::new(
                        Code::ImportMissing,
                        file.path(),
                        format!("the sandbox has no `{}`", excerpt(module)),
                        remedy,
                    );
                    found.push(fault.over(&text, start..start + line.trim_end().len()));
                }
            }
            is_in_string ^= is_python && line.matches("\"\"\"").count() % 2 == 1;
            start += line.len();
        }
    }
}

/// An indented import is left alone: it is usually optional, or guarded.
fn python_imports(line: &str) -> Vec<&str> {
    let names = match line.split('#').next().and_then(|code| code.split_once(' ')) {
        Some(("import", names)) => names,
        Some(("from", rest)) => rest.split_once(" import").map_or("", |(name, _)| name),
        _ => "",
    };
    let top_levels = names.split(',').filter_map(|name| name.trim().split([' ', '.', ';']).next());
    top_levels.filter(|name| !name.is_empty()).collect()
}

fn node_import(line: &str) -> Option<&str> {
    let rest = line
        .split_once("require(")
        .or_else(|| line.strip_prefix("import ")?.split_once(" from "))?
        .1;
    let name = rest.strip_prefix(['"', '\''])?.split(['"', '\'']).next()?;
    let package = if name.starts_with('@') { name } else { name.split('/').next()? };
    Some(package).filter(|package| {
        !package.is_empty()
            && !package.starts_with('.')
            && !package.contains(':')
            && !line.starts_with([' ', '\t', '/'])
    })
}

pub(super) fn has_windows_shebang(contents: &[u8]) -> bool {
    contents.starts_with(b"#!")
        && contents.split(|byte| *byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"))
}

pub(super) fn check_line_ends(bundle: &Bundle, found: &mut Vec<Diagnostic>) {
    for file in bundle.files().iter().filter(|file| has_windows_shebang(file.contents())) {
        let message =
            "this script has Windows line ends, with which Linux cannot find its interpreter";
        found.push(
            Diagnostic::new(
                Code::ScriptLineEnds,
                file.path(),
                message,
                "Save it with LF line ends",
            )
            .on_line(1),
        );
    }
}
