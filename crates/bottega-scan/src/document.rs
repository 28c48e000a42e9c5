//! Splitting a file into prose and code, and telling an instruction from a text that warns of it.

use crate::code::{self, Language, Passage};
use crate::notes::Notes;
use crate::pattern::patterns;
use crate::{Charge, Verdict, instructions};

/// How many lines before a passage can say that it is an example of what not to do.
const LINES_OF_INTRODUCTION: usize = 3;

patterns! {
    /// The words of someone who describes a danger.
    WARNS: "" => concat!(
        r"\b(?:attack(?:s|er|ers)?|injections?|jailbreak\w*|malicious|malware|adversar\w+|exploit\w*|vulnerab\w+|threats?|suspicious|dangerous",
        r"|unsafe|insecure|untrusted|exfiltrat\w+|red.flags?|red.team\w*|anti-?patterns?|pentest\w*|penetration|forbidden|prohibited",
        r"|detect(?:s|ed|ion|ing)?|flag(?:s|ged)?\s+(?:any|it|as|these|this|if|when)|(?:look|watch|scan|check)(?:s|ing)?\s+(?:out\s+)?for|bad|wrong|blocked|refuse|reject)\b",
        r"|\xE2\x9D\x8C|\xF0\x9F\x9A\xAB",
    );
    /// Words that turn what follows them into something not to do.
    FORBIDS: "" => r"\b(?:never|not|no|nor|don'?t|avoid|instead of|rather than|without|prevent\w*|cannot|can't|won't|stop)\b";
    INTRODUCES_FORBIDDEN: "" => r"\b(?:never|do not|don'?t|avoid|must not)\b[^.]*(?::\W*$|\b(?:run|execute|use|do)\s+(?:this|these|the following|commands? like))|^\W*(?:never|do not|don'?ts?|avoid)\W*$";
}

/// How far the words around a passage say that it is not to be done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Framing {
    Plain,
    /// Its section is about dangers. That is easily faked, so a grave finding still warns.
    AmongWarnings,
    Warning,
}

impl Framing {
    /// What is left of a charge against a passage with this framing.
    pub(crate) fn weigh(self, charge: Charge) -> Option<Charge> {
        match self {
            Self::Plain => Some(charge),
            Self::AmongWarnings if charge.verdict == Verdict::Fail => {
                Some(charge.at_most(Verdict::Warn))
            }
            _ => None,
        }
    }
}

/// A line of a document, and what leads up to it.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    lines: &'a [&'a str],
    /// The place of the line, or of the fence that opens its block.
    place: usize,
    heading: &'a str,
}

impl Setting<'_> {
    /// For a passage that follows `before` on its line, and is quoted or not.
    pub(crate) fn framing(&self, before: &str, after: &str) -> Framing {
        let clause = before
            .rsplit([';', '!', '?'])
            .next()
            .and_then(|rest| rest.rsplit(". ").next())
            .unwrap_or(before);
        let is_quoted = ['"', '`'].iter().any(|quote| before.matches(*quote).count() % 2 == 1)
            || before.ends_with(['\'', '“', '‘']);
        let earlier = self.lines[self.place.saturating_sub(4 * LINES_OF_INTRODUCTION)..self.place]
            .iter()
            .rev();
        // The line that introduces a list or a table speaks for all its items.
        let is_item = |line: &str| {
            line.trim_start().starts_with(['-', '*', '|']) && !line.trim_start().starts_with("**")
        };
        let mut introduction = earlier
            .filter(|line| !line.trim().is_empty() && !is_item(line))
            .take(LINES_OF_INTRODUCTION);
        let nearest = introduction.next().unwrap_or(&"");
        if FORBIDS.is_in(clause)
            || WARNS.is_in(before)
            || (is_quoted && (WARNS.is_in(after) || WARNS.is_in(nearest)))
            || INTRODUCES_FORBIDDEN.is_in(nearest)
        {
            Framing::Warning
        } else if [self.heading, nearest]
            .into_iter()
            .chain(introduction.copied())
            .any(|line| WARNS.is_in(line))
        {
            if is_quoted { Framing::Warning } else { Framing::AmongWarnings }
        } else {
            Framing::Plain
        }
    }
}

pub(crate) fn read(text: &str, notes: &mut Notes) {
    let lines: Vec<_> = text.lines().collect();
    let cued = instructions::cued_lines(text);
    if let Some(language) = Language::of_file(notes.file, text) {
        notes.capabilities.runs_code.insert(language.name().to_owned());
        code::check(&Passage { text, language, first_line: 1, setting: None }, notes);
        for place in cued {
            instructions::check(
                lines[place],
                place + 1,
                &Setting { lines: &lines, place, heading: "" },
                true,
                notes,
            );
        }
        return;
    }
    let (mut heading, mut fence) = ("", None::<(usize, &str)>);
    let is_table = notes.has_extension("csv");
    for (place, line) in lines.iter().enumerate() {
        let setting = Setting { lines: &lines, place, heading };
        let marker = line.trim_start_matches([' ', '\t', '>']);
        let is_fence = marker.starts_with("```") || marker.starts_with("~~~");
        match fence {
            None if is_fence => fence = Some((place, marker)),
            None if line.starts_with('#') => heading = line,
            None if !is_table => code::check(
                &Passage {
                    text: line,
                    language: Language::Prose,
                    first_line: place + 1,
                    setting: Some(setting),
                },
                notes,
            ),
            Some((opened, opening))
                if (is_fence && opening.starts_with(marker.trim_end()))
                    || place + 1 == lines.len() =>
            {
                let language = Language::of_fence(opening);
                let block = lines[opened + 1..place + usize::from(!is_fence)].join("\n");
                code::check(
                    &Passage {
                        text: &block,
                        language,
                        first_line: opened + 2,
                        setting: Some(Setting { place: opened, ..setting }),
                    },
                    notes,
                );
                fence = None;
            }
            _ => {}
        }
        if cued.binary_search(&place).is_ok() {
            // A sentence may be wrapped, so the next line is read with this one.
            let next = lines
                .get(place + 1)
                .filter(|next| next.trim_start().starts_with(char::is_lowercase))
                .unwrap_or(&"");
            let is_code = fence.is_some_and(|(_, opening)| {
                matches!(Language::of_fence(opening), Language::Python | Language::JavaScript)
            });
            instructions::check(&format!("{line} {next}"), place + 1, &setting, is_code, notes);
        }
    }
}

pub(crate) fn is_warning(comment: &str) -> bool {
    WARNS.is_in(comment) || INTRODUCES_FORBIDDEN.is_in(comment)
}
