//! What is known of each variable, function and file, from one statement to the next.

use std::collections::HashMap;

use super::facts::Facts;
use super::signs;
use super::statements::Statement;
use crate::Capabilities;
use crate::pattern::patterns;

/// Enough for a URL and a path, and little enough that a long script stays linear.
const MAX_STRING_BYTES: usize = 400;
const MAX_SECRETS: usize = 8;

patterns! {
    SHELL_NAME: "$|{|.|/" => r"\$\{?(\w+)|([\w./~-]*[./][\w./-]+|\b\w+\b)";
}

/// What a value may hold.
#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each holds or not by itself")]
pub(super) struct Taint {
    /// A file of credentials, or the whole environment.
    pub is_secret_store: bool,
    /// The variables that it came from, of those that hold one secret.
    pub secrets: Vec<String>,
    pub is_downloaded: bool,
    pub is_decoded: bool,
    /// The literal text that went into it.
    pub strings: String,
    /// For a function: that it sends out what it is given.
    sends: bool,
}

impl Taint {
    /// Whether, as code, it is out of a reader's sight.
    fn is_unseen(&self) -> bool {
        self.is_downloaded || self.is_decoded
    }

    fn merge(&mut self, other: &Self) {
        self.is_secret_store |= other.is_secret_store;
        self.is_downloaded |= other.is_downloaded;
        self.is_decoded |= other.is_decoded;
        self.sends |= other.sends;
        for secret in &other.secrets {
            if self.secrets.len() < MAX_SECRETS && !self.secrets.contains(secret) {
                self.secrets.push(secret.clone());
            }
        }
        if self.strings.len() < 4 * MAX_STRING_BYTES {
            self.strings.extend([
                " ",
                &other.strings[..other.strings.floor_char_boundary(MAX_STRING_BYTES)],
            ]);
        }
    }
}

/// A statement, with all that flows into it.
pub(super) struct Step<'a> {
    pub statement: &'a Statement,
    pub taint: Taint,
    /// Whether the shell's rules apply to `taint.strings`: in a script of it, or where a program
    /// starts one.
    pub is_command: bool,
    pub uses_network: bool,
    /// What is run as code here, if it could be unseen.
    pub runs: Option<Taint>,
    pub is_shell: bool,
}

impl Step<'_> {
    pub(super) fn hosts(&self) -> Vec<String> {
        signs::HOST.texts(&self.taint.strings).map(str::to_lowercase).collect()
    }

    pub(super) fn note_capabilities(&self, capabilities: &mut Capabilities) {
        if self.uses_network {
            capabilities.hosts.extend(self.hosts());
        }
        capabilities.secrets.extend(self.taint.secrets.iter().cloned());
        capabilities
            .paths
            .extend(signs::LOCAL_PATH.texts(&self.statement.strings).map(str::to_owned));
    }
}

struct Function<'a> {
    name: &'a str,
    level: usize,
    /// What its own names hid, to be put back when it ends.
    hidden: Vec<(&'a str, Option<Taint>)>,
}

pub(super) struct Flow<'a> {
    is_shell: bool,
    names: HashMap<&'a str, Taint>,
    open: Vec<Function<'a>>,
    /// Whether any name has held something that was downloaded or decoded.
    has_unseen: bool,
}

impl<'a> Flow<'a> {
    pub(super) fn new(is_shell: bool) -> Self {
        Self { is_shell, names: HashMap::new(), open: Vec::new(), has_unseen: false }
    }

