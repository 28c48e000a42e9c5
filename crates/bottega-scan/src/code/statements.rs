//! Cutting code into statements, without its comments.

use super::Language;

/// A minified file is one line. It is cut here, so that what is near stays near.
const MAX_BYTES: usize = 4000;
/// Most statements fit in this without growing.
const USUAL_BYTES: usize = 56;

#[derive(Default)]
pub(super) struct Statement {
    /// Counted from 0.
    pub line: usize,
    /// Its indentation, or in JavaScript how many blocks are open.
    pub level: usize,
    pub text: String,
    /// The same without the insides of strings, but for what they interpolate.
    pub code: String,
    /// Those insides.
    pub strings: String,
}

pub(super) fn split(text: &str, language: Language) -> Vec<Statement> {
    match language {
        Language::Prose => {
            let spans: Vec<_> = text.split('`').skip(1).step_by(2).collect();
            let start =
                || super::signs::COMMAND_IN_PROSE.find(text).map(|found| &text[found.start..]);
            if spans.is_empty() { start().into_iter().collect() } else { spans }
                .into_iter()
                .map(|span| command(0, span))
                .collect()
        }
        Language::Shell => commands(text),
        Language::Python | Language::JavaScript => {
            Splitter { is_python: language == Language::Python, ..Splitter::default() }.split(text)
        }
    }
}

fn command(line: usize, text: &str) -> Statement {
    let level = text.len() - text.trim_start().len();
    let text = text.trim().trim_start_matches("$ ");
    let text = &text[..text.floor_char_boundary(4 * MAX_BYTES)];
    Statement {
        line,
        level,
        text: text.to_owned(),
        code: text.to_owned(),
        strings: text.to_owned(),
    }
}

fn commands(text: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut pending = String::new();
    let mut first = 0;
    let mut lines = text.lines().enumerate();
    while let Some((place, line)) = lines.next() {
        if pending.is_empty() {
            first = place;
        }
        if line.trim_start().starts_with('#') {
            continue;
        }
        let line = line
            .split_once(" # ")
            .filter(|(code, _)| code.matches(['"', '\'']).count() % 2 == 0)
            .map_or(line, |(code, _)| code)
            .trim_end();
        pending.push_str(line.trim_end_matches('\\'));
        // What a here-document writes to a file belongs to the command that writes it.
        if let Some(end) = super::signs::WRITTEN_DOCUMENT.texts(line).next() {
            lines
                .clone()
                .map(|(_, line)| line)
                .take_while(|line| line.trim() != end)
                .take(30)
                .for_each(|line| pending.extend([" ", line]));
        }
        if !line.ends_with(['\\', '|']) || pending.len() > MAX_BYTES {
            statements.push(command(first, &std::mem::take(&mut pending)));
        }
    }
    statements.extend((!pending.is_empty()).then(|| command(first, &pending)));
    statements
}

#[derive(Default)]
struct Splitter {
    is_python: bool,
    done: Vec<Statement>,
    current: Statement,
    line: usize,
    /// The brackets that are open within the statement.
    depth: usize,
    /// For each open block of JavaScript, the depth around it.
    blocks: Vec<usize>,
}

impl Splitter {
    fn split(mut self, text: &str) -> Vec<Statement> {
        let mut rest = text;
        while let Some(character) = rest.chars().next() {
            let mut length = character.len_utf8();
            let until = |end: &str| rest[1..].find(end).map_or(rest.len(), |place| place + 1);
            match character {
                '#' if self.is_python => length = until("\n"),
                '/' if !self.is_python && rest.starts_with("//") => length = until("\n"),
                '/' if !self.is_python && rest.starts_with("/*") => {
                    length = (until("*/") + 2).min(rest.len());
                }
                '"' | '\'' | '`' => length = self.string(rest),
                '\n' if self.depth == 0 && !self.goes_on(&rest[1..]) => self.end(),
                ';' if self.depth == 0 => self.end(),
                '{' if !self.is_python && self.opens_block() => {
                    self.end();
                    self.blocks.push(std::mem::take(&mut self.depth));
                }
                '}' if !self.is_python && self.depth == 0 => {
                    self.end();
                    self.depth = self.blocks.pop().unwrap_or(0);
                }
                _ if self.current.text.is_empty() && character.is_whitespace() => {
                    self.current.level += 1;
                }
                _ => length = self.plain(rest),
            }
            if matches!(character, '\n' | '/' | '"' | '\'' | '`') {
                self.line += memchr::memchr_iter(b'\n', &rest.as_bytes()[..length]).count();
            }
            rest = &rest[length..];
            if self.current.text.len() > MAX_BYTES {
                self.end();
                self.depth = 0;
            }
        }
        self.end();
        self.done
    }

