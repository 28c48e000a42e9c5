//! A report as a page, with every transcript.

use std::fmt::Write;

use bottega_skill::catalog::escape;

use super::{HEADINGS, Report};

impl Report {
    pub(crate) fn html(&self) -> String {
        let row = |tag: &str, cells: &[String]| {
            format!(
                "<tr>{}</tr>\n",
                cells
                    .iter()
                    .map(|cell| format!("<{tag}>{}</{tag}>", escape(cell)))
                    .collect::<Vec<_>>()
                    .concat()
            )
        };
        let mut page = format!(
            "{}<title>{1}</title>\n<h1>{1}</h1>\n<p>Evaluated on {2}. Ranges are 95% \
             intervals.</p>\n<table>\n",
            include_str!("head.html"),
            escape(&self.skill),
            escape(&self.model)
        );
        page += &row("th", &HEADINGS.map(str::to_owned));
        self.summary.iter().for_each(|summary| page += &row("td", &summary.row()));
        page += "</table>\n<h2>Trials</h2>\n";
        for trial in &self.trials {
            let state = if trial.error.is_some() {
                "error"
            } else if trial.misses().is_empty() {
                "pass"
            } else {
                "miss"
            };
            let _ = write!(
                page,
                "<details><summary><b class=\"{state}\">{state}</b> {}: {}</summary>\n<ul>",
                escape(&trial.title()),
                escape(&trial.prompt)
            );
            let passes = trial
                .assertion_results
                .iter()
                .filter(|grade| grade.passed)
                .map(|grade| ("pass", format!("{}: {}", grade.text, grade.evidence)));
            for (state, text) in passes
                .chain(trial.misses().into_iter().map(|miss| ("miss", miss)))
                .chain(trial.error.clone().map(|error| ("error", error)))
            {
                let _ = write!(page, "<li><b class=\"{state}\">{state}</b> {}</li>", escape(&text));
            }
            let _ = writeln!(page, "</ul>\n<pre>{}</pre></details>", escape(&trial.transcript));
        }
        page
    }
}
