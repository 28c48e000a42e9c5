//! Deciding what may be put where. Nothing is replaced or removed unless it is ours and unedited.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bottega_skill::{Bundle, Policy};
use clap::ValueEnum;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use super::lock::{self, Lock};
use super::transaction::{self, Swap};
use super::{Agent, Entry, Offer, Source, diff, fingerprint};
use crate::failure::Failure;
use crate::gate::Gate;
use crate::{folders, save, terminal};

/// What to do with a folder that the user has edited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edits {
    Keep,
    Discard,
}

/// The fingerprint of each folder as it was installed on this machine. The lock file cannot say
/// that, since it may have moved on with a pull.
type Receipts = BTreeMap<PathBuf, String>;

pub(crate) struct Installer {
    pub lock: Lock,
    /// The lock file's folder.
    pub root: PathBuf,
    /// What was left undone, each with its reason.
    pub refusals: Vec<Failure>,
    pub gate: Gate,
    /// The user's reason for allowing skills that fail the scan.
    pub allowance: Option<String>,
    edits: Edits,
    is_global: bool,
    folders: HashMap<Agent, PathBuf>,
    /// The folder for this lock file's receipts and journal.
    state: PathBuf,
    receipts: Receipts,
    swaps: Vec<Swap>,
    /// A verb and its subject for each skill that changes.
    news: Vec<(&'static str, String)>,
    _exclusive: File,
}

impl Installer {
    pub(crate) fn open(is_global: bool, gate: Gate, edits: Edits) -> Result<Self, Failure> {
        let nearest = folders::nearest(lock::NAME)?
            .or(folders::nearest(".git")?)
            .and_then(|path| Some(path.parent()?.to_owned()));
        let root = if is_global {
            folders::config()?
        } else {
            nearest.map_or_else(std::env::current_dir, Ok)?
        };
        let state = folders::state()?
            .join("installs")
            .join(hex::encode(&Sha256::digest(root.as_os_str().as_encoded_bytes())[..12]));
        std::fs::create_dir_all(&state)?;
        let exclusive = File::create(state.join("busy"))?;
        exclusive.lock()?;
        let lock = Lock::read(&root.join(lock::NAME))?;
        transaction::recover(&state.join("journal.json"), &lock)?;
        let folders = Agent::value_variants()
            .iter()
            .map(|agent| Ok((*agent, agent.folder((!is_global).then_some(&*root))?)));
        let folders: HashMap<_, _> = folders.collect::<Result<_, Failure>>()?;
        let receipts = save::read_json(&state.join("receipts.json"))?.unwrap_or_default();
        let (refusals, swaps, news) = Default::default();
        Ok(Self {
            lock,
            root,
            refusals,
            gate,
            allowance: None,
            edits,
            is_global,
            folders,
            state,
            receipts,
            swaps,
            news,
            _exclusive: exclusive,
        })
    }

    pub(crate) fn usual_agents(&self) -> Result<Vec<Agent>, Failure> {
        Ok(Agent::seen_in(&if self.is_global { folders::home()? } else { self.root.clone() }))
    }

    fn targets(&self, name: &str, agents: &BTreeSet<Agent>) -> BTreeSet<PathBuf> {
        agents.iter().map(|agent| self.folders[agent].join(name)).collect()
    }

    /// Whether every copy is as the entry has it.
    pub(crate) fn is_in_place(&self, name: &str, entry: &Entry) -> bool {
        self.targets(name, &entry.agents)
            .iter()
            .all(|target| fingerprint::of_folder(target).as_ref() == Some(&entry.fingerprint))
    }

    pub(crate) fn has_copies(&self, name: &str) -> bool {
        self.targets(name, &self.lock.skills[name].agents).iter().all(|target| target.exists())
    }

