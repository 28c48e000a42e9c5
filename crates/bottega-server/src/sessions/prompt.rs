//! What a thread's agent is told: of its sandbox, its skills and its tools.

use std::fmt::Write;
use std::sync::Arc;

use bottega_agent::Machine;

use bottega_agent::model::{Model, Request};
use bottega_agent::prompt::{self, SEARCH_TOOL, one_line, quote_path};
use bottega_agent::tools::Web;
use bottega_agent::tools::toolset::Tool;
use bottega_sandbox::Hosts;

use super::checkouts::Checkouts;
use super::delegation;
use super::offers::Offers;
use super::resources::Source;
use super::setup::{Member, Setup};
use super::state::{PRIMARY, State};
use super::workplace::{OUTPUTS, UPLOADS, WORKING_FOLDER, Workplace};

/// Beyond these, the model lists the folder.
const MAX_NAMED_UPLOADS: usize = 50;

pub(super) struct Briefing {
    pub agent: Arc<Member>,
    pub web: Web,
    pub offers: Offers,
    setup: Arc<Setup>,
    checkouts: Arc<Checkouts>,
    is_primary: bool,
}

impl Briefing {
    pub(super) fn new(
        state: &State,
        thread: usize,
        workplace: &Workplace,
        budget: Option<usize>,
    ) -> Self {
        let agent = state.agent_of(thread).clone();
        let checkouts = state.checkouts.clone().unwrap_or_default();
        let offers = Offers::new(
            &agent,
            checkouts.clone(),
            workplace,
            state.setup.catalog_budget.or(budget),
        );
        let web = agent.persona.tools.web(workplace.egress.clone());
        Self {
            agent,
            web,
            offers,
            setup: state.setup.clone(),
            checkouts,
            is_primary: thread == PRIMARY,
        }
    }

    pub(super) fn request(&self, model: &Model, machine: &Machine) -> Request {
        let (mut request, persona) = (model.new_request(), &self.agent.persona);
        persona.model.apply(&mut request);
        request.add_system(persona.system.as_deref().unwrap_or_default());
        if model.is_small() && persona.tools.offers(Tool::Bash) {
            prompt::small::equip(&mut request, Tool::Bash.name(), self.offers.catalog.skills());
            request.add_system(&self.about_resources());
        } else {
            if persona.tools.built_in().any(|tool| tool != Tool::WebFetch) {
                request.add_system(&self.about_sandbox(machine));
            }
            request.add_tools(persona.tools.built_in().map(Tool::definition).collect());
            // A model's service refuses two tools of one name, and the agent's own comes first.
            if persona.tools.custom_policy(SEARCH_TOOL).is_none() {
                request.add_tools(self.offers.catalog.tools());
            }
        }
        request.add_tools(persona.tools.custom_definitions());
        if self.is_primary && !self.setup.members.is_empty() {
            let names = self.setup.members.iter().map(|member| {
                format!(
                    "\n- {}: {}",
                    one_line(&member.persona.name),
                    one_line(member.persona.description.as_deref().unwrap_or("no description"))
                )
            });
            request.add_system(&format!(
                "You can hand work to these agents:{}",
                names.collect::<Vec<_>>().concat()
            ));
            request.add_tools(delegation::definitions());
        }
        request
    }

    fn about_skills(&self) -> String {
        prompt::about_skills(if self.agent.persona.tools.offers(Tool::Read) {
            Tool::Read.name()
        } else {
            "cat"
        })
    }

    fn about_sandbox(&self, machine: &Machine) -> String {
        let network = match &self.web.egress.hosts {
            Hosts::Any => "It can reach the public internet.".to_owned(),
            Hosts::Only(hosts) if hosts.is_empty() => "It has no network.".to_owned(),
            Hosts::Only(hosts) => format!(
                "It can reach only {}.",
                hosts.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
            ),
        };
        let mut text = format!(
            "You have a Linux sandbox. {network} The working folder is {WORKING_FOLDER}, and \
             what you put there stays. The user's files are in {UPLOADS}, read-only. Put each \
             finished file for the user in {OUTPUTS} ($OUTPUT_DIR). {}",
            prompt::about_python(machine)
        );
        let packages = &self.setup.environment.packages;
        for (manager, names) in [("pip", &packages.pip), ("npm", &packages.npm)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
        {
            let _ = write!(text, " Installed with {manager}: {}.", names.join(", "));
        }
        text += &self.about_resources();
        if !self.offers.catalog.skills().is_empty() {
            let _ = write!(text, "\n\n{}\n\n{}", self.about_skills(), self.offers.catalog.prefix());
        }
        text
    }

    fn about_resources(&self) -> String {
        let (mut text, mut uploads) = (String::new(), 0..MAX_NAMED_UPLOADS);
        for resource in &self.setup.resources {
            let path = quote_path(&resource.mount_path);
            let _ = match &resource.source {
                Source::File { .. } if uploads.next().is_some() => {
                    write!(text, "\n{}", prompt::upload_note(&resource.mount_path))
                }
                Source::File { .. } => Ok(()),
                Source::Repository { url, .. } if self.checkouts.cloned.contains(&resource.id) => {
                    write!(text, "\n{url} is cloned at {path}.")
                }
                Source::Repository { url, .. } => write!(text, "\n{url} could not be cloned."),
            };
        }
        text
    }
}
