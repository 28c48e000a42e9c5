//! `bottega add`, `sync`, `update` and `remove`

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::process::ExitCode;

use clap::Args;

use crate::failure::Failure;
use crate::gate::Gate;
use crate::install::{Agent, Catalog, Edits, Entry, Fetcher, Installer, Offer, Source, Wanted};
use crate::inventory::no_skills;
use crate::settings::{File, GitOptions, ModelOptions, RemoteOptions};
use crate::signals::cancelled_by_signal;
use crate::terminal;

#[derive(Args)]
struct Common {
    /// Work on your own skills, and not on the project's
    #[arg(long, short)]
    global: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    /// Discard local edits to installed skills
    #[arg(long)]
    force: bool,
    /// Install skills that fail the scan, and remember why
    #[arg(long, value_name = "REASON")]
    allow: Option<String>,
    #[command(flatten)]
    git: GitOptions,
    #[command(flatten)]
    remote: RemoteOptions,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Args)]
pub(crate) struct Add {
    /// OWNER/REPOSITORY, a git URL, a site, a zip, a folder, or `server` for your Bottega server
    source: String,
    /// Take only this skill. May be repeated
    #[arg(long = "skill", short, value_name = "NAME")]
    skills: Vec<String>,
    /// Install for this agent. May be repeated [default: those in use here]
    #[arg(long = "agent", short, value_enum, value_delimiter = ',')]
    agents: Vec<Agent>,
    /// Keep to the source's whole catalog: `sync` adds, updates and removes as it does
    #[arg(long, conflicts_with = "skills")]
    follow: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub(crate) struct Sync {
    /// Change nothing in bottega.lock, and fail if a source no longer has what it pins
    #[arg(long)]
    frozen: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub(crate) struct Update {
    /// An installed skill [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Show the differences, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub(crate) struct Remove {
    /// An installed skill
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    /// Remove it only for this agent. May be repeated
    #[arg(long = "agent", short, value_enum, value_delimiter = ',')]
    agents: Vec<Agent>,
    #[command(flatten)]
    common: Common,
}

impl Common {
    fn open(&self, file: &File) -> Result<(Installer, Fetcher), Failure> {
        let mut installer = Installer::open(
            self.global,
            Gate::open(&self.model, file)?,
            if self.force { Edits::Discard } else { Edits::Keep },
        )?;
        installer.allowance.clone_from(&self.allow);
        let fetcher = Fetcher {
            root: installer.root.clone(),
            hosts: self.git.hosts(file)?,
            server: self.remote.client(file),
        };
        Ok((installer, fetcher))
    }
}

pub(crate) async fn add(
    Add { source, skills, agents, follow, common }: Add,
    file: File,
) -> Result<ExitCode, Failure> {
    let (mut installer, fetcher) = common.open(&file)?;
    let source = fetcher.identify(&source).await?;
    let wanted = Wanted(skills.into_iter().filter(|name| name != "*").collect());
    let agents: BTreeSet<_> =
        if agents.is_empty() { installer.usual_agents()? } else { agents }.into_iter().collect();
    let offers = fetcher.latest(&source, &wanted).await?;
    if let Some(missing) = wanted.0.iter().find(|name| {
        !offers.iter().any(|offer| offer.bundle.name() == *name || offer.name() == **name)
    }) {
        return Err(Failure::input(format_args!("{source} has no skill `{missing}`")));
    } else if offers.is_empty() && !follow {
        return Err(no_skills().about(source));
    }
    for offer in offers {
        // One that was removed from a followed catalog is wanted again, and must be kept in step.
        for catalog in installer.lock.follows.iter_mut().filter(|catalog| catalog.source == source)
        {
            catalog.except.remove(&offer.name());
        }
        installer.place(&source, offer, agents.clone()).await;
    }
    if follow {
        installer.lock.follows.retain(|catalog| catalog.source != source);
        installer.lock.follows.push(Catalog { source, agents, except: BTreeSet::new() });
    }
    finish(installer, !common.yes)
}

pub(crate) async fn sync(Sync { frozen, common }: Sync, file: File) -> Result<ExitCode, Failure> {
    let (mut installer, fetcher) = common.open(&file)?;
    if !installer.root.join("bottega.lock").exists() {
        return Err(
            Failure::input("there is no bottega.lock").hint("`bottega add SOURCE` makes one")
        );
    }
    let followed =
        if frozen { Vec::new() } else { follow_catalogs(&mut installer, &fetcher).await? };
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let pinned = installer.lock.skills.clone();
    for (name, entry) in pinned.iter().filter(|(name, entry)| {
        !followed.contains(&entry.source) && (frozen || !installer.is_in_place(name, entry))
    }) {
        groups
            .entry((
                &entry.source,
                entry.revision.as_ref().filter(|_| matches!(entry.source, Source::Git(_))),
            ))
            .or_default()
            .push((name, entry));
    }
    for ((source, _), entries) in groups {
        let mut offers = by_name(fetcher.pinned(source, &entries).await?);
        for (name, entry) in entries {
            if let Some(offer) = offers.remove(name).filter(|offer| entry.is_met_by(offer)) {
                installer.place(source, offer, entry.agents.clone()).await;
            } else {
                let changed = Failure::input(format_args!(
                    "{source} no longer has the {name} that bottega.lock pins by its digest"
                ));
                installer.refusals.push(
                    changed.hint(format_args!(
                        "`bottega update {name}` shows the change, and takes it"
                    )),
                );
            }
        }
    }
    installer.withdraw_unlisted();
    if frozen && !installer.refusals.is_empty() {
        installer.refusals.push(Failure::input("nothing was changed"));
        return Ok(report(&installer));
    }
    finish(installer, false)
}

pub(crate) async fn update(
    Update { names, dry_run, common }: Update,
    file: File,
) -> Result<ExitCode, Failure> {
    let (mut installer, fetcher) = common.open(&file)?;
    if let Some(unknown) = names.iter().find(|name| !installer.lock.skills.contains_key(*name)) {
        return Err(Failure::input(format_args!("bottega.lock has no skill `{unknown}`")));
    }
    let followed = if names.is_empty() {
        follow_catalogs(&mut installer, &fetcher).await?
    } else {
        Vec::new()
    };
    let mut groups: BTreeMap<Source, HashSet<String>> = BTreeMap::new();
    for (name, Entry { source, .. }) in &installer.lock.skills {
        if names.contains(name) || (names.is_empty() && !followed.contains(source)) {
            groups.entry(source.clone()).or_default().insert(name.clone());
        }
    }
    for (source, names) in groups {
        let mut offers = by_name(fetcher.latest(&source, &Wanted(names.clone())).await?);
        for name in names.into_iter().collect::<BTreeSet<_>>() {
            match offers.remove(&name) {
                Some(offer)
                    if installer.lock.skills[&name].is_met_by(&offer)
                        && !common.force
                        && installer.has_copies(&name) => {}
                Some(offer) => installer.place(&source, offer, BTreeSet::new()).await,
                None => terminal::warn(format_args!(
                    "{source} no longer has {name}, which stays as it is"
                )),
            }
        }
    }
    if dry_run { Ok(report(&installer)) } else { finish(installer, !common.yes) }
}

#[expect(clippy::unused_async, reason = "signals are caught on the runtime")]
pub(crate) async fn remove(
    Remove { names, agents, common }: Remove,
    file: File,
) -> Result<ExitCode, Failure> {
    let (mut installer, _) = common.open(&file)?;
    for name in names {
        let source = installer.lock.skills.get(&name).map(|entry| entry.source.clone());
        installer.withdraw(&name, &agents)?;
        for catalog in installer
            .lock
            .follows
            .iter_mut()
            .filter(|catalog| agents.is_empty() && Some(&catalog.source) == source.as_ref())
        {
            catalog.except.insert(name.clone());
        }
    }
    finish(installer, false)
}

/// Brings each followed catalog up to date, and gives their sources.
async fn follow_catalogs(
    installer: &mut Installer,
    fetcher: &Fetcher,
) -> Result<Vec<Source>, Failure> {
    let catalogs = installer.lock.follows.clone();
    for Catalog { source, agents, except } in &catalogs {
        let offers = fetcher.latest(source, &Wanted(HashSet::new())).await?;
        let names: HashSet<_> = offers.iter().map(Offer::name).collect();
        let gone = installer
            .lock
            .skills
            .iter()
            .filter(|(name, entry)| entry.source == *source && !names.contains(*name));
        for name in gone.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            let refusal = installer.withdraw(&name, &[]).err();
            installer.refusals.extend(refusal);
        }
        for offer in offers.into_iter().filter(|offer| !except.contains(&offer.name())) {
            let agents = if installer.lock.skills.contains_key(&offer.name()) {
                BTreeSet::new()
            } else {
                agents.clone()
            };
            installer.place(source, offer, agents).await;
        }
    }
    Ok(catalogs.into_iter().map(|catalog| catalog.source).collect())
}

fn by_name(offers: Vec<Offer>) -> HashMap<String, Offer> {
    offers.into_iter().map(|offer| (offer.name(), offer)).collect()
}

fn finish(mut installer: Installer, asks: bool) -> Result<ExitCode, Failure> {
    installer.confirm(asks)?;
    installer.commit(&cancelled_by_signal()?)?;
    Ok(report(&installer))
}

fn report(installer: &Installer) -> ExitCode {
    installer.refusals.iter().fold(ExitCode::SUCCESS, |_, refusal| refusal.report())
}