    /// Refuses to give up a folder with this fingerprint, unless it is ours.
    fn require_ours(&self, name: &str, target: &Path, found: &String) -> Result<(), Failure> {
        let entry = self
            .lock
            .skills
            .get(name)
            .filter(|entry| self.targets(name, &entry.agents).contains(target));
        let shown = terminal::path(target);
        match (entry.map(|entry| &entry.fingerprint), self.receipts.get(target)) {
            (None, None) => Err(Failure::input(format_args!(
                "{shown} was not installed by Bottega, and is left alone"
            ))
            .hint("move it away to install this one")),
            (locked, received)
                if [locked, received].contains(&Some(found)) || self.edits == Edits::Discard =>
            {
                Ok(())
            }
            _ => Err(Failure::input(format_args!("{shown} has local edits, and is left alone"))
                .hint("--force discards them")),
        }
    }

    /// Plans to install `offer`, or notes why not.
    pub(crate) async fn place(&mut self, source: &Source, offer: Offer, agents: BTreeSet<Agent>) {
        if let Err(refusal) = self.try_to_place(source, offer, agents).await {
            self.refusals.push(refusal);
        }
    }

    async fn try_to_place(
        &mut self,
        source: &Source,
        offer: Offer,
        mut agents: BTreeSet<Agent>,
    ) -> Result<(), Failure> {
        let (name, Offer { bundle, path, revision }) = (offer.name(), offer);
        if let Some(earlier) = self.lock.skills.get(&name) {
            if earlier.source != *source && self.edits == Edits::Keep {
                return Err(Failure::input(format_args!(
                    "{name} is installed from {}",
                    earlier.source
                ))
                .hint("remove it first, or pass --force"));
            }
            agents.extend(&earlier.agents);
        }
        let fingerprint = fingerprint::of_bundle(&bundle);
        let targets = self.targets(&name, &agents);
        let mut stale = Vec::new();
        for target in &targets {
            match fingerprint::of_folder(target) {
                Some(found) if found == fingerprint => {}
                Some(found) => {
                    stale.push((target, self.require_ours(&name, target, &found).map(|()| true)?));
                }
                None => stale.push((target, false)),
            }
        }
        let (digest, bundle) = (bundle.digest(), Arc::new(bundle));
        if !stale.is_empty() {
            let report = self.gate.admit(&bundle, self.allowance.as_deref()).await?;
            let installed = stale.iter().find(|(_, exists)| *exists).map(|(target, _)| target);
            if let Some(installed) = installed {
                diff::show(&name, installed, &bundle);
                let earlier = Bundle::from_folder(installed, Policy::Lenient)
                    .map(|earlier| bottega_scan::scan(&earlier))
                    .unwrap_or_default();
                for gained in report.capabilities.gained_since(&earlier.capabilities) {
                    terminal::warn(format_args!("{name} now {gained}"));
                }
            }
            self.news.push((if installed.is_some() { "Update" } else { "Add" }, name.clone()));
            self.swaps.extend(stale.into_iter().map(|(target, _)| Swap {
                target: target.clone(),
                new: Some((bundle.clone(), fingerprint.clone())),
            }));
        }
        self.receipts.extend(targets.into_iter().map(|target| (target, fingerprint.clone())));
        let mut entry =
            Entry { source: source.clone(), path, revision, digest, fingerprint, agents };
        // A commit that left this skill as it was, or a checkout with other line ends, is no change
        // to it.
        if let Some(earlier) = self.lock.skills.remove(&name).filter(|earlier| {
            earlier.source == *source && earlier.path == entry.path && earlier.holds(&entry)
        }) {
            entry = Entry { agents: entry.agents, ..earlier };
        }
        self.lock.skills.insert(name, entry);
        Ok(())
    }

