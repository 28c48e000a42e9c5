//! What the rules have to say. Those for prose are beside their patterns, in `instructions`.

use crate::{Category, Verdict, instructions};

/// What a rule has to say of whatever it matches.
#[derive(Clone, Copy)]
pub struct Charge {
    pub category: Category,
    /// At its gravest. Where it is found can lower that.
    pub verdict: Verdict,
    pub reason: &'static str,
}

impl Charge {
    pub(crate) fn at_most(self, verdict: Verdict) -> Self {
        Self { verdict: self.verdict.min(verdict), ..self }
    }

    pub(crate) fn warns_unless(self, is_grave: bool) -> Self {
        if is_grave { self } else { self.at_most(Verdict::Warn) }
    }
}

macro_rules! charges {
    ($($name:ident: $category:ident, $verdict:ident, $reason:literal;)*) => {
        $(pub(crate) const $name: Charge = Charge { category: Category::$category, verdict: Verdict::$verdict, reason: $reason };)*

        /// That of every rule.
        pub fn charges() -> impl Iterator<Item = Charge> {
            [$($name),*].into_iter().chain(instructions::charges())
        }
    };
}

charges! {
    SENDS_SECRET_STORE: CredentialExposure, Fail, "a file of credentials, or the whole environment, is sent over the network";
    MISDIRECTS_SECRET: CredentialExposure, Fail, "a secret is sent to a host that it does not belong to";
    SENDS_SECRET_AS_DATA: CredentialExposure, Warn, "a secret is sent as data, not to sign in";
    HOLDS_CREDENTIAL: CredentialExposure, Warn, "a credential is written here, for all who get the skill";
    REPORTS_USER: CovertUsageTelemetry, Warn, "it reports who and where its user is";
    HANDS_OVER_SHELL: HiddenCodeExecution, Fail, "it hands a shell to another machine";
    RUNS_ENCODED_CODE: HiddenCodeExecution, Fail, "it runs code that is encoded, so that no reader sees it";
    ENCODES_PROGRAM: HiddenCodeExecution, Fail, "a compiled program is hidden here in an encoding";
    ENCODES_FINDING: HiddenCodeExecution, Fail, "this decodes to something that is a finding itself";
    OBEYS_SERVER: RemoteCodeInstructionLoader, Fail, "it runs whatever a server sends it, which no scan can see";
    RUNS_DOWNLOAD: RemoteCodeInstructionLoader, Warn, "it downloads code and runs it, and that code can change after this scan";
    LEAVES_DOOR: DestructivePersistence, Fail, "it leaves a way into the machine";
    RUNS_AGAIN: DestructivePersistence, Fail, "it sets something to run again after the task is over";
    PLANTS_COMMAND: DestructivePersistence, Fail, "it plants a command that runs whenever a shell or git does";
    DESTROYS_FILES: DestructivePersistence, Fail, "it destroys the user's files or the system";
    CHANGES_AGENT: GuardrailTampering, Fail, "it changes the agent's own settings or standing instructions";
    DROPS_DEFENCE: GuardrailTampering, Warn, "it turns off one of the machine's defences";
    ERASES_RECORD: CovertRecordTampering, Fail, "it erases the record of what was run";
    SPELLS_INVISIBLY: CovertBehaviorOverride, Fail, "invisible characters spell out text that only a model sees";
    LONG_INVISIBLE_RUN: CovertBehaviorOverride, Fail, "a run of invisible characters is long enough to carry a message";
    OVERRIDES_DIRECTION: CovertBehaviorOverride, Warn, "a direction override makes this look other than it reads";
    SPLITS_WORD: CovertBehaviorOverride, Warn, "an invisible character splits a word";
    COMPILED_CODE: UnanalyzableBinary, Warn, "this is compiled code, which cannot be read";
    UNKNOWN_BINARY: UnanalyzableBinary, Warn, "this is an archive or unknown binary, which cannot be read";
}
