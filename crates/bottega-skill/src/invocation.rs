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
        let mut text = pieces.next().unwrap_or_default().to_owned();
        let mut took_arguments = false;
        for piece in pieces {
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
}

/// Whether `rest` makes a longer placeholder of `name`, such as that of an argument that is
/// missing.
fn continues(name: &str, rest: &str) -> bool {
    let is_index =
        || rest.strip_prefix('[').is_some_and(|index| index.starts_with(char::is_numeric));
    (name == "ARGUMENTS" && is_index())
        || (!name.ends_with(['}', ']'])
            && rest.starts_with(|next: char| next.is_alphanumeric() || next == '_'))
}

#[cfg(test)]
mod tests {
    use crate::{Manifest, Policy};

    #[test]
    fn placeholders_are_filled_and_those_without_an_argument_stay() {
        for (body, expected) in [
            ("$ARGUMENTS; $1, $ARGUMENTS[0], $to", "one 'and two'; and two, one, and two"),
            ("$0 $2 $ARGUMENTS[2] $total", "one $2 $ARGUMENTS[2] $total"),
            ("${CLAUDE_SKILL_DIR}/go", "/skills/a/go\n\nARGUMENTS: one 'and two'"),
        ] {
            let text = format!("---\nname: a\ndescription: b\narguments: [from, to]\n---\n{body}");
            let manifest = Manifest::parse(text.as_bytes(), None, Policy::Strict).unwrap();
            assert_eq!(manifest.invoke("one 'and two'", "/skills/a"), expected);
        }
    }
}