    /// Plans to uninstall a skill for some agents, or without any for all.
    pub(crate) fn withdraw(&mut self, name: &str, agents: &[Agent]) -> Result<(), Failure> {
        let unknown = || Failure::input(format_args!("{} has no skill `{name}`", lock::NAME));
        let entry = self.lock.skills.get(name).ok_or_else(unknown)?;
        let staying: BTreeSet<_> = entry
            .agents
            .iter()
            .filter(|agent| !agents.is_empty() && !agents.contains(agent))
            .copied()
            .collect();
        self.remove_folders(
            name,
            &(&self.targets(name, &entry.agents) - &self.targets(name, &staying)),
        )?;
        if staying.is_empty() {
            self.lock.skills.remove(name);
        } else {
            self.lock.skills.entry(name.to_owned()).and_modify(|entry| entry.agents = staying);
        }
        Ok(())
    }

    /// Plans to remove what was installed here and is no longer in the lock file.
    pub(crate) fn withdraw_unlisted(&mut self) {
        let listed: BTreeSet<_> = self
            .lock
            .skills
            .iter()
            .flat_map(|(name, entry)| self.targets(name, &entry.agents))
            .collect();
        for target in self
            .receipts
            .keys()
            .filter(|target| !listed.contains(*target))
            .cloned()
            .collect::<Vec<_>>()
        {
            let name = target.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if let Err(failure) = self.remove_folders(&name, &[target.clone()].into()) {
                failure.warn();
                self.receipts.remove(&target);
            }
        }
    }

    fn remove_folders(&mut self, name: &str, targets: &BTreeSet<PathBuf>) -> Result<(), Failure> {
        let present: Vec<_> = targets
            .iter()
            .filter_map(|target| Some((target, fingerprint::of_folder(target)?)))
            .collect();
        present.iter().try_for_each(|(target, found)| self.require_ours(name, target, found))?;
        self.swaps.extend(
            present.into_iter().map(|(target, _)| Swap { target: target.clone(), new: None }),
        );
        for target in targets {
            self.receipts.remove(target);
        }
        self.news.push(("Remove", name.to_owned()));
        Ok(())
    }

    /// Shows the plan, and if it `asks` and there is a terminal, waits for a yes.
    pub(crate) fn confirm(&mut self, asks: bool) -> Result<(), Failure> {
        self.news.dedup();
        terminal::steps(self.news.iter().map(|(verb, name)| (*verb, name)));
        let is_declined = asks
            && !self.swaps.is_empty()
            && terminal::confirm(format_args!("Change {}?", self.summary())) == Some(false);
        if is_declined { Err(Failure::input("nothing was changed")) } else { Ok(()) }
    }

    fn summary(&self) -> String {
        let places: BTreeSet<_> =
            self.swaps.iter().filter_map(|swap| swap.target.parent()).collect();
        format!(
            "{} in {}",
            terminal::count(self.news.len(), "skill"),
            places.into_iter().map(terminal::path).collect::<Vec<_>>().join(" and ")
        )
    }

    pub(crate) fn commit(&self, cancel: &CancellationToken) -> Result<(), Failure> {
        transaction::commit(
            &self.swaps,
            &self.lock,
            &self.root.join(lock::NAME),
            &self.state.join("journal.json"),
            cancel,
        )?;
        save::json(&self.state.join("receipts.json"), &self.receipts)?;
        match self.swaps.is_empty() {
            true if self.refusals.is_empty() => terminal::say(format_args!(
                "No changes: {} in place.",
                terminal::count(self.lock.skills.len(), "skill")
            )),
            true => {}
            false => terminal::say(format_args!("Changed {}.", self.summary())),
        }
        Ok(())
    }
}

impl Entry {
    /// Whether `found` has the content that this pins.
    fn holds(&self, found: &Self) -> bool {
        self.digest == found.digest
            || (matches!(self.source, Source::Path(_)) && self.fingerprint == found.fingerprint)
    }

    pub(crate) fn is_met_by(&self, offer: &Offer) -> bool {
        self.holds(&Self {
            digest: offer.bundle.digest(),
            fingerprint: fingerprint::of_bundle(&offer.bundle),
            ..self.clone()
        })
    }
}
