//! Skills over MCP: the Skills extension, and plain tools for clients without it.

mod entries;
mod stored;

use std::sync::Arc;

use bottega_agent::prompt::{self, Catalog, Listing, SEARCH_TOOL};
use bottega_skill::{Bundle, MANIFEST_FILE};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetSkillRequestParams,
    GetSkillResult, Implementation, ListResourcesResult, ListSkillsResult, ListToolsResult,
    PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    Resource, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

pub(crate) use stored::Stored;

use crate::Error;

const READ_TOOL: &str = "read_skill";
const PAGE: usize = 100;
const SEARCH_RESULTS: usize = 10;
/// Names fill half a budget, so one skill for so many characters is all that a catalog has room
/// for.
const CHARACTERS_PER_SKILL: usize = 16;

type Context = RequestContext<RoleServer>;

/// A skill on offer.
#[derive(Clone)]
pub struct Shelved {
    /// What its library knows it by.
    pub key: String,
    pub name: String,
    pub description: String,
}

/// Where the skills come from: a server's store, or local folders.
pub trait Library: Send + Sync + 'static {
    /// The first `limit` skills, and how many there are. The first of a name is the one that the
    /// name alone means.
    fn skills(
        &self,
        limit: usize,
    ) -> impl Future<Output = Result<(Vec<Shelved>, usize), Error>> + Send;
    /// All the skills of the first `count` names from `name` on, by name and then as in `skills`.
    fn skills_from(
        &self,
        name: &str,
        count: usize,
    ) -> impl Future<Output = Result<Vec<Shelved>, Error>> + Send;
    /// Fails with [`Error::Invalid`] if the skill has gone since it was listed.
    fn open(&self, key: &str) -> impl Future<Output = Result<Arc<Bundle>, Error>> + Send;
    /// The best matches.
    fn search(
        &self,
        query: &str,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<Shelved>, Error>> + Send;
    /// A client is about to get one of the skill's files.
    fn note_read(
        &self,
        _key: &str,
        _bundle: &Bundle,
    ) -> impl Future<Output = Result<(), Error>> + Send {
        async { Ok(()) }
    }
}

pub struct Mcp<L> {
    pub library: L,
    /// What the catalog in the tools' descriptions may cost, in characters.
    pub budget: usize,
}

impl From<Error> for ErrorData {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => Self::invalid_params(message, None),
            error => {
                tracing::error!("{error}");
                let unknown = || "the server failed; its log gives the cause".to_owned();
                Self::internal_error(
                    error.outage().as_ref().map_or_else(unknown, ToString::to_string),
                    None,
                )
            }
        }
    }
}

impl<L: Library> Mcp<L> {
    /// Serves standard input and output until the client closes them.
    pub async fn serve_stdio(self) -> std::io::Result<()> {
        let running = self.serve(rmcp::transport::stdio()).await.map_err(std::io::Error::other)?;
        running.waiting().await.map(drop).map_err(std::io::Error::from)
    }

    /// Each skill of this name, with the address of its folder.
    async fn named(&self, name: &str) -> Result<Vec<(String, Shelved)>, Error> {
        let mut skills = self.library.skills_from(name, 1).await?;
        skills.retain(|skill| skill.name == name);
        Ok(entries::address(skills))
    }

    /// A cursor is the address of the first skill on its page.
    async fn page(
        &self,
        request: Option<PaginatedRequestParams>,
    ) -> Result<(Vec<(String, Shelved)>, Option<String>), Error> {
        let cursor = request.and_then(|request| request.cursor).unwrap_or_default();
        let name = entries::possible_names(&cursor).last().unwrap_or_default();
        let skills = entries::address(self.library.skills_from(&name, PAGE + 2).await?);
        let mut rest =
            skills.into_iter().skip_while(|(root, skill)| skill.name == name && *root != cursor);
        Ok((rest.by_ref().take(PAGE).collect(), rest.next().map(|(root, _)| root)))
    }

    /// The skill that `uri` is in, its folder's address, and the path within it.
    async fn locate(&self, uri: &str) -> Result<(Shelved, String, String), Error> {
        for name in entries::possible_names(uri) {
            for (root, skill) in self.named(&name).await? {
                if let Some(path) = entries::path_within(&root, uri) {
                    return Ok((skill, root, path));
                }
            }
        }
        Err(Error::Invalid(format!("no skill has the resource {uri}")))
    }

    /// By its name, or by the address of one of its files.
    async fn find(&self, name: &str) -> Result<Shelved, Error> {
        if let Some((_, skill)) = self.named(name).await?.into_iter().next() {
            return Ok(skill);
        }
        match self.locate(name).await {
            Err(Error::Invalid(_)) => {
                Err(Error::Invalid(format!("there is no skill `{name}`; call {SEARCH_TOOL}")))
            }
            found => Ok(found?.0),
        }
    }

