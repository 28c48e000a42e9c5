//! Gathering declarations: those that are named, and all that they refer to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bottega_server::GitHosts;
use bottega_skill::MANIFEST_FILE;
use serde_json::{Value, json};

use super::skill::{TOOLING, Upload};
use super::{Declaration, Kind, Link, Lock, document, lock};
use crate::failure::Failure;
use crate::{built_in, git};

/// The lists in an agent that may hold paths, and what those lead to.
const REFERENCES: [(&str, Kind); 3] = [
    ("/skills", Kind::Skill),
    ("/multiagent/agents", Kind::Agent),
    ("/multiagent/subagents/predefined_agents", Kind::Agent),
];

pub(crate) struct Loader<'a> {
    lock: &'a Lock,
    hosts: GitHosts,
    /// Whether skills from GitHub move on from the commits that they are held at.
    upgrades: bool,
    /// Each comes after those that it refers to.
    loaded: Vec<Declaration>,
    /// None while it is being loaded.
    kinds: HashMap<String, Option<Kind>>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(lock: &'a Lock, hosts: GitHosts, upgrades: bool) -> Self {
        Self { lock, hosts, upgrades, loaded: Vec::new(), kinds: HashMap::new() }
    }

    /// Everything, in the order in which to make it.
    pub(crate) fn finish(mut self) -> Vec<Declaration> {
        self.loaded.sort_by_key(|declaration| declaration.kind);
        self.loaded
    }

    /// Adds a file, a skill, all that is declared under a folder, or whatever a pattern matches.
    pub(crate) fn add(&mut self, path: &Path) -> Result<(), Failure> {
        for path in expand(&std::env::current_dir()?, &path.to_string_lossy())? {
            if path.is_dir() && !is_skill(&path) {
                self.walk(&path)?;
            } else {
                drop(self.load(&path)?);
            }
        }
        Ok(())
    }

    /// Loads one declaration, and gives its key and its kind.
    pub(crate) fn load(&mut self, path: &Path) -> Result<(String, Kind), Failure> {
        let path = path_clean::clean(std::path::absolute(path)?);
        let path =
            if path.ends_with(MANIFEST_FILE) { path.parent().unwrap_or(&path) } else { &path };
        self.once(self.lock.key_of(path), |loader, key| {
            if path.is_dir() {
                return skill(key, path, None);
            }
            let (kind, body) = document::declaration(path)?;
            let mut declaration = Declaration {
                key,
                kind,
                body: body.into(),
                links: Vec::new(),
                skill: None,
                pin: None,
            };
            if kind == Kind::Agent {
                let folder = path.parent().unwrap_or(path);
                include_tools(&mut declaration.body, folder)?;
                for (list, kind) in REFERENCES {
                    loader
                        .link(&mut declaration, list, kind, folder)
                        .map_err(|failure| failure.about(list[1..].replace('/', ".")))?;
                }
            }
            Ok(declaration)
        })
    }

    fn once(
        &mut self,
        key: String,
        read: impl FnOnce(&mut Self, String) -> Result<Declaration, Failure>,
    ) -> Result<(String, Kind), Failure> {
        match self.kinds.get(&key) {
            Some(Some(kind)) => return Ok((key, *kind)),
            Some(None) => {
                return Err(Failure::input(format_args!("{key} refers to itself"))
                    .hint("an agent joins its own roster as {type: self}"));
            }
            None => self.kinds.insert(key.clone(), None),
        };
        let declaration = read(self, key.clone()).map_err(|failure| failure.about(&key))?;
        let kind = declaration.kind;
        self.kinds.insert(key.clone(), Some(kind));
        self.loaded.push(declaration);
        Ok((key, kind))
    }

    fn walk(&mut self, folder: &Path) -> Result<(), Failure> {
        let mut entries = std::fs::read_dir(folder)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .map_err(|error| Failure::at(folder, error))?;
        entries.sort_by_key(std::fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('.') || TOOLING.contains(&name.as_str()) || name == lock::NAME {
                continue;
            }
            if is_declared(&path) {
                self.load(&path)?;
            } else if entry.file_type()?.is_dir() {
                self.walk(&path)?;
            }
        }
        Ok(())
    }

    /// Turns the paths, URLs and bare identifiers in one of an agent's lists into references.
    fn link(
        &mut self,
        agent: &mut Declaration,
        list: &str,
        kind: Kind,
        folder: &Path,
    ) -> Result<(), Failure> {
        let Some(Value::Array(items)) = agent.body.pointer_mut(list) else { return Ok(()) };
        for item in std::mem::take(items) {
            let Some(target) = item.as_str().or(item["path"].as_str()) else {
                items.push(item);
                continue;
            };
            if !item["version"].is_null() && item["version"] != "latest" {
                return Err(Failure::input(format_args!(
                    "{target}: beside a path, `version` can only be `latest`"
                )));
            }
            let is_bare = !target.contains(['/', '.']) && !folder.join(target).exists();
            if is_bare && target.starts_with(&format!("{}_", kind.name())) {
                items.push(kind.reference(target, None));
            } else if is_bare && kind == Kind::Skill && built_in::has(target) {
                items.push(json!({"type": "anthropic", "skill_id": target}));
            } else {
                for key in self.load_targets(target, kind, folder)? {
                    agent.links.push(Link {
                        place: format!("{list}/{}", items.len()),
                        key,
                        kind,
                        is_pinned: item["version"].is_null(),
                    });
                    items.push(Value::Null);
                }
            }
        }
        Ok(())
    }

    fn load_targets(
        &mut self,
        target: &str,
        kind: Kind,
        folder: &Path,
    ) -> Result<Vec<String>, Failure> {
        let loaded = if lock::is_url(target) {
            vec![self.once(target.to_owned(), |loader, url| loader.fetch(url))?]
        } else {
            let mut paths = expand(folder, target)?;
            // A pattern means those of its matches that are of the kind wanted.
            paths.retain(|path| !is_pattern(target) || kind != Kind::Agent || !is_skill(path));
            paths.retain(|path| !is_pattern(target) || kind != Kind::Skill || is_skill(path));
            paths.iter().map(|path| self.load(path)).collect::<Result<_, _>>()?
        };
        match loaded.iter().find(|(_, found)| *found != kind) {
            Some((key, found)) => Err(Failure::input(format_args!(
                "{key} declares a resource of type {}, not {}",
                found.name(),
                kind.name()
            ))),
            None if loaded.is_empty() => {
                Err(Failure::input(format_args!("{target} matches no {}", kind.name())))
            }
            None => Ok(loaded.into_iter().map(|(key, _)| key).collect()),
        }
    }

    fn fetch(&self, url: String) -> Result<Declaration, Failure> {
        let pinned = self.lock.pin(&url).filter(|_| !self.upgrades);
        let checkout = git::Address::parse(&url).checkout(pinned, &self.hosts)?;
        skill(url, &checkout.folder()?, Some(checkout.pin.clone()))
    }
}