    fn goes_on(&self, next: &str) -> bool {
        self.current.text.ends_with(['\\', '=', '+'])
            || (!self.is_python && next.trim_start_matches([' ', '\t']).starts_with('.'))
    }

    fn opens_block(&self) -> bool {
        let before = self.current.code.trim_end();
        !before.ends_with(['(', '=', ',', ':', '[', '?', '|'])
            && !["return", "const", "let", "var", "import"]
                .iter()
                .any(|word| before.ends_with(word))
    }

    fn push(&mut self, text: &str, code: &str) {
        if self.current.text.is_empty() {
            self.current.line = self.line;
            self.current.text.reserve(USUAL_BYTES);
            self.current.code.reserve(USUAL_BYTES);
        }
        self.current.text.push_str(text);
        self.current.code.push_str(code);
    }

    /// Takes the first character, and those after it that can neither start nor end anything. Gives
    /// their length.
    fn plain(&mut self, rest: &str) -> usize {
        let room = rest.ceil_char_boundary(MAX_BYTES + 1 - self.current.text.len());
        let is_special =
            |byte| matches!(byte, b'#' | b'/' | b'"' | b'\'' | b'`' | b'\n' | b';' | b'{' | b'}');
        let next = rest.as_bytes()[1..room].iter().position(|byte| is_special(*byte));
        let run = &rest[..next.map_or(room, |place| place + 1)];
        for byte in run.bytes() {
            match byte {
                b'(' | b'[' | b'{' => self.depth += 1,
                b')' | b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
        self.push(run, run);
        run.len()
    }

    /// Takes the string that `rest` starts with, and gives its length.
    fn string(&mut self, rest: &str) -> usize {
        let quote = if self.is_python && (rest.starts_with("\"\"\"") || rest.starts_with("'''")) {
            &rest[..3]
        } else {
            &rest[..1]
        };
        let (bytes, mut end) = (rest.as_bytes(), quote.len());
        while end < bytes.len()
            && !bytes[end..].starts_with(quote.as_bytes())
            && (bytes[end] != b'\n' || quote.len() == 3 || quote == "`")
        {
            end += 1 + usize::from(bytes[end] == b'\\');
        }
        let inside = &rest[quote.len()..rest.ceil_char_boundary(end)];
        let length = quote.len()
            + inside.len()
            + if rest[quote.len() + inside.len()..].starts_with(quote) { quote.len() } else { 0 };
        let interpolates = quote == "`" || self.current.code.ends_with(['f', 'F']);
        let shown = &inside[..inside.floor_char_boundary(MAX_BYTES)];
        self.push("\"", "\"");
        if interpolates {
            let holes = inside.split('{').skip(1).filter_map(|hole| Some(hole.split_once('}')?.0));
            self.push("", &holes.take(50).collect::<Vec<_>>().join(" "));
        }
        self.push(shown, "");
        self.push("\"", "\"");
        self.current.strings.extend([shown, " "]);
        length
    }

    fn end(&mut self) {
        let mut statement = std::mem::take(&mut self.current);
        if !self.is_python {
            statement.level = self.blocks.len();
        }
        // A string alone is documentation.
        if !matches!(statement.code.trim(), "" | "\"\"" | "r\"\"") {
            self.done.push(statement);
        }
    }
}
