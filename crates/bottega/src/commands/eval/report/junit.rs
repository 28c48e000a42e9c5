//! A report as JUnit's XML, for CI.

use std::fmt::Write;

use bottega_skill::catalog::escape;

use super::Report;

impl Report {
    pub(crate) fn junit(&self) -> String {
        let attribute = |text: &str| escape(text).replace('"', "&quot;");
        let trials: Vec<_> = self
            .trials
            .iter()
            .filter(|trial| trial.arm.is_on_trial() || trial.error.is_some())
            .collect();
        let (mut cases, mut failures, mut errors) = (String::new(), 0, 0);
        for trial in &trials {
            let misses = trial.misses().join("\n");
            let fault = match &trial.error {
                Some(error) => Some(("error", error, &mut errors)),
                None => (!misses.is_empty()).then_some(("failure", &misses, &mut failures)),
            };
            let fault = fault.map_or(String::new(), |(tag, message, count)| {
                *count += 1;
                format!(
                    "<{tag} message=\"{}\">{}</{tag}>",
                    attribute(message),
                    escape(&trial.transcript)
                )
            });
            let name = attribute(&trial.title());
            let seconds = trial.duration_ms as f64 / 1000.0;
            let _ = writeln!(
                cases,
                "<testcase classname=\"{}\" name=\"{name}\" time=\"{seconds}\">{fault}</testcase>",
                attribute(&self.skill)
            );
        }
        let suite = format!(
            "name=\"{}\" tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\"",
            attribute(&self.skill),
            trials.len()
        );
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites><testsuite \
             {suite}>\n{cases}</testsuite></testsuites>"
        )
    }
}
