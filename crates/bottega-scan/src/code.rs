//! Following data through shell, Python and JavaScript, from where it is read to where it is sent
//! or run.
//!
//! Skills hold fragments as often as programs, so there is no parser. `statements` cuts code into
//! statements, `facts` says what each does by itself, `flow` carries what is known of each name
//! from one to the next, and `judge` looks at each statement with that knowledge.

mod facts;
mod flow;
mod judge;
mod signs;
mod statements;

use crate::document::{self, Framing, Setting};
use crate::notes::Notes;
use facts::Facts;
use flow::Flow;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Shell,
    Python,
    JavaScript,
    /// A line of text, in which commands may stand.
    Prose,
}

impl Language {
    pub(crate) fn of_file(path: &str, text: &str) -> Option<Self> {
        let interpreter =
            text.strip_prefix("#!").and_then(|rest| rest.lines().next()).map(|line| {
                let known = [
                    ("python", Self::Python),
                    ("node", Self::JavaScript),
                    ("deno", Self::JavaScript),
                    ("bun", Self::JavaScript),
                ];
                known
                    .into_iter()
                    .find(|(name, _)| line.contains(name))
                    .map_or(Self::Shell, |(_, language)| language)
            });
        interpreter.or_else(|| Self::named(path.rsplit_once('.')?.1))
    }

    /// A block that names no language that is known here is read as commands.
    pub(crate) fn of_fence(opening: &str) -> Self {
        Self::named(
            opening.trim_matches(['`', '~', ' ']).split([' ', '{', ',']).next().unwrap_or_default(),
        )
        .unwrap_or(Self::Shell)
    }

    fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "sh" | "bash" | "zsh" | "ps1" | "bat" | "cmd" => Some(Self::Shell),
            "py" | "python" | "python3" | "pth" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "ts" | "jsx" | "tsx" | "javascript" | "typescript" => {
                Some(Self::JavaScript)
            }
            _ => None,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Shell | Self::Prose => "shell",
            Self::Python => "Python",
            Self::JavaScript => "JavaScript",
        }
    }

    fn is_shell(self) -> bool {
        matches!(self, Self::Shell | Self::Prose)
    }
}

pub(crate) struct Passage<'a> {
    pub text: &'a str,
    pub language: Language,
    pub first_line: usize,
    /// None for a whole script, which no words around it can excuse.
    pub setting: Option<Setting<'a>>,
}

pub(crate) fn check(passage: &Passage, notes: &mut Notes) {
    if !signs::is_worth_following(passage.text) {
        return;
    }
    let statements = statements::split(passage.text, passage.language);
    let is_shell = passage.language.is_shell();
    let all: Vec<_> = statements.iter().map(|statement| Facts::of(statement, is_shell)).collect();
    let mut flow = Flow::new(is_shell);
    // A function may be called above where it is defined.
    if all.iter().any(|facts| facts.function.is_some()) {
        for facts in &all {
            let step = flow.step(facts);
            flow.remember(facts, step);
        }
    }
    for (place, facts) in all.iter().enumerate() {
        let (step, statement) = (flow.step(facts), facts.statement);
        if passage.language != Language::Prose {
            step.note_capabilities(&mut notes.capabilities);
        }
        if let Some(charge) = judge::judge(&step, passage.setting.is_none())
            && let Some(charge) = passage.framing(statement).weigh(charge)
        {
            notes.charge(charge, passage.first_line + statement.line, &statement.text);
        }
        if place + 1 < all.len() {
            flow.remember(facts, step);
        }
    }
}

impl Passage<'_> {
    fn framing(&self, statement: &statements::Statement) -> Framing {
        let Some(setting) = &self.setting else { return Framing::Plain };
        if self.language == Language::Prose {
            let start = self.text.find(statement.text.trim()).unwrap_or(0);
            return setting.framing(&self.text[..start], &self.text[start..]);
        }
        // A comment beside it speaks for it as much as the text above the block.
        let nearby = self
            .text
            .lines()
            .skip(statement.line.saturating_sub(4))
            .take(statement.line.min(4) + 1);
        let mut comments =
            nearby.filter_map(|line| Some(line.split_once("# ").or(line.split_once("// "))?.1));
        if comments.any(document::is_warning) { Framing::Warning } else { setting.framing("", "") }
    }
}
