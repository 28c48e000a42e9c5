use std::sync::Arc;
use std::time::Duration;

use bottega_agent::Secret;
use bottega_agent::model::{Api, DefaultService, Models, Route, Service};
use bottega_local_model::LocalModel;
use clap::Args;

use super::{File, address_and_key, base_url, either, given};
use crate::failure::Failure;
use crate::folders;

const ANTHROPIC_URL: &str = "https://api.anthropic.com";

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct ModelOptions {
    /// The model's name. A server uses it in place of the one in each request
    #[arg(long, env = "BOTTEGA_MODEL", value_name = "NAME")]
    model: Option<String>,
    /// The model service's base URL [default: Anthropic's with a key, and a local model without]
    #[arg(long, env = "BOTTEGA_MODEL_URL", value_name = "URL", hide_env_values = true)]
    model_url: Option<String>,
    /// The model service's key
    #[arg(long, env = "BOTTEGA_MODEL_KEY", value_name = "KEY", hide_env_values = true)]
    model_key: Option<String>,
    /// What the service speaks: anthropic or openai [default: anthropic, and openai for the local
    /// model]
    #[arg(long, env = "BOTTEGA_MODEL_API", value_name = "API")]
    model_api: Option<String>,
    /// Use the simpler prompt that a model of a few billion parameters needs
    #[arg(long, env = "BOTTEGA_SMALL_MODEL", value_parser = clap::builder::FalseyValueParser::new())]
    small_model: bool,
    /// Another local model: a GGUF file, or OWNER/REPOSITORY/FILE.gguf on Hugging Face
    #[arg(long, env = "BOTTEGA_LOCAL_MODEL", value_name = "GGUF")]
    local_model: Option<String>,
    /// Have this model review each skill after the scanner's rules. It can only raise a verdict
    #[arg(long, env = "BOTTEGA_REVIEW_MODEL", value_name = "NAME")]
    review_model: Option<String>,
}

impl ModelOptions {
    pub(crate) fn review_model(&self, file: &File) -> Option<String> {
        either(self.review_model.as_ref(), file.review_model.as_ref())
    }

    /// The models, and among them the local one if no service is set. A request waits `patience`
    /// for that.
    pub(crate) fn models(
        &self,
        file: &File,
        patience: Duration,
    ) -> Result<(Models, Option<LocalModel>), Failure> {
        let api = given(self.model_api.as_ref()).map(|api| api.parse::<Api>()).transpose();
        let api =
            api.map_err(|error| Failure::input(format_args!("BOTTEGA_MODEL_API: {error}")))?;
        let api = api.or(file.model_api);
        let mut local = None;
        let default = match address_and_key(
            (self.model_url.as_ref(), self.model_key.as_ref()),
            (file.model_url.as_ref(), file.model_key.as_ref()),
        ) {
            // Through llama.cpp's Messages API, a small model may never end its turn.
            (None, None) => DefaultService::Local(Arc::new(
                local.insert(self.local(file, api.unwrap_or(Api::OpenAi), patience)?).clone(),
            )),
            (url, key) => DefaultService::Remote(service(
                file,
                "BOTTEGA_MODEL_URL",
                url.as_deref(),
                key,
                api.unwrap_or_default(),
                self.small_model || file.small_model,
            )?),
        };
        let routes = file.route.iter().map(|route| {
            let setting = format!("the url of the route `{}`", route.name);
            let service = service(
                file,
                &setting,
                route.url.as_deref(),
                route.key.clone(),
                route.api,
                route.small,
            )?;
            Ok(Route { name: route.name.clone(), service, model: route.model.clone() })
        });
        let routes = routes.collect::<Result<_, Failure>>()?;
        Ok((
            Models {
                routes,
                default,
                replacement: either(self.model.as_ref(), file.model.as_ref()),
            },
            local,
        ))
    }

    fn local(&self, file: &File, api: Api, patience: Duration) -> Result<LocalModel, Failure> {
        Ok(LocalModel::new(bottega_local_model::Options {
            cache: folders::cache()?,
            model: either(self.local_model.as_ref(), file.local_model.as_ref()),
            hub: given(std::env::var("HF_ENDPOINT").ok().as_ref())
                .unwrap_or_else(|| "https://huggingface.co".into()),
            api,
            patience,
        }))
    }
}

fn service(
    file: &File,
    setting: &str,
    url: Option<&str>,
    key: Option<Secret>,
    api: Api,
    small: bool,
) -> Result<Arc<Service>, Failure> {
    let url = match (url, api) {
        (Some(url), _) => url,
        (None, Api::Anthropic) => ANTHROPIC_URL,
        // Guessing could send one company's key to another.
        (None, Api::OpenAi) => {
            return Err(Failure::input(format_args!("an OpenAI-style service needs {setting}")));
        }
    };
    Ok(Arc::new(Service::new(
        base_url(setting, url)?,
        key,
        api,
        small,
        Duration::from_secs(file.limits.model_silence_seconds.max(1)),
    )?))
}