fn skill(key: String, folder: &Path, pin: Option<git::Pin>) -> Result<Declaration, Failure> {
    Ok(Declaration {
        key,
        kind: Kind::Skill,
        body: json!({}),
        links: Vec::new(),
        skill: Some(Upload::read(folder)?),
        pin,
    })
}

fn is_skill(path: &Path) -> bool {
    path.ends_with(MANIFEST_FILE)
        || [MANIFEST_FILE, "skill.md"].iter().any(|name| path.join(name).is_file())
}

fn is_declared(path: &Path) -> bool {
    is_skill(path) || (path.is_file() && document::is_declaration(path))
}

fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// The path, or the declarations that the pattern matches.
fn expand(folder: &Path, target: &str) -> Result<Vec<PathBuf>, Failure> {
    let path = folder.join(target);
    match path.metadata() {
        Ok(_) => Ok(vec![path]),
        Err(error) if !is_pattern(target) => Err(Failure::at(target.as_ref(), error)),
        Err(_) => {
            let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(target);
            let matches = glob::glob(&pattern.to_string_lossy())
                .map_err(|error| Failure::at(target.as_ref(), error.msg))?;
            let paths: Vec<_> = matches.flatten().filter(|path| is_declared(path)).collect();
            if paths.is_empty() {
                Err(Failure::input(format_args!("{target} matches nothing")))
            } else {
                Ok(paths)
            }
        }
    }
}

/// Puts the tool or tools that a data file holds in the place of its path.
fn include_tools(agent: &mut Value, folder: &Path) -> Result<(), Failure> {
    let Some(Value::Array(tools)) = agent.get_mut("tools") else { return Ok(()) };
    for tool in std::mem::take(tools) {
        match tool
            .as_str()
            .map(|path| {
                document::read(&folder.join(path))
                    .map_err(|failure| failure.about(path).about("tools"))
            })
            .transpose()?
        {
            Some((Value::Array(included), _)) => tools.extend(included),
            Some((included, _)) => tools.push(included),
            None => tools.push(tool),
        }
    }
    Ok(())
}
