//! Progress on standard error: a bar in a terminal, and one line elsewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

#[expect(clippy::print_stderr, reason = "this is the crate's one way to speak")]
pub(crate) fn say(message: &str) {
    eprintln!("{message}");
}

pub(crate) fn bar(task: &str, bytes: u64) -> ProgressBar {
    show(
        task,
        ProgressBar::new(bytes),
        "{msg} {wide_bar:.cyan/dim} {decimal_bytes}/{decimal_total_bytes}, {eta} left",
    )
}

pub(crate) fn spinner(task: &str) -> ProgressBar {
    show(task, ProgressBar::new_spinner(), "{spinner:.cyan} {msg} {elapsed:.dim}")
}

fn show(task: &str, bar: ProgressBar, template: &str) -> ProgressBar {
    if bar.is_hidden() {
        say(task);
    }
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.enable_steady_tick(Duration::from_millis(120));
    bar.with_style(style).with_message(task.to_owned()).with_finish(ProgressFinish::AndClear)
}
