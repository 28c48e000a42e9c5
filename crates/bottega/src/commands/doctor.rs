//! `bottega doctor`

use std::process::ExitCode;
use std::time::Duration;

use bottega_agent::model::Models;
use bottega_agent::{DOCUMENT_TOOL, Machine};
use bottega_local_model::{HOW_TO_CONNECT, LocalModel};
use bottega_sandbox::PythonRuntime;
use clap::Args;
use console::style;
use serde::Serialize;

use crate::cli::Format;
use crate::failure::Failure;
use crate::settings::{File, ModelOptions};
use crate::terminal;

#[derive(Args)]
pub(crate) struct Arguments {
    /// Build the Python runtime, and fetch the local model if no other is set
    #[arg(long)]
    fix: bool,
    /// Look at this part alone. May be repeated
    #[arg(long, value_enum, value_name = "PART")]
    only: Vec<Part>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Part {
    Sandbox,
    Python,
    Documents,
    Model,
}

#[derive(Serialize)]
struct Finding {
    part: Part,
    ok: bool,
    detail: String,
    remedy: Option<String>,
}

/// What was found, or what is wrong and its remedy.
type Checked = Result<String, (String, Option<String>)>;

pub(crate) async fn doctor(arguments: Arguments, file: File) -> Result<ExitCode, Failure> {
    if let Some(warning) = file.warning() {
        terminal::warn(warning);
    }
    let machine = file.machine()?;
    let (models, local) = arguments.model.models(&file, Duration::MAX)?;
    let mut findings = Vec::new();
    for part in [Part::Sandbox, Part::Python, Part::Documents, Part::Model] {
        if !arguments.only.is_empty() && !arguments.only.contains(&part) {
            continue;
        }
        let checked = match (part, &local) {
            (Part::Sandbox, _) => machine
                .host
                .check()
                .await
                .map(|()| "bubblewrap works".into())
                .map_err(|error| fault(&error)),
            (Part::Python, _) => check_python(&machine, arguments.fix).await,
            (Part::Documents, _) => check_document_tool(&machine),
            (Part::Model, Some(local)) if models.routes.is_empty() => {
                check_local_model(local, arguments.fix).await
            }
            (Part::Model, _) => check_services(&models).await,
        };
        let ok = checked.is_ok();
        let (detail, remedy) = checked.map_or_else(|fault| fault, |detail| (detail, None));
        let finding = Finding { part, ok, detail, remedy };
        if arguments.format == Format::Text {
            show(&finding);
        }
        findings.push(finding);
    }
    if arguments.format == Format::Json {
        terminal::json(&findings);
    }
    Ok(if findings.iter().all(|finding| finding.ok) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn show(Finding { part, ok, detail, remedy }: &Finding) {
    let mark = if *ok { style("✓").green() } else { style("✗").red() };
    terminal::data(format_args!(
        "{mark} {:<9} {}",
        style(format!("{part:?}")).bold(),
        terminal::plain(detail)
    ));
    if let Some(remedy) = remedy {
        terminal::data(format_args!("            {remedy}"));
    }
}

fn fault(error: &bottega_sandbox::Error) -> (String, Option<String>) {
    (error.to_string(), error.remedy())
}

async fn check_python(machine: &Machine, fix: bool) -> Checked {
    if fix && !machine.python.is_ready() {
        terminal::say(
            "Building the Python runtime for sandboxes. This happens once, and takes a few minutes",
        );
        let spinner = terminal::spinner("");
        machine
            .python
            .build(|step| spinner.set_message(step.to_owned()))
            .await
            .map_err(|error| fault(&error))?;
    }
    if machine.python.is_ready() {
        Ok(format!(
            "the runtime has {}",
            terminal::count(PythonRuntime::packages().len(), "package")
        ))
    } else {
        Err((
            "the runtime with the packages that skills expect is not built".into(),
            Some("Run `bottega doctor --fix`.".into()),
        ))
    }
}

fn check_document_tool(machine: &Machine) -> Checked {
    machine.document_tool.as_ref().map(|program| program.display().to_string()).ok_or_else(|| {
        let remedy = format!("Install `{DOCUMENT_TOOL}` in the same folder as `bottega`.");
        ("the tool that the xlsx, pdf, docx and pptx skills use is missing".into(), Some(remedy))
    })
}

async fn check_local_model(local: &LocalModel, fix: bool) -> Checked {
    if fix {
        local
            .install()
            .await
            .map_err(|error| (error.to_string(), Some(format!("{HOW_TO_CONNECT}."))))?;
    }
    let remedy =
        format!("Run `bottega doctor --fix` to fetch one of about 3 GB. {HOW_TO_CONNECT}.");
    let name = local
        .installed()
        .ok_or(("no model is set, and there is no local one yet".into(), Some(remedy)))?;
    Ok(format!("{name}, on this machine"))
}

async fn check_services(models: &Models) -> Checked {
    let mut addresses = Vec::new();
    for service in models.remote_services() {
        service.model_names().await.map_err(|error| (error.to_string(), None))?;
        addresses.push(service.address());
    }
    Ok(format!("{} answered", addresses.join(", ")))
}