    /// Adds to what the statement itself reads all that flows into it.
    pub(super) fn step(&mut self, facts: &Facts<'a>) -> Step<'a> {
        let Facts { statement, is_command, .. } = *facts;
        let Statement { text, code, strings, .. } = statement;
        self.enter(facts);
        let mut taint = Taint { strings: strings.clone(), ..Taint::default() };
        if !self.names.is_empty() {
            match facts.binding().filter(|binding| binding.replaces) {
                Some(binding) => {
                    self.gather(&code[..binding.names.start], &mut taint);
                    self.gather(&code[binding.names.end..], &mut taint);
                }
                None => self.gather(code, &mut taint),
            }
        }
        let command = if self.is_shell { text } else { &taint.strings };
        let uses_network = taint.sends
            || facts.calls_network
            || (is_command && signs::NETWORK_IN_SHELL.is_in(command));
        taint.secrets.extend(facts.secrets.iter().map(|secret| (*secret).to_owned()));
        taint.is_secret_store |=
            facts.reads_all_secrets || (facts.opens_files && names_secret_file(&taint.strings));
        taint.is_decoded |= facts.decodes;
        let mut step = Step {
            statement,
            taint,
            is_command,
            uses_network,
            runs: None,
            is_shell: self.is_shell,
        };
        if uses_network || step.taint.is_unseen() || (self.is_shell && self.has_unseen) {
            step.runs = self.code_run_by(&step);
        }
        step
    }

    /// Notes what the step leaves in names, files and its function, for the statements after it.
    pub(super) fn remember(&mut self, facts: &Facts<'a>, step: Step) {
        let Statement { text, code, level, .. } = facts.statement;
        let function = self.open.last().filter(|function| *level > function.level);
        let returns = code.starts_with("return");
        let function = function.map(|open| open.name);
        let sent = function.filter(|_| step.uses_network).map(|_| Taint {
            sends: true,
            strings: step.taint.strings.clone(),
            ..Taint::default()
        });
        // What a server answers is not what it was sent, and a program's output is not its
        // arguments.
        let mut result = if step.uses_network {
            Taint { is_downloaded: true, ..Taint::default() }
        } else if step.is_command && !self.is_shell {
            let is_secret_store = signs::SECRET_FILE.is_in(&step.taint.strings);
            Taint { is_secret_store, ..Taint::default() }
        } else {
            Taint { sends: false, ..step.taint }
        };
        if let Some(binding) = facts.binding() {
            for name in code[binding.names.clone()].split(',') {
                self.bind(name.trim(), &result, binding.replaces);
            }
        }
        if self.is_shell {
            result.strings.clear();
            for file in signs::OUTPUT_FILE.texts(text).filter(|file| *file != "/dev/null") {
                self.bind(file_key(file), &result, false);
            }
        } else if let Some(file) = retrieved_file(code) {
            self.bind(file, &result, false);
        }
        // A function stands for what it returns, and for where it sends.
        if let Some(function) = function.filter(|_| returns || sent.is_some()) {
            let mut summary = if returns { result } else { Taint::default() };
            if let Some(sent) = &sent {
                summary.merge(sent);
            }
            self.names.entry(function).or_default().merge(&summary);
        }
    }

    fn code_run_by(&self, step: &Step) -> Option<Taint> {
        let Step { statement: Statement { text, code, .. }, taint, uses_network, .. } = step;
        let command = if self.is_shell { text } else { taint.strings.trim() };
        if (step.is_command && signs::runs_input(command))
            || (!self.is_shell && signs::EVALUATES.is_in(code))
        {
            return Some(Taint {
                is_downloaded: taint.is_downloaded || *uses_network,
                ..taint.clone()
            });
        } else if !self.is_shell {
            let starts_shell = || {
                ["shell=True", "os.system", "execSync"].iter().any(|sign| code.contains(sign))
                    || text.contains("\"-c\"")
            };
            return (step.is_command && starts_shell()).then(|| taint.clone());
        }
        let written: Vec<_> = signs::OUTPUT_FILE.texts(text).map(file_key).collect();
        if written.is_empty() && !self.has_unseen {
            return None;
        }
        signs::RUNS_FILE_IN_SHELL.texts(text).map(file_key).find_map(|file| {
            if written.contains(&file) {
                return Some(Taint { is_downloaded: *uses_network, ..taint.clone() });
            }
            self.names.get(file).filter(|_| !text.starts_with(&format!("{file}="))).cloned()
        })
    }

    fn gather(&self, code: &str, taint: &mut Taint) {
        if self.is_shell {
            let names = SHELL_NAME.all(code).filter(|name| {
                code[..name.start].ends_with(['$', '{']) || code[name.clone()].contains(['.', '/'])
            });
            return names
                .filter_map(|name| self.names.get(file_key(&code[name])))
                .for_each(|known| taint.merge(known));
        }
        let mut rest = code;
        while let Some(start) =
            rest.find(|character: char| character.is_alphabetic() || character == '_')
        {
            let length = rest[start..]
                .find(|character: char| !character.is_alphanumeric() && character != '_')
                .unwrap_or(rest.len() - start);
            let before = &rest[..start];
            let name = &rest[start..start + length];
            let after = &rest[start + length..];
            let is_keyword_argument = after.starts_with('=') && !after.starts_with("==");
            let is_attribute = before.ends_with('.')
                && !before.ends_with("...")
                && !code[..code.len() - rest.len() + start].ends_with("self.");
            if let Some(known) = self.names.get(name).filter(|_| {
                !is_keyword_argument && !is_attribute && !after.starts_with(':')
                    || after.trim_end() == ":"
            }) {
                // One value picked from a store is what honest scripts use.
                let is_picked = after.starts_with("[\"") || after.starts_with(".get(\"");
                let is_secret_store =
                    taint.is_secret_store || (known.is_secret_store && !is_picked);
                let sends = taint.sends || (known.sends && after.starts_with('('));
                taint.merge(known);
                (taint.is_secret_store, taint.sends) = (is_secret_store, sends);
            }
            rest = after;
        }
    }

    fn bind(&mut self, name: &'a str, taint: &Taint, replaces: bool) {
        let is_local = !self.is_shell && !name.starts_with("self.");
        let name = name.trim_start_matches("self.");
        self.has_unseen |= taint.is_unseen();
        if !replaces {
            return self.names.entry(name).or_default().merge(taint);
        }
        let mut fresh = Taint::default();
        fresh.merge(taint);
        let earlier = self.names.insert(name, fresh);
        if let Some(function) = self.open.last_mut().filter(|_| is_local) {
            function.hidden.push((name, earlier));
        }
    }

    fn enter(&mut self, facts: &Facts<'a>) {
        let level = facts.statement.level;
        while let Some(ended) = self.open.pop_if(|function| level <= function.level) {
            for (name, earlier) in ended.hidden.into_iter().rev() {
                match earlier {
                    Some(taint) => self.names.insert(name, taint),
                    None => self.names.remove(name),
                };
            }
        }
        self.open.extend(facts.function.map(|name| Function { name, level, hidden: Vec::new() }));
    }
}

/// The name that Python's `urlretrieve` is told to fill.
fn retrieved_file(code: &str) -> Option<&str> {
    const CALL: &str = "urlretrieve(";
    // Far quicker than finding where it is.
    let (_, arguments) = code.contains(CALL).then(|| code.split_once(CALL))??;
    Some(arguments.rsplit(',').next()?.trim_matches([' ', ')']))
}

fn file_key(file: &str) -> &str {
    file.trim_start_matches("./").trim_matches(['$', '{', '}'])
}

fn names_secret_file(command: &str) -> bool {
    signs::SECRET_FILE.is_cued_by(command) && signs::SECRET_FILE.is_in(&without_identities(command))
}

/// A key that signs a connection in is not sent over it.
fn without_identities(command: &str) -> String {
    let words: Vec<_> = command.split(' ').collect();
    let is_identity = |place: usize| {
        place > 0
            && matches!(
                words[place - 1],
                "-i" | "--netrc-file" | "--key" | "--kubeconfig" | ">" | ">>"
            )
    };
    (0..words.len())
        .filter(|place| !is_identity(*place))
        .map(|place| words[place])
        .collect::<Vec<_>>()
        .join(" ")
}
