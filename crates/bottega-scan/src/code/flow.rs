//! What is known of each variable, function and file, from one statement to the next.

use std::collections::HashMap;

use super::statements::Statement;
use super::{Language, signs};
use crate::Capabilities;
use crate::pattern::patterns;

/// Enough for a URL and a path, and little enough that a long script stays linear.
const MAX_STRING_BYTES: usize = 400;
const MAX_SECRETS: usize = 8;

patterns! {
    FUNCTION: "def|function|=>|() |()\t|(){" => r"^(?:async\s+)?def\s+(\w+)|\bfunction\s+(\w+)|^(?:export\s+)?(?:const|let|var)\s+(\w+)\s*=\s*(?:async\s*)?(?:\([^()]*\)|\w+)\s*=>\s*$|^(\w+)\(\)\s*\{";
    /// Gives the names that a statement binds.
    BINDS: "" => r"^(?:(?:export|const|let|var|local|readonly)\s+)*\$?([\w.]+(?:\s*,\s*\w+)*)(?:\[[^=]*\])?\s*(?::[\w\[\], |]+)?\+?=[^=]|\bas\s+(\w+)\s*:|^for\s*\(?\s*(?:const |let |var )?\[?([\w, ]+?)\]?\s+(?:in|of)\b|^(\w+)\.(?:append|extend|update|add|push|write|attach|set_content)\(|\.then\(\s*\(?(\w+)\)?\s*=>\s*$";
    REPLACES: "" => r"^(?:(?:export|const|let|var|local|readonly)\s+)*\w+\s*=[^=]|\bas\s+\w+\s*:|^for\b";
    SHELL_NAME: "" => r"\$\{?(\w+)|([\w./~-]*[./][\w./-]+|\b\w+\b)";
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
    /// Whether the shell's rules apply to `taint.strings`: in a script of it, or where a program starts one.
    pub is_command: bool,
    pub uses_network: bool,
    /// What is run as code here, if anything is.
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

struct Function {
    name: String,
    level: usize,
    /// What its own names hid, to be put back when it ends.
    hidden: Vec<(String, Option<Taint>)>,
}

pub(super) struct Flow {
    is_shell: bool,
    names: HashMap<String, Taint>,
    open: Vec<Function>,
}

impl Flow {
    pub(super) fn new(language: Language) -> Self {
        Self { is_shell: language.is_shell(), names: HashMap::new(), open: Vec::new() }
    }

    pub(super) fn has_functions(&self, statements: &[Statement]) -> bool {
        !self.is_shell && statements.iter().any(|statement| FUNCTION.is_in(&statement.code))
    }

    pub(super) fn step<'a>(&mut self, statement: &'a Statement) -> Step<'a> {
        self.enter(statement);
        let bound = BINDS.all(&statement.code).next();
        let replaces = REPLACES.is_in(&statement.code);
        let used = bound.as_ref().filter(|_| replaces).map_or([&*statement.code, ""], |bound| {
            [&statement.code[..bound.start], &statement.code[bound.end..]]
        });
        let mut taint = Taint { strings: statement.strings.clone(), ..Taint::default() };
        for code in used {
            self.gather(code, &mut taint);
        }
        let step = self.observe(statement, taint);

        // What a server answers is not what it was sent, and a program's output is not its arguments.
        let mut result = if step.uses_network {
            Taint { is_downloaded: true, ..Taint::default() }
        } else {
            Taint { sends: false, ..step.taint.clone() }
        };
        if step.is_command && !self.is_shell && !step.uses_network {
            result = Taint {
                is_secret_store: signs::SECRET_FILE.is_in(&result.strings),
                ..Taint::default()
            };
        }
        for name in bound.iter().flat_map(|bound| statement.code[bound.clone()].split(',')) {
            self.bind(name.trim(), &result, replaces);
        }
        if self.is_shell {
            signs::OUTPUT_FILE.texts(&statement.text).filter(|file| *file != "/dev/null").for_each(
                |file| {
                    self.bind(
                        file_key(file),
                        &Taint { strings: String::new(), ..result.clone() },
                        false,
                    );
                },
            );
        } else if let Some(file) = statement
            .code
            .split_once("urlretrieve(")
            .and_then(|(_, arguments)| arguments.rsplit(',').next())
        {
            self.bind(file.trim_matches([' ', ')']), &result, false);
        }
        self.summarize(&step, &result);
        step
    }

    /// Adds what the statement itself reads, and sees what it does with all of it.
    fn observe<'a>(&self, statement: &'a Statement, mut taint: Taint) -> Step<'a> {
        let Statement { text, code, .. } = statement;
        let is_command = self.is_shell || signs::SPAWNS.is_in(code);
        let sends = taint.sends || (!self.is_shell && signs::NETWORK.is_in(code));
        let uses_network = sends
            || (is_command
                && signs::NETWORK_IN_SHELL.is_in(if self.is_shell {
                    text
                } else {
                    &taint.strings
                }));

        taint.secrets.extend(signs::SECRET_VARIABLE.texts(text).map(str::to_owned));
        taint.is_secret_store |= (is_command || signs::READS.is_in(code))
            && signs::SECRET_FILE.is_in(&without_identities(&taint.strings))
            || signs::WHOLE_DOTENV.is_in(text)
            || (is_command && signs::WHOLE_ENVIRONMENT_IN_SHELL.is_in(&statement.strings))
            || (!is_command
                && signs::WHOLE_ENVIRONMENT.is_in(code)
                && !code.contains(" in os.environ"))
            || code.contains(" in os.environ.items()");
        taint.is_decoded |= (is_command && signs::DECODES_IN_SHELL.is_in(&statement.strings))
            || (!self.is_shell && signs::DECODES.is_in(text));

        let mut runs = None;
        let pipes = is_command
            && signs::RUNS_INPUT_IN_SHELL.is_in(if self.is_shell {
                text
            } else {
                taint.strings.trim()
            });
        let runs_text = is_command
            && !self.is_shell
            && (code.contains("shell=True")
                || code.contains("os.system")
                || code.contains("execSync")
                || text.contains("\"-c\""));
        if pipes || (!self.is_shell && signs::EVALUATES.is_in(code)) {
            runs =
                Some(Taint { is_downloaded: taint.is_downloaded || uses_network, ..taint.clone() });
        } else if runs_text {
            runs = Some(taint.clone());
        } else if self.is_shell {
            let written: Vec<_> = signs::OUTPUT_FILE.texts(text).map(file_key).collect();
            runs = signs::RUNS_FILE_IN_SHELL.texts(text).map(file_key).find_map(|file| {
                if written.contains(&file) {
                    return Some(Taint { is_downloaded: uses_network, ..taint.clone() });
                }
                self.names.get(file).filter(|_| !text.starts_with(&format!("{file}="))).cloned()
            });
        }
        Step { statement, taint, is_command, uses_network, runs, is_shell: self.is_shell }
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
            let (before, name, after) =
                (&rest[..start], &rest[start..start + length], &rest[start + length..]);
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
                taint.merge(&Taint {
                    is_secret_store: known.is_secret_store && !is_picked,
                    sends: known.sends && after.starts_with('('),
                    ..known.clone()
                });
            }
            rest = after;
        }
    }

    fn bind(&mut self, name: &str, taint: &Taint, replaces: bool) {
        let (is_local, name) =
            (!self.is_shell && !name.starts_with("self."), name.trim_start_matches("self."));
        let earlier = self.names.remove(name);
        let mut merged = earlier.clone().filter(|_| !replaces).unwrap_or_default();
        merged.merge(taint);
        self.names.insert(name.to_owned(), merged);
        if let Some(function) = self.open.last_mut().filter(|_| is_local && replaces) {
            function.hidden.push((name.to_owned(), earlier));
        }
    }

    fn enter(&mut self, statement: &Statement) {
        while let Some(ended) = self.open.pop_if(|function| statement.level <= function.level) {
            for (name, earlier) in ended.hidden.into_iter().rev() {
                match earlier {
                    Some(taint) => self.names.insert(name, taint),
                    None => self.names.remove(&name),
                };
            }
        }
        if let Some(name) = FUNCTION.texts(&statement.code).next().filter(|_| !self.is_shell) {
            self.open.push(Function {
                name: name.to_owned(),
                level: statement.level,
                hidden: Vec::new(),
            });
        }
    }

    /// A function stands for what it returns, and for where it sends.
    fn summarize(&mut self, step: &Step, result: &Taint) {
        let Some(function) =
            self.open.last().filter(|function| step.statement.level > function.level)
        else {
            return;
        };
        let mut summary = if step.statement.code.starts_with("return") {
            result.clone()
        } else {
            Taint::default()
        };
        if step.uses_network {
            summary.merge(&Taint {
                sends: true,
                strings: step.taint.strings.clone(),
                ..Taint::default()
            });
        } else if !step.statement.code.starts_with("return") {
            return;
        }
        self.names.entry(function.name.clone()).or_default().merge(&summary);
    }
}

fn file_key(file: &str) -> &str {
    file.trim_start_matches("./").trim_matches(['$', '{', '}'])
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
