//! The settings files of pip and npm, read as the variables that stand for their entries.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::variables::NPM_PREFIX;

type Environment = BTreeMap<String, String>;

/// Every entry, those that take precedence last.
pub(crate) fn read(environment: &Environment) -> Vec<(String, String)> {
    let path = |name: &str| {
        environment.get(name).or_else(|| environment.get(&name.to_lowercase())).map(PathBuf::from)
    };
    let in_home = |name: &str| Some(path("HOME")?.join(name));
    let configuration = path("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
    let pip_files = [
        Some("/etc/xdg/pip/pip.conf".into()),
        Some("/etc/pip.conf".into()),
        in_home(".pip/pip.conf"),
        configuration.map(|folder| folder.join("pip/pip.conf")),
        path("PIP_CONFIG_FILE"),
    ];
    let npm_files = [
        Some("/etc/npmrc".into()),
        Some("/usr/etc/npmrc".into()),
        Some("/usr/local/etc/npmrc".into()),
        path("NPM_CONFIG_GLOBALCONFIG"),
        path("NPM_CONFIG_USERCONFIG").or_else(|| in_home(".npmrc")),
    ];
    // That is pip's way to be told to read no file at all.
    let is_pip_bare = path("PIP_CONFIG_FILE") == Some("/dev/null".into());
    let pip = if is_pip_bare { String::new() } else { joined(pip_files) };
    let mut entries = [pip_section(&pip, "global"), pip_section(&pip, "install")].concat();
    entries.extend(joined(npm_files).lines().filter_map(|line| npm_entry(line, environment)));
    entries
}

fn joined(files: impl IntoIterator<Item = Option<PathBuf>>) -> String {
    let texts = files.into_iter().filter_map(|path| std::fs::read_to_string(path?).ok());
    texts.collect::<Vec<_>>().join("\n")
}

fn pip_section(text: &str, wanted: &str) -> Vec<(String, String)> {
    let mut entries = Vec::<(String, String)>::new();
    let mut is_wanted = false;
    let mut entry_indent = None;
    for line in text.lines().filter(|line| !is_comment(line)) {
        let indent = line.len() - line.trim_start().len();
        let line = line.trim();
        if let Some(section) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            (is_wanted, entry_indent) = (section == wanted, None);
        } else if entry_indent.is_some_and(|above| indent > above)
            && let Some((_, value)) = entries.last_mut()
        {
            value.extend([if value.is_empty() { "" } else { " " }, line]);
        } else if is_wanted && let Some((key, value)) = line.split_once(['=', ':']) {
            let name = format!("PIP_{}", key.trim().to_uppercase().replace('-', "_"));
            entries.push((name, value.trim().to_owned()));
            entry_indent = Some(indent);
        }
    }
    entries
}

fn npm_entry(line: &str, environment: &Environment) -> Option<(String, String)> {
    let (key, value) = line.split_once('=').filter(|_| !is_comment(line))?;
    let key = key.trim();
    let key = if key.contains(':') { key.to_owned() } else { key.replace('-', "_") };
    // Tokens are usually kept out of the file, as `${NAME}`.
    let mut pieces = value.trim().trim_matches(['"', '\'']).split("${");
    let mut value = pieces.next()?.to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once('}')?;
        value.extend([environment.get(name)?, rest]);
    }
    Some((format!("{NPM_PREFIX}{key}"), value))
}

fn is_comment(line: &str) -> bool {
    line.trim_start().chars().next().is_none_or(|first| matches!(first, '#' | ';'))
}
