//! Telling from a model's tool calls which skills it reads and which it runs.
//!
//! Commands are read as a shell would, as far as `cd`, plain variables and patterns go. A path that
//! a program works out for itself is not seen.

use std::collections::HashMap;

use crate::conversation::{ToolCall, text_of};
use crate::paths::resolve_path;
use crate::prompt::Listing;
use crate::tools::code_execution::WORKING_FOLDER;

/// Programs that run the file that they are given.
const INTERPRETERS: [&str; 14] = [
    "bash", "sh", "zsh", "source", ".", "python", "node", "deno", "bun", "ruby", "perl", "Rscript",
    "uv", "php",
];
/// Words that come before the program.
const PREFIXES: [&str; 12] = [
    "env", "time", "exec", "nohup", "timeout", "command", "then", "do", "else", "if", "export", "{",
];
/// Programs that look at names and not at contents.
const BYSTANDERS: [&str; 9] = ["ls", "find", "tree", "stat", "test", "[", "echo", "du", "touch"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    Run,
}

/// What is known of one persistent shell.
pub struct Watch {
    folder: String,
    variables: HashMap<String, String>,
}

impl Default for Watch {
    fn default() -> Self {
        Self { folder: WORKING_FOLDER.into(), variables: HashMap::new() }
    }
}

impl Watch {
    /// What `call` does to each of `skills`, each once.
    pub fn observe<'a>(
        &mut self,
        call: &ToolCall,
        skills: impl IntoIterator<Item = &'a Listing>,
    ) -> Vec<(Touch, &'a Listing)> {
        let field = |name: &str| text_of(&call.input[name]);
        let paths = match (call.name.as_str(), field("command")) {
            ("read", _) => vec![(Touch::Read, resolve_path(WORKING_FOLDER, field("file_path")))],
            ("grep", _) | (crate::tools::code_execution::EDITOR, "view") => {
                vec![(Touch::Read, resolve_path(WORKING_FOLDER, field("path")))]
            }
            ("bash" | crate::tools::code_execution::SHELL, script) => {
                if call.input["restart"] == true {
                    *self = Self::default();
                }
                script
                    .split(['\n', ';', '|', '&', '(', ')', '`'])
                    .flat_map(|command| self.follow(command))
                    .collect()
            }
            _ => Vec::new(),
        };
        let touches = |skill: &'a Listing| {
            let has = |touch: &Touch| {
                paths.iter().any(|(kind, path)| kind == touch && is_within(path, skill.folder()))
            };
            [Touch::Read, Touch::Run]
                .into_iter()
                .filter(has)
                .map(|touch| (touch, skill))
                .collect::<Vec<_>>()
        };
        skills.into_iter().flat_map(touches).collect()
    }

    fn follow(&mut self, command: &str) -> Vec<(Touch, String)> {
        let command = self.variables.iter().fold(
            command.replace(['"', '\''], ""),
            |command, (name, value)| {
                command.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
            },
        );
        let mut words =
            command.split([' ', '\t', '<', '>', ',']).filter(|word| !word.is_empty()).peekable();
        while let Some(word) = words.next_if(|word| {
            word.contains('=') || PREFIXES.contains(word) || word.parse::<u32>().is_ok()
        }) {
            if let Some((name, value)) = word.split_once('=').filter(|(name, value)| {
                !name.is_empty() && value.len() < 256 && self.variables.len() < 64
            }) {
                self.variables.insert(name.to_owned(), value.to_owned());
            }
        }
        let Some(program) = words.next() else { return Vec::new() };
        let mut arguments = words.filter(|word| !word.starts_with('-') && *word != "run");
        if program == "cd" || program == "pushd" {
            self.folder = resolve_path(&self.folder, arguments.next().unwrap_or("/"));
            return Vec::new();
        } else if BYSTANDERS.contains(&program) {
            return Vec::new();
        }
        let name = program.rsplit('/').next().unwrap_or(program);
        let is_interpreter = INTERPRETERS.contains(&name) || name.starts_with("python");
        let first = if is_interpreter {
            arguments.next()
        } else {
            Some(program).filter(|program| program.contains('/'))
        };
        // What stands alone between brackets is an argument of a call in some other language.
        let touch = |path: &str| {
            if path.to_lowercase().ends_with(".md") { Touch::Read } else { Touch::Run }
        };
        let paths = first.map(|path| (touch(path), path)).into_iter().chain(
            arguments.filter(|word| word.contains(['/', '.', '*'])).map(|path| (Touch::Read, path)),
        );
        paths.map(|(touch, path)| (touch, resolve_path(&self.folder, path))).collect()
    }
}

/// Whether `path`, which may be a pattern, leads to a file in `folder`.
fn is_within(path: &str, folder: &str) -> bool {
    if !path.contains(['*', '?', '[']) {
        return path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
    }
    let mut parts = path.split('/');
    let matches = |name| {
        parts
            .next()
            .is_some_and(|part| glob::Pattern::new(part).is_ok_and(|pattern| pattern.matches(name)))
    };
    folder.split('/').all(matches) && parts.next().is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn commands_are_followed_through_folders_variables_and_patterns() {
        let skills = ["pdf", "pdf-2"].map(|name| Listing {
            location: format!("/skills/{name}/SKILL.md"),
            name: name.into(),
            description: String::new(),
        });
        let mut watch = Watch::default();
        for (command, expected) in [
            ("cat /skills/pdf/SKILL.md", "Read pdf"),
            ("head -5 ../skills/*/SKILL.md", "Read pdf, Read pdf-2"),
            ("ls /skills/pdf/scripts; echo /skills/pdf/x", ""),
            ("timeout 9 python3 -u '/skills/pdf-2/run.py' in.pdf > out.txt", "Run pdf-2"),
            ("python3 -c \"print(open('/skills/pdf/FORMS.md').read())\"", "Read pdf"),
            ("S=/skills/pdf; bash \"$S/go.sh\"", "Run pdf"),
            ("cd /skills/pdf-2", ""),
            ("cat SKILL.md && ./scripts/go", "Read pdf-2, Run pdf-2"),
        ] {
            let call = ToolCall {
                id: String::new(),
                name: "bash".into(),
                input: json!({"command": command}),
            };
            let seen: Vec<_> = watch
                .observe(&call, &skills)
                .iter()
                .map(|(touch, skill)| format!("{touch:?} {}", skill.name))
                .collect();
            assert_eq!(seen.join(", "), expected, "{command}");
        }
    }
}
