//! Reviewing and ruling on skills, and reading how they are used.

use std::collections::HashMap;
use std::num::NonZeroU32;

use bottega_server::show_activity;
use bottega_skill::Digest;
use bottega_store::{
    ActivityFilter, Cursor, Order, Page, Period, Ruling, Scan, Scope, Time, Usage,
};
use clap::{Args, Subcommand};

use super::{Admin, Format, to_seconds};
use crate::failure::Failure;
use crate::terminal;

const PAGE: usize = 5000;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the skills that warn, fail or have been ruled on
    Review,
    /// Let a skill be used though it fails the scan or was revoked
    Allow(Subject),
    /// Stop all new use of a skill's version, at once
    Revoke(Subject),
    /// Give one of the workspace's skills to the whole organization
    Publish {
        /// Its name or identifier
        skill: String,
    },
    /// Take a skill back to its own workspace
    Unpublish {
        /// Its name or identifier
        skill: String,
    },
    /// Show how often each version of each skill was offered, read and run
    Usage {
        /// Only those that were offered and never used
        #[arg(long)]
        unused: bool,
    },
    /// Show the audit log, newest first. With --format jsonl, export it, oldest first
    Audit {
        /// [default: 50, or all in an export]
        #[arg(long)]
        limit: Option<NonZeroU32>,
        /// Only entries of this type. May be repeated
        #[arg(long = "type", value_name = "TYPE")]
        kinds: Vec<String>,
        /// Only entries from this time on, as in 2027-01-31 or 2027-01-31T09:30:00Z
        #[arg(long, value_name = "TIME", value_parser = parse_time)]
        since: Option<Time>,
    },
}

#[derive(Args)]
pub(super) struct Subject {
    /// A digest, or a skill's name or identifier and perhaps `@VERSION`
    version: String,
    /// Why, for the audit log
    #[arg(long)]
    reason: String,
}

fn parse_time(text: &str) -> Result<Time, &'static str> {
    let time = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse());
    time.map_err(|_| "expected a day such as 2027-01-31, or a time such as 2027-01-31T09:30:00Z")
}

impl Admin {
    pub(super) async fn oversee(&self, command: Command) -> Result<(), Failure> {
        let Self { store, operator, .. } = self;
        match command {
            Command::Review => self.list(
                &store.scan_list_notable(operator).await?,
                ["digest", "state", "name", "why"],
                |scan: &Scan| {
                    let state = scan.ruling.map_or(scan.report.verdict.to_string(), |ruling| {
                        format!("{ruling:?}").to_lowercase()
                    });
                    [
                        scan.digest.to_string(),
                        state,
                        scan.name.clone(),
                        scan.reason.clone().unwrap_or_else(|| scan.report.summary()),
                    ]
                },
            ),
            Command::Allow(subject) => self.rule(subject, Ruling::Allowed).await?,
            Command::Revoke(subject) => self.rule(subject, Ruling::Revoked).await?,
            Command::Publish { skill } => {
                let id = self.skill_id(&skill).await?;
                store.skill_set_scope(operator, &id, Scope::Organization).await?;
                terminal::step("Published", id);
            }
            Command::Unpublish { skill } => {
                let id = self.skill_id(&skill).await?;
                store.skill_set_scope(operator, &id, Scope::Workspace).await?;
                terminal::step("Withdrew", id);
            }
            Command::Usage { unused } => self.usage(unused).await?,
            Command::Audit { limit, kinds, since } => {
                self.audit(
                    limit.map(|limit| limit.get() as usize),
                    &ActivityFilter {
                        kinds,
                        created: Period { from: since, until: None },
                        ..ActivityFilter::default()
                    },
                )
                .await?;
            }
        }
        Ok(())
    }

    /// The skill that has this identifier, or else the only one of this name.
    async fn skill_id(&self, skill: &str) -> Result<String, Failure> {
        let unknown = match self.store.skill_get(&self.operator, skill).await {
            Err(error @ bottega_store::Error::NotFound { .. }) => error,
            found => return Ok(found?.id),
        };
        let catalog = self.store.catalog_since(&self.operator, None).await?;
        let named: Vec<_> = (catalog.iter().flat_map(|catalog| &catalog.entries))
            .filter(|entry| entry.version.name == skill && entry.is_seen_by(&self.operator))
            .map(|entry| entry.version.skill_id.as_str())
            .collect();
        match named[..] {
            [] => Err(Failure::from(unknown).hint("give --workspace if it is in another")),
            [id] => Ok(id.to_owned()),
            _ => Err(Failure::input(format_args!("{} skills are named `{skill}`", named.len()))
                .hint(format!("give one of {}", named.join(", ")))),
        }
    }

    async fn rule(
        &self,
        Subject { version, reason }: Subject,
        ruling: Ruling,
    ) -> Result<(), Failure> {
        let (skill, choice) = version.split_once('@').unwrap_or((&version, "latest"));
        let digest: Digest = if let Ok(digest) = version.parse() {
            digest
        } else {
            let id = self.skill_id(skill).await?;
            self.store.version_get(&self.operator, &id, &choice.into()).await?.digest
        };
        self.store.scan_rule(&self.operator, digest, ruling, &reason).await?;
        terminal::step(&format!("{ruling:?}"), digest);
        Ok(())
    }

    async fn usage(&self, only_unused: bool) -> Result<(), Failure> {
        let mut usage = self.store.usage_list(&self.operator).await?;
        let mut names = HashMap::new();
        usage.retain(|usage| !only_unused || usage.read + usage.run == 0);
        for Usage { digest, .. } in &usage {
            names.extend(self.store.scan_get(*digest).await?.map(|scan| (*digest, scan.name)));
        }
        self.list(
            &usage,
            ["offered", "read", "run", "skill", "digest", "name"],
            |Usage { skill_id, digest, offered, read, run, .. }| {
                [
                    offered.to_string(),
                    read.to_string(),
                    run.to_string(),
                    skill_id.clone(),
                    format!("{:.12}", digest.to_string()),
                    names.get(digest).cloned().unwrap_or_default(),
                ]
            },
        );
        Ok(())
    }

    async fn audit(&self, limit: Option<usize>, filter: &ActivityFilter) -> Result<(), Failure> {
        if self.format != Format::Jsonl {
            let listed = self
                .store
                .activity_list(
                    &self.operator,
                    filter,
                    &Page::first(limit.unwrap_or(50), Order::NewestFirst),
                )
                .await?;
            if listed.items.is_empty() && !filter.kinds.is_empty() {
                terminal::warn(
                    "no entry has such a type; leave --type out to see the types in use",
                );
            }
            self.list(&listed.items, ["time", "actor", "type", "details"], |activity| {
                [
                    to_seconds(activity.created_at),
                    activity.actor_id.clone(),
                    activity.kind.clone(),
                    activity.details.to_string(),
                ]
            });
            return Ok(());
        }
        let mut page = Page::first(PAGE, Order::OldestFirst);
        let mut left = limit.unwrap_or(usize::MAX);
        while left > 0 {
            page.limit = PAGE.min(left);
            let listed = self.store.activity_list(&self.operator, filter, &page).await?;
            self.list(
                &listed
                    .items
                    .iter()
                    .map(|activity| show_activity(activity, self.operator.organization_id()))
                    .collect::<Vec<_>>(),
                [],
                |_| [],
            );
            left = if listed.has_more { left - listed.items.len() } else { 0 };
            page.cursor = listed.items.last().map(|last| Cursor::After(last.id.clone()));
        }
        Ok(())
    }
}
