//! Scripts that cannot run in a sandbox, which has no network to install anything from.

use std::collections::HashSet;
use std::ops::Range;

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
        for (module, line) in imports(&text, is_python) {
            let is_there = if is_python {
                has_module(module)
            } else {
                NODE_MODULES.split(' ').any(|name| name == module)
            };
            if !is_there && known.insert(module.to_owned()) {
                let message = format!("the sandbox has no `{}`", excerpt(module));
                let remedy = "Use what the sandbox has, include the module in the skill, or list \
                     it in an environment's `packages`";
                let fault = Diagnostic::new(Code::ImportMissing, file.path(), message, remedy);
                found.push(fault.over(&text, line));
            }
        }
    }
}

/// Each module that a script imports, with its line.
///
/// An indented import is left alone: it is usually optional, or guarded.
fn imports(text: &str, is_python: bool) -> Vec<(&str, Range<usize>)> {
    let quotes: &[&str] = if is_python { &[r#"""""#, "'''"] } else { &["`"] };
    let (mut found, mut start, mut open_quote) = (Vec::new(), 0, None);
    for line in text.split_inclusive('\n') {
        let code = line.split(if is_python { "#" } else { "//" }).next().unwrap_or_default();
        if open_quote.is_none() && !line.starts_with([' ', '\t', '/']) {
            let modules = if is_python { python_imports(code) } else { node_imports(code) };
            let span = start..start + line.trim_end().len();
            found.extend(modules.into_iter().map(|module| (module, span.clone())));
        }
        let is_unpaired = |quote: &&str| line.matches(quote).count() % 2 == 1;
        open_quote = match open_quote {
            Some(quote) => (!is_unpaired(&quote)).then_some(quote),
            None => quotes.iter().copied().find(is_unpaired),
        };
        start += line.len();
    }
    found
}

fn python_imports(code: &str) -> Vec<&str> {
    let statements = code.split(['"', '\'']).next().unwrap_or_default().split(';');
    let lists = statements.filter_map(|statement| match statement.trim().split_once(' ')? {
        ("import", names) => Some(names),
        ("from", rest) => Some(rest.split_once(" import")?.0),
        _ => None,
    });
    let names = lists.flat_map(|names| names.split(','));
    let top_levels = names.filter_map(|name| name.trim().split([' ', '.']).next());
    top_levels
        .filter(|name| name.starts_with(|first: char| first.is_alphabetic() || first == '_'))
        .collect()
}

fn node_imports(code: &str) -> Vec<&str> {
    // A list of names may have begun on an earlier line.
    let statement = code.strip_prefix("import ").or(code.strip_prefix('}'));
    let imported = statement.map(|rest| rest.split_once(" from ").map_or(rest, |(_, name)| name));
    let package = |quoted| {
        let name = str::strip_prefix(quoted, ['"', '\''])?.split(['"', '\'']).next()?;
        let package = if name.starts_with('@') { name } else { name.split('/').next()? };
        (!package.is_empty() && !package.starts_with('.') && !package.contains(':'))
            .then_some(package)
    };
    code.split("require(").skip(1).chain(imported).filter_map(package).collect()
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

#[cfg(test)]
mod tests {
    fn modules(text: &str, is_python: bool) -> Vec<&str> {
        super::imports(text, is_python).into_iter().map(|(module, _)| module).collect()
    }

    #[test]
    fn python_imports_are_told_from_code_and_text_around_them() {
        let script = "import a; print('x; import no', len(y.z))\r\nimport b.c as d, e; from f.g import h\n\
            '''\nimport the data\n\"\"\"\n'''\nfrom . import no\nif x:\n    import no\nimport i, \\\n  j # k";
        assert_eq!(modules(script, true), ["a", "b", "e", "f", "i"]);
    }

    #[test]
    fn node_imports_are_found_in_each_form() {
        let script = "const a = require('a/x'), b = require(\"b\"); // require('no')\nimport 'c';\n\
            import {\n  x,\n} from '@d/e';\nimport y from './no';\nimport z from 'node:no';\n\
            const page = `\nimport no from 'no';\n`;";
        assert_eq!(modules(script, false), ["a", "b", "c", "@d/e"]);
    }
}
