//! A sandbox with skills, and the request that sets a model to work in it.

use std::path::Path;
use std::sync::Arc;

use bottega_agent::conversation::{ToolCall, ToolResult, text_block};
use bottega_agent::model::{Model, Request};
use bottega_agent::prompt::{self, Catalog, Listing, SEARCH_TOOL, quote_path};
use bottega_agent::tools::code_execution::{self, Container, Executed, SKILLS_FOLDER, upload_note};
use bottega_agent::{Machine, MountedSkill, SkillFolder};
use bottega_sandbox::SharedFolder;
use bottega_skill::Bundle;
use tempfile::TempDir;

use super::skills::{Named, called};
use crate::failure::Failure;
use crate::scratch;

/// As many as a small model can choose among.
const MAX_SKILLS_FOR_SMALL_MODEL: usize = 8;
/// The most by which a file in memory exceeds its contents.
const PAGE_BYTES: u64 = 4096;

pub(crate) struct Bench {
    pub container: Container,
    pub catalog: Catalog,
    machine: Arc<Machine>,
    task: String,
    /// The skill that the task calls by name.
    pub called: Option<String>,
    /// Holds the skills, unless they are in the bench's folder.
    _memory: Option<TempDir>,
}

impl Bench {
    /// Sets up in `folder`. A catalog beyond `budget` characters is cut down to suit the task.
    pub(crate) fn new(
        machine: Arc<Machine>,
        folder: &Path,
        task: &str,
        skills: Vec<Named>,
        budget: Option<usize>,
    ) -> Result<Self, Failure> {
        let call = called(task, &skills)?;
        let bundles: Vec<_> = skills.into_iter().map(|(_, bundle)| bundle).collect();
        let mut mounted: Vec<_> = bundles.iter().map(MountedSkill::from).collect();
        MountedSkill::separate(&mut mounted);
        let files = bundles.iter().flat_map(Bundle::files);
        let memory =
            scratch::in_memory(files.map(|file| file.contents().len() as u64 + PAGE_BYTES).sum());
        let root = memory.as_ref().map_or(folder, TempDir::path);
        let unpacked = SkillFolder::unpack(root, mounted.iter().zip(&bundles))?;

        let (mut task, mut name) = (task.to_owned(), None);
        if let Some((index, arguments)) = call {
            let home = format!("{SKILLS_FOLDER}/{}", mounted[index].folder);
            task = format!(
                "Follow this skill, whose folder is {}:\n\n{}",
                quote_path(&home),
                bundles[index].manifest().invoke(arguments, &home)
            );
            name = Some(mounted[index].name.clone());
        }
        let offered = mounted
            .iter()
            .zip(&bundles)
            .filter(|(_, bundle)| bundle.manifest().is_for_model())
            .map(|(skill, _)| skill);
        let catalog = Catalog::new(
            Listing::all(SKILLS_FOLDER, offered),
            budget,
            prompt::bodies(SKILLS_FOLDER, Some(unpacked.clone())),
        );
        Ok(Self {
            container: Container::open(machine.clone(), folder, unpacked)?,
            catalog,
            machine,
            task,
            called: name,
            _memory: memory,
        })
    }

    /// `inputs` are the names of the files in the working folder.
    pub(crate) fn request(&self, model: &Model, inputs: &[String]) -> Request {
        let mut request = model.new_request();
        let mut texts = vec![self.task.clone()];
        texts.extend(inputs.iter().map(|name| upload_note(name)));
        if model.is_small() && self.catalog.skills().len() > MAX_SKILLS_FOR_SMALL_MODEL {
            let best = self
                .catalog
                .search(&self.task, MAX_SKILLS_FOR_SMALL_MODEL)
                .into_iter()
                .cloned()
                .collect();
            code_execution::equip(
                &mut request,
                model,
                &self.machine,
                &Catalog::new(best, None, |_| String::new()),
            );
        } else {
            code_execution::equip(&mut request, model, &self.machine, &self.catalog);
            let matches = self.catalog.matches(&self.task);
            texts.extend((!matches.is_empty()).then(|| Catalog::offer(&matches)));
        }
        request.conversation.push_user(texts.iter().map(|text| text_block(text)).collect());
        request
    }

    /// Runs a call, and gives its result and its `$OUTPUT_DIR`.
    pub(crate) async fn execute(&self, call: &ToolCall) -> (ToolResult, Option<SharedFolder>) {
        if call.name == SEARCH_TOOL {
            return (self.catalog.answer(&call.input).0, None);
        }
        let Executed { outcome, outputs } = self.container.execute(call).await;
        (outcome.for_model(), outputs)
    }
}
