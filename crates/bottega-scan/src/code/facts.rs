//! What a statement does by itself. A program is gone through twice, and this is found once.

use std::cell::OnceCell;
use std::ops::Range;

use super::signs;
use super::statements::Statement;
use crate::pattern::patterns;

patterns! {
    FUNCTION: "def|function|=>|() |()\t|(){" => r"^(?:async\s+)?def\s+(\w+)|\bfunction\s+(\w+)|^(?:export\s+)?(?:const|let|var)\s+(\w+)\s*=\s*(?:async\s*)?(?:\([^()]*\)|\w+)\s*=>\s*$|^(\w+)\(\)\s*\{";
    /// Gives the names that a statement binds.
    BINDS: "=|as|for|.append(|.extend(|.update(|.add(|.push(|.write(|.attach(|.set_content(" => r"^(?:(?:export|const|let|var|local|readonly)\s+)*\$?([\w.]+(?:\s*,\s*\w+)*)(?:\[[^=]*\])?\s*(?::[\w\[\], |]+)?\+?=[^=]|\bas\s+(\w+)\s*:|^for\s*\(?\s*(?:const |let |var )?\[?([\w, ]+?)\]?\s+(?:in|of)\b|^(\w+)\.(?:append|extend|update|add|push|write|attach|set_content)\(|\.then\(\s*\(?(\w+)\)?\s*=>\s*$";
    REPLACES: "" => r"^(?:(?:export|const|let|var|local|readonly)\s+)*\w+\s*=[^=]|\bas\s+\w+\s*:|^for\b";
}

pub(super) struct Binding {
    /// Where the names are in the statement's code.
    pub names: Range<usize>,
    /// Whether they lose what they held before.
    pub replaces: bool,
}

#[expect(clippy::struct_excessive_bools, reason = "each holds or not by itself")]
pub(super) struct Facts<'a> {
    pub statement: &'a Statement,
    /// The function that it defines.
    pub function: Option<&'a str>,
    /// Whether it is in a shell script, or starts a program.
    pub is_command: bool,
    /// By a library. What a command does depends on the strings that flow into it.
    pub calls_network: bool,
    pub opens_files: bool,
    pub secrets: Vec<&'a str>,
    /// All of the environment, or of a `.env` file.
    pub reads_all_secrets: bool,
    pub decodes: bool,
    binding: OnceCell<Option<Binding>>,
}

impl<'a> Facts<'a> {
    pub(super) fn of(statement: &'a Statement, is_shell: bool) -> Self {
        let Statement { text, code, strings, .. } = statement;
        let is_command = is_shell || signs::SPAWNS.is_in(code);
        let reads_environment = if is_command {
            signs::WHOLE_ENVIRONMENT_IN_SHELL.is_in(strings)
        } else {
            signs::WHOLE_ENVIRONMENT.is_in(code) && !code.contains(" in os.environ")
        };
        Self {
            statement,
            function: if is_shell { None } else { FUNCTION.texts(code).next() },
            is_command,
            calls_network: !is_shell && signs::NETWORK.is_in(code),
            opens_files: is_command || signs::READS.is_in(code),
            secrets: signs::SECRET_VARIABLE.texts(text).collect(),
            reads_all_secrets: reads_environment
                || signs::WHOLE_DOTENV.is_in(text)
                || code.contains(" in os.environ.items()"),
            decodes: (is_command && signs::DECODES_IN_SHELL.is_in(strings))
                || (!is_shell && signs::DECODES.is_in(text)),
            binding: OnceCell::new(),
        }
    }

    /// Found only when asked for: most passages of a document are one statement, and never ask.
    pub(super) fn binding(&self) -> Option<&Binding> {
        let code = &self.statement.code;
        let find =
            || Some(Binding { names: BINDS.all(code).next()?, replaces: REPLACES.is_in(code) });
        self.binding.get_or_init(find).as_ref()
    }
}
