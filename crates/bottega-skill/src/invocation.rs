//! A skill that the user calls by name, as in `/name arguments`.

use crate::Manifest;

impl Manifest {
    /// Whether a model may be told of the skill, and choose it.
    pub fn is_for_model(&self) -> bool {
        self.flag("disable-model-invocation") != Some(true)
    }

    /// Whether a user may call the skill by name.
    pub fn is_for_user(&self) -> bool {
        self.flag("user-invocable") != Some(false)
    }

    /// The instructions, with Claude Code's placeholders filled in for a skill that is in `folder`.
    /// If none of them takes the arguments, those follow. No command in the text is run.
    pub fn invoke(&self, arguments: &str, folder: &str) -> String {
        let words = shlex::split(arguments)
            .unwrap_or_else(|| arguments.split_whitespace().map(str::to_owned).collect());
        let mut values = vec![("{CLAUDE_SKILL_DIR}".to_owned(), folder)];
        let names = self.argument_names();
        for (place, word) in words.iter().enumerate() {
            values.extend(
                [format!("ARGUMENTS[{place}]"), place.to_string()]
                    .map(|name| (name, word.as_str())),
            );
        }
        values.extend(
            names
                .into_iter()
                .enumerate()
                .map(|(place, name)| (name, words.get(place).map_or("", String::as_str))),
        );
        values.push(("ARGUMENTS".to_owned(), arguments));

        let mut pieces = self.body().split('$');
        let (mut text, mut took_arguments) = (pieces.next().unwrap_or_default().to_owned(), false);
        for piece in pieces {
            let continues = |name: &str, rest: &str| {
                !name.ends_with(['}', ']'])
                    && rest.starts_with(|next: char| next.is_alphanumeric() || next == '_')
            };
            let found = values.iter().enumerate().find_map(|(place, (name, value))| {
                Some((
                    place,
                    *value,
                    piece.strip_prefix(name.as_str()).filter(|rest| !continues(name, rest))?,
                ))
            });
            let (place, value, rest) = found.unwrap_or((0, "$", piece));
            took_arguments |= place > 0;
            text.extend([value, rest]);
        }
        if !took_arguments && !arguments.is_empty() {
            text.extend(["\n\nARGUMENTS: ", arguments]);
        }
        text
    }

    /// `arguments` is a list, or names with spaces between.
    fn argument_names(&self) -> Vec<String> {
        let value = self
            .section("arguments")
            .and_then(|section| self.frontmatter().text()[section].split_once(':'));
        let names = value
            .map_or("", |(_, names)| names)
            .split(|character: char| !character.is_alphanumeric() && !"_-".contains(character));
        names.filter(|name| !matches!(*name, "" | "-")).map(str::to_owned).collect()
    }

    /// The lines of the file that a top-level key and its value take, without the last line end.
    pub(crate) fn section(&self, key: &str) -> Option<std::ops::Range<usize>> {
        let (front, first) = (self.frontmatter(), self.keys().find(|(name, _)| *name == key)?.1);
        let next = self.keys().map(|(_, line)| line).filter(|line| *line > first).min();
        let offset = |line: usize| {
            front.text().split_inclusive('\n').take(line - 1).map(str::len).sum::<usize>()
        };
        let (start, end) = (
            offset(first),
            offset(next.unwrap_or(front.first_line() + front.yaml().lines().count())),
        );
        Some(start..start + front.text()[start..end].trim_end().len())
    }
}
