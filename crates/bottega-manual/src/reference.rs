//! Reference pages, in Markdown.

use std::collections::BTreeMap;
use std::fmt::Display;

use clap::builder::PossibleValue;
use clap::{Arg, Command};

/// Each command with its full name, parents first.
fn walk<'a>(command: &'a Command, name: &str) -> Vec<(String, &'a Command)> {
    let below = |child: &'a Command| walk(child, &format!("{name} {}", child.get_name()));
    std::iter::once((name.to_owned(), command))
        .chain(command.get_subcommands().flat_map(below))
        .collect()
}

fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|argument| !argument.is_hide_set())
}

/// A section for each command. An option with a variable is only named: [`variables`] explains it.
pub(crate) fn commands(program: &Command) -> String {
    let section = |(name, command): (String, &Command)| {
        let level = if command.get_name() == name { "##" } else { "###" };
        let about = command.get_long_about().or(command.get_about());
        let mut blocks = vec![format!("{level} `{name}`")];
        blocks.extend(about.map(|about| format!("{}.", prose(about).trim_end_matches('.'))));
        let (settings, own): (Vec<&Arg>, _) =
            arguments(command).partition(|argument| argument.get_env().is_some());
        if !own.is_empty() {
            let row = |argument| row(&[code(spelling(argument)), meaning(argument)]);
            blocks.push(table(&["Argument", "Meaning"], own.into_iter().map(row)));
        }
        if !settings.is_empty() {
            let flags = settings.iter().filter_map(|setting| setting.get_long());
            let flags = list(flags.map(|flag| format!("--{flag}")));
            blocks.push(format!("[Settings](variables.md): {flags}."));
        }
        blocks.join("\n\n") + "\n"
    };
    walk(program, program.get_name()).into_iter().map(section).collect::<Vec<_>>().join("\n")
}

pub(crate) fn variables(program: &Command) -> String {
    let mut rows = BTreeMap::new();
    for (_, command) in walk(program, program.get_name()) {
        for argument in arguments(command) {
            rows.extend(argument.get_env().map(|variable| (variable, argument)));
        }
    }
    let rows = rows.into_iter().map(|(variable, argument)| {
        row(&[code(variable.display()), code(spelling(argument)), meaning(argument)])
    });
    table(&["Variable", "Flag", "Meaning"], rows) + "\n"
}

fn code(text: impl Display) -> String {
    format!("`{text}`")
}

fn list(items: impl Iterator<Item = impl Display>) -> String {
    items.map(code).collect::<Vec<_>>().join(", ")
}

fn row(cells: &[String]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
    format!("| {} |", cells.join(" | "))
}

fn table(heads: &[&str], rows: impl Iterator<Item = String>) -> String {
    let head = [format!("| {} |", heads.join(" | ")), "|---".repeat(heads.len()) + "|"];
    head.into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

/// As `--help` writes it: `-o, --out DIR`, `PATH...` or `[NAME]`.
fn spelling(argument: &Arg) -> String {
    let value = match argument.get_value_names() {
        Some(names) => names.join(" "),
        None => argument.get_id().as_str().to_uppercase(),
    };
    let repeats = if matches!(argument.get_action(), clap::ArgAction::Append) { "..." } else { "" };
    let short = argument.get_short().map(|letter| format!("-{letter}"));
    let long = argument.get_long().map(|word| format!("--{word}"));
    let flags = short.into_iter().chain(long).collect::<Vec<_>>().join(", ");
    match (argument.is_positional(), argument.get_action().takes_values()) {
        (true, _) if argument.is_required_set() => format!("{value}{repeats}"),
        (true, _) => format!("[{value}]{repeats}"),
        (false, true) => format!("{flags} {value}{repeats}"),
        (false, false) => flags,
    }
}

fn meaning(argument: &Arg) -> String {
    let help = argument.get_long_help().or(argument.get_help());
    let mut sentences: Vec<String> = help.map(prose).into_iter().collect();
    if argument.get_action().takes_values() {
        if let choices @ [_, ..] = &argument.get_possible_values()[..] {
            sentences.push(format!("One of {}", list(choices.iter().map(PossibleValue::get_name))));
        }
        if let defaults @ [_, ..] = argument.get_default_values() {
            sentences
                .push(format!("Default: {}", list(defaults.iter().map(|value| value.display()))));
        }
    }
    if argument.is_required_set() && !argument.is_positional() {
        sentences.push("Required".into());
    }
    sentences.join(". ")
}

/// Help text on one line, with a default that it gives in brackets as a sentence.
fn prose(help: &impl ToString) -> String {
    let line = help.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    match line.strip_suffix(']').and_then(|line| line.split_once("[default: ")) {
        Some(("", default)) => format!("Default: {default}"),
        Some((meaning, default)) => format!("{}. Default: {default}", meaning.trim_end()),
        None => line,
    }
}
