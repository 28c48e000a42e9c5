//! Everything that is printed. Data goes to standard output, and messages to standard error.
//!
//! Write errors are dropped: a reader that has gone, such as `head`, is no failure.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use console::{Alignment, StyledObject, measure_text_width, pad_str, style};
use indicatif::{ProgressBar, ProgressFinish};
use serde::Serialize;

/// Text from a skill, a model or a file, without the control characters that a terminal would obey.
pub(crate) fn plain(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "")
}

/// As [`plain`], on one line.
pub(crate) fn one_line(text: &str) -> String {
    plain(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Styled only if standard error is a terminal.
pub(crate) fn styled<D>(text: D) -> StyledObject<D> {
    style(text).for_stderr()
}

pub(crate) fn data(line: impl Display) {
    data_part(format_args!("{line}\n"));
}

pub(crate) fn data_part(text: impl Display) {
    let mut output = io::stdout().lock();
    let _ = output.write_all(text.to_string().as_bytes()).and_then(|()| output.flush());
}

pub(crate) fn json(value: &impl Serialize) {
    data(serde_json::to_string_pretty(value).unwrap_or_default());
}

pub(crate) fn say(line: impl Display) {
    // One write, since standard error has no buffer.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// One line of progress, under a verb.
pub(crate) fn step(verb: &str, detail: impl Display) {
    steps([(verb, detail)]);
}

pub(crate) fn steps<'a>(steps: impl IntoIterator<Item = (&'a str, impl Display)>) {
    let lines = steps
        .into_iter()
        .map(|(verb, detail)| format!("{} {detail}\n", styled(format!("{verb:>8}")).cyan().bold()));
    let _ = io::stderr().write_all(lines.collect::<Vec<_>>().concat().as_bytes());
}

/// A path as short as it can be typed.
pub(crate) fn path(path: &std::path::Path) -> String {
    static BASES: std::sync::LazyLock<[Option<std::path::PathBuf>; 2]> =
        std::sync::LazyLock::new(|| [std::env::current_dir().ok(), std::env::home_dir()]);
    let [here, home] = BASES.each_ref().map(|base| {
        path.strip_prefix(base.as_ref()?).ok().filter(|inner| *inner != std::path::Path::new(""))
    });
    let shortest = here
        .map(std::path::Path::to_owned)
        .or(home.map(|inner| std::path::Path::new("~").join(inner)));
    one_line(&shortest.as_deref().unwrap_or(path).to_string_lossy())
}

pub(crate) fn warn(message: impl Display) {
    say(format_args!("{} {}", styled("warning:").yellow().bold(), plain(&message.to_string())));
}

pub(crate) fn error(message: &str, hint: Option<&str>) {
    say(format_args!("{} {}", styled("error:").red().bold(), plain(message)));
    if let Some(hint) = hint {
        say(format_args!("{} {}", styled("hint:").cyan().bold(), plain(hint)));
    }
}

/// Asks a question of yes or no. None if nobody is there to answer.
pub(crate) fn confirm(question: impl Display) -> Option<bool> {
    io::stdin().is_terminal().then(|| {
        let _ = write!(io::stderr(), "{} {} ", styled(question).bold(), styled("[y/N]").dim());
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).is_ok()
            && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    })
}

/// Shows, in a terminal, that work is under way. It goes when it is dropped.
pub(crate) fn spinner(message: &str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner()
        .with_message(message.to_owned())
        .with_finish(ProgressFinish::AndClear);
    // Ticking takes a thread.
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner
}

/// Rows under their headings, in aligned columns. In a terminal, a row is cut at its width.
pub(crate) fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell))).collect();
    let headings = headings.map(|heading| style(heading.to_uppercase()).dim().to_string());
    let all = || std::iter::once(&headings).chain(&rows);
    let widths: [_; N] = std::array::from_fn(|column| {
        all().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let room =
        console::Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    let line = |row: &[String; N]| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
        console::truncate_str(cells.collect::<Vec<_>>().join("  ").trim_end(), room, "…")
            .into_owned()
    };
    data(all().map(line).collect::<Vec<_>>().join("\n"));
}

/// `1 skill`, `2 skills`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