    async fn read(&self, skill: &Shelved, path: &str) -> Result<Arc<Bundle>, Error> {
        let bundle = self.library.open(&skill.key).await?;
        if bundle.file(path).is_none() {
            return Err(Error::Invalid(format!(
                "`{}` has no file {path}. {}",
                skill.name,
                entries::contents(&bundle)
            )));
        }
        self.library.note_read(&skill.key, &bundle).await?;
        Ok(bundle)
    }

    async fn answer(&self, tool: &str, arguments: &Value) -> Result<String, Error> {
        let text = |name: &str| arguments[name].as_str().filter(|text| !text.is_empty());
        match (tool, text("query"), text("name")) {
            (SEARCH_TOOL, Some(query), _) => {
                let mut found = Vec::new();
                for Shelved { key, name, .. } in self.library.search(query, SEARCH_RESULTS).await? {
                    let namesakes = self.named(&name).await?;
                    found.extend(namesakes.iter().find(|(_, skill)| skill.key == key).map(listing));
                }
                Ok(prompt::catalog(&found))
            }
            (READ_TOOL, _, Some(name)) => {
                let path = text("path").unwrap_or(MANIFEST_FILE).trim_start_matches("./");
                Ok(entries::as_text(&*self.read(&self.find(name).await?, path).await?, path))
            }
            _ => Err(Error::Invalid(format!(
                "call {SEARCH_TOOL} with a `query`, or {READ_TOOL} with a `name`"
            ))),
        }
    }
}

fn listing((root, skill): &(String, Shelved)) -> Listing {
    Listing {
        location: format!("{root}/{MANIFEST_FILE}"),
        name: skill.name.clone(),
        description: skill.description.clone(),
    }
}

fn tool(name: &'static str, description: String, properties: &Value, required: &str) -> Tool {
    let schema = json!({"type": "object", "properties": properties, "required": [required]});
    Tool::new(name, description, schema.as_object().cloned().unwrap_or_default())
        .annotate(ToolAnnotations::new().read_only(true))
}

impl<L: Library> ServerHandler for Mcp<L> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_resources().enable_tools().enable_skills().build(),
        )
        .with_server_info(Implementation::new("bottega", env!("CARGO_PKG_VERSION")))
        .with_instructions(format!(
            "Serves skills. When a task matches one's description, read it with {READ_TOOL} \
             and follow it."
        ))
    }

    async fn list_skills(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListSkillsResult, ErrorData> {
        let (page, next) = self.page(request).await?;
        let mut result = ListSkillsResult::with_all_items(Vec::new());
        for (root, skill) in page {
            let bundle = match self.library.open(&skill.key).await {
                Err(Error::Invalid(_)) => continue,
                bundle => bundle?,
            };
            // A name that the specification forbids would spoil the whole page. The tools still
            // serve it.
            let skill =
                Some(entries::skill(&root, &bundle)).filter(|skill| skill.validate().is_ok());
            result.skills.extend(skill);
        }
        result.next_cursor = next;
        Ok(result)
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        _: Context,
    ) -> Result<GetSkillResult, ErrorData> {
        match self.locate(&request.uri).await? {
            (skill, root, path) if path == MANIFEST_FILE => Ok(GetSkillResult::new(
                entries::skill(&root, &*self.library.open(&skill.key).await?),
            )),
            _ => Err(ErrorData::invalid_params("this is not a skill's SKILL.md", None)),
        }
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let (page, next) = self.page(request).await?;
        let resource = |Listing { location, name, description }| {
            Resource::new(location, name)
                .with_description(description)
                .with_mime_type("text/markdown")
        };
        let mut result =
            ListResourcesResult::with_all_items(page.iter().map(listing).map(resource).collect());
        result.next_cursor = next;
        Ok(result)
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let (skill, _, path) = self.locate(&request.uri).await?;
        Ok(ReadResourceResult::new(entries::resource(
            &*self.read(&skill, &path).await?,
            &path,
            &request.uri,
        ))
        .into())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let (first, total) = self.library.skills(self.budget / CHARACTERS_PER_SKILL + 1).await?;
        let listings = entries::address(first).iter().map(listing).collect();
        let catalog = Catalog::new(listings, Some(self.budget), |_| String::new()).out_of(total);
        let read = format!(
            "Gives a skill's instructions, or another of its files. Read a skill when a task \
             matches it.\n\n{}",
            catalog.prefix()
        );
        let path =
            json!({"type": "string", "description": "A file within the skill. Default: SKILL.md."});
        Ok(ListToolsResult::with_all_items(vec![
            tool(READ_TOOL, read, &json!({"name": {"type": "string"}, "path": path}), "name"),
            tool(
                SEARCH_TOOL,
                "Finds the skills that suit a task.".into(),
                &json!({"query": {"type": "string"}}),
                "query",
            ),
        ]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(match self.answer(&request.name, &request.arguments.unwrap_or_default().into()).await {
            Err(Error::Invalid(message)) => {
                CallToolResult::error(vec![ContentBlock::text(message)])
            }
            answer => CallToolResult::success(vec![ContentBlock::text(answer?)]),
        }
        .into())
    }
}
