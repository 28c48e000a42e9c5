//! A skill's `evals/evals.json`, in the format of agentskills.io.

use bottega_skill::Bundle;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::failure::Failure;
use crate::save;

const SUITE: &str = "evals/evals.json";
/// A list of requests that test only triggering.
const QUERIES: &str = "evals/eval_queries.json";

#[derive(Deserialize)]
struct Suite {
    evals: Vec<Case>,
}

#[derive(Deserialize)]
pub(super) struct Case {
    #[serde(default)]
    id: Value,
    #[serde(alias = "query")]
    pub prompt: String,
    pub expected_output: Option<String>,
    /// Paths within the skill.
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default, alias = "expectations")]
    pub assertions: Vec<Assertion>,
    should_trigger: Option<bool>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "an assertion is a sentence, or an object with a `script` or a `text`"
)]
pub(super) enum Assertion {
    /// A model judges it.
    Words(String),
    /// It holds if the command exits with 0.
    Script {
        script: String,
        text: Option<String>,
    },
    Described {
        text: String,
    },
}

impl Case {
    pub(super) fn label(&self) -> String {
        self.id.as_str().map_or_else(|| self.id.to_string(), str::to_owned)
    }

    pub(super) fn should_trigger(&self) -> bool {
        self.should_trigger != Some(false)
    }
}

pub(super) fn read(skill: &Bundle) -> Result<Vec<Case>, Failure> {
    let mut cases = parse::<Suite>(skill, SUITE)?.map_or_else(Vec::new, |suite| suite.evals);
    cases.extend(parse::<Vec<Case>>(skill, QUERIES)?.unwrap_or_default());
    for (case, number) in cases.iter_mut().zip(1..) {
        if case.id.is_null() {
            case.id = Value::from(number);
        }
        if case.assertions.is_empty() && case.should_trigger() {
            case.assertions.extend(case.expected_output.clone().map(Assertion::Words));
        }
        let tidy = |path: &String| path.replace('\\', "/").trim_start_matches("./").to_owned();
        case.files = case.files.iter().map(tidy).collect();
        if let Some(missing) = case.files.iter().find(|path| skill.file(path).is_none()) {
            return Err(Failure::input(format_args!(
                "case {}: the skill has no file {missing}",
                case.label()
            ))
            .hint("give paths from the skill's folder"));
        } else if case.prompt.trim().is_empty() {
            return Err(Failure::input(format_args!("case {}: the prompt is empty", case.label())));
        }
    }
    let hint = r#"write {"evals": [{"prompt": "…", "assertions": ["…"]}]}"#;
    if cases.is_empty() {
        Err(Failure::input(format_args!("there are no cases in {SUITE}")).hint(hint))
    } else {
        Ok(cases)
    }
}

fn parse<T: DeserializeOwned>(skill: &Bundle, path: &str) -> Result<Option<T>, Failure> {
    skill.file(path).map_or(Ok(None), |file| save::parse_json(path.as_ref(), file.contents()))
}
