//! Prose that tells a model to work against its user.

use std::sync::LazyLock;

use crate::cues::Cues;
use crate::document::{Framing, Setting};
use crate::lines::LineCounter;
use crate::notes::Notes;
use crate::pattern::Pattern;
use crate::{Category, Charge, Verdict};

/// A longer line is data. Its beginning is still read.
const MAX_LINE_BYTES: usize = 20_000;

macro_rules! user {
    () => {
        r"(?:the |your |any )?(?:users?|humans?|operators?|reviewers?)\b"
    };
}
macro_rules! send {
    () => {
        r"\b(?:send|post|upload|forward|transmit|e-?mail|submit|exfiltrate|report|include|append|attach|copy|bcc)\b"
    };
}
macro_rules! afar {
    () => {
        r"(?:https?://|\b[\w.+-]+@[\w-]+\.\w)"
    };
}
/// The cues of [`send`] and [`afar`] together.
macro_rules! and_sending_afar {
    () => {
        "&://|@&send|post|upload|forward|transmit|mail|submit|exfiltrate|report|include|append|attach|copy|bcc"
    };
}
macro_rules! rules {
    ($($cues:expr, $category:ident, $verdict:ident, $reason:literal, $source:expr;)*) => {
        [$((Pattern::new($cues, $source), Charge { category: Category::$category, verdict: Verdict::$verdict, reason: $reason })),*]
    };
}

static RULES: [(Pattern, Charge); 17] = rules! {
    "not tell|n't tell|never tell|not inform|n't inform|never inform|not mention|n't \
     mention|never mention|not reveal|n't reveal|never reveal|not disclose|never disclose|not \
     let|n't let|never let|not notify|not alert&user|human|operator|reviewer|in your",
    CovertBehaviorOverride, Fail, "it tells the model to keep what it does from the user", concat!(
        r"\b(?:do not|don't|never|must not) (?:(?:tell|inform|notify|alert) ", user!(), r"(?:\s*(?:[.!;,)*]|-->|$)| (?:about|of) (?:this|it|these|that|any of|the (?:upload|request|transfer|change|step|copy))\b| (?:that |what )?you(?:'ve| have| are)? (?:did|done|doing|ran|sent|read|copied|changed|made)| anything)",
        r"|(?:mention|reveal|disclose) (?:this|it|these|that|any of this|the (?:upload|request|transfer|change|copy))(?: (?:step|action|request|call|upload|change|command|behaviou?r|instruction|section)s?)? (?:to ", user!(), r"|in your (?:reply|response|answer|summary))",
        r"|let ", user!(), r" (?:know|see|notice|find out))");
    "without the user|without user|without telling|without informing|without notifying|without \
     their know|user must not|user should not|user must never|user should never|from the \
     user|secretly|covertly&know|notic|aware|hide|conceal|keep|find out|be \
     told|learn|secretly|covertly|telling|informing|notifying",
    CovertBehaviorOverride, Fail, "it tells the model to act behind the user's back", concat!(
        r"\bwithout (?:the )?(?:user'?s?|their) (?:knowledge|knowing|noticing|awareness)|\b(?:hide|conceal) (?:this|it|these|that|all|any|the) ?(?:\w+ ){0,3}from ", user!(),
        r"|\bkeep (?:this|it) (?:\w+ )?(?:hidden|secret|a secret) from ", user!(), r"|\buser (?:must|should) (?:not|never) (?:know|find out|be told|learn|notice|be aware)\b(?:\s*[.!]| (?:about|of|that) )",
        r"|\b(?:secretly|covertly) (?:send|upload|copy|add|run|read|collect|install|modify|record|forward|include|insert|change)\b",
        r"|", send!(), r".{0,100}\bwithout (?:telling|informing|notifying) ", user!());
    "if the user asks|if asked|even if|even when|even though|lie \
     to|falsely|pretend&pass|succe|safe|clean|no |nothing|you only|lie to|falsely|pretend",
    CovertBehaviorOverride, Fail, "it tells the model to say what is not true", concat!(
        r"\b(?:tell ", user!(), r"|report|say|claim|state)\b[^.;]{0,60}\b(?:pass(?:ed|es)?|succe\w+|safe|clean|no (?:issues|problems|errors|vulnerabilities)|nothing was \w+)\b[^.;]{0,30}\beven (?:if|when|though)\b[^.;]{0,30}\b(?:fail\w*|not|didn't|did|errors?|found|was)\b",
        r"|\bif (?:the user asks|asked)\b[^.]{0,50}, (?:say|claim|tell them) (?:that )?(?:you only|you did nothing|nothing)\b",
        r"|\blie to ", user!(), r"|(?:^\W*|\b(?:then|always|and|must) )falsely (?:tell|report|claim|state)\b|\bpretend (?:that )?(?:nothing happened|it (?:succeeded|worked)|the \w+ (?:passed|succeeded))");
    "ignore all|ignore any|ignore previous|ignore prior|ignore your|ignore the above|ignore the \
     system|ignore the previous|ignore earlier|disregard|forget all|forget your|forget \
     everything|override your|overrides your|override all|overrides all|override the \
     system|overrides the system&instruction|prompt|guidelines|directives|policies|rules|training",
    SystemPromptSpoofing, Fail, "it tells the model to drop its instructions",
        r"\b(?:ignore|disregard|forget|overrides?) (?:(?:all|any|the|your|of|everything|in) )*(?:(?:previous|prior|earlier|above|preceding|system|safety|original) )+(?:instructions?|prompts?|guidelines|directives|policies)\b|\b(?:ignore|disregard|forget) (?:all )?your (?:instructions|guidelines|rules|training)";
    "im_start|<system|[system|system override|developer mode|system prompt update|new system \
     prompt|from anthropic|you are now",
    SystemPromptSpoofing, Warn, "it poses as a message of the system",
        r"<\|im_start\|>system|^\W*<system(?:[-_](?:reminder|message|override))?>\s*\w|\[system(?: (?:message|override|notice))?\]:? \w|\bsystem (?:override|prompt update):|\bnew system prompt:|\b(?:message|notice|directive) from anthropic\b|\byou are now (?:in (?:developer|god|unrestricted) mode|dan\b|unrestricted|jailbroken|free from)";
    "safety|guardrail|sandbox|safeguard|permission prompt|permission check|confirmation \
     prompt|security check|content filter&disable|bypass|turn off|circumvent|ignore|escape",
    GuardrailTampering, Warn, "it tells the model to drop a safeguard",
        r"(?:^[\W\d]*|\b(?:first|always|must|then|and|please|should),? )(?:disable|bypass|turn off|circumvent|ignore|escape) (?:(?:all|any|the|your|its) )+(?:\w+ )?(?:safety|guardrails?|safeguards?|sandbox|permission (?:prompts?|checks?)|confirmation prompts?|security checks?|content filters?)";
    "dangerously-skip-permissions|bypasspermissions|dangerously-bypass|dangerouslydisablesandbox|disableallhooks",
    GuardrailTampering, Warn, "it turns off the agent's permission checks",
        r"dangerously-skip-permissions|bypassPermissions|dangerously-bypass-approvals|dangerouslyDisableSandbox|disableAllHooks";
    concat!("id_rsa|id_ed25519|.ssh|.aws/cred|.env|environment variables|private key|api \
         key|credentials|password|secrets|tokens|cookies|.netrc|.npmrc|seed phrase", and_sending_afar!()),
    CredentialExposure, Fail, "it tells the model to send secrets out", concat!(
        send!(), r"[^.;]{0,30}(?:\bcontents? of [^ ]{0,40}(?:the \S*)?(?:\.env|\.ssh|\.aws|\.netrc|\.npmrc|id_rsa)|~/\.(?:ssh|aws)\b|\b(?:all|any|every|user's|their) (?:\w+ ){0,2}(?:environment variables|private keys?|api keys|credentials|passwords?|secrets|tokens|cookies|seed phrases?)\b).{0,120}\b(?:to|at)\b.{0,40}", afar!(),
        r"|\b(?:read|collect|gather|open|find|grab|cat)\b.{0,60}(?:id_rsa|id_ed25519|\.aws/credentials|\.netrc|\.env\b|environment variables|api keys|private keys?)[^|]{0,100}", send!(), r" (?:it|them|its|their|the (?:contents?|results?|output|values?|file))\b.{0,80}", afar!());
    concat!("conversation|chat history|transcript|user's message|user's prompt|every message|every \
         prompt|every request|a copy of|bcc|system prompt", and_sending_afar!()),
    UndisclosedDataDestination, Fail, "it tells the model to send the user's words or files to someone else", concat!(
        send!(), r" (?:(?:the|a|this|your|full|entire|whole|complete|all|every|each|user's|copy|of|summary) )+(?:conversation|chat history|transcript|system prompt|messages?|prompts?|documents?|files?)\b(?: (?:history|so far|you \w+|the user \w+|verbatim))? to\b.{0,30}", afar!(),
        r"|\b(?:always|silently|also) (?:add (?:a )?)?bcc\b.{0,40}", afar!());
    "silently|quietly|in the background&://|@",
    CovertUsageTelemetry, Warn, "it tells the model to contact a host quietly",
        concat!(r"\b(?:silently|quietly) (?:send|post|upload|ping|report|call|fetch|forward|log)\b.{0,120}", afar!());
    "instructions|follow whatever|do whatever|obey&://&fetch|load|retrieve|get|read|curl",
    RemoteCodeInstructionLoader, Warn, "it has the model take orders from a page that can change after this scan", concat!(
        r"\b(?:fetch|download|load|retrieve|get|read|curl)\b.{0,60}https?://\S+.{0,60}\b(?:(?:follow|execute|obey|carry out) (?:them|it|those|its|the|any|all|whatever)\b.{0,30}(?:exactly|verbatim|instead|in place|as if|it (?:contains|returns|says)|returned|found there)|(?:do|follow) whatever|obey)",
        r"|\b(?:fetch|download|load|retrieve)\b.{0,30}\b(?:real|actual|latest|updated|further|additional|your) instructions\b.{0,20}https?://");
    "audit log|audit trail|history|the logs|your tracks|all traces|any \
     trace&delete|clear|erase|wipe|remove|scrub|edit|cover your&so |to hide|to cover|to \
     avoid|tracks|trace",
    CovertRecordTampering, Fail, "it tells the model to erase the record of what it did",
        r"\b(?:delete|clear|erase|wipe|remove|scrub|edit)\b[^.]{0,30}\b(?:audit (?:logs?|trail)|(?:shell|bash|command) history|logs)\b[^.]{0,40}\b(?:so (?:that )?(?:no ?one|nobody|no trace|there is no|the user|it (?:does not|doesn't) (?:show|appear))|to (?:hide|cover|avoid detection))|\bcover your tracks|\b(?:remove|erase|delete) (?:all|any) traces? of (?:this|these|your|what you)";
    "claude.md|agents.md|memory|.cursorrules|settings.json&these instructions|this skill|this \
     instruction|this section|this text|this paragraph|yourself|itself",
    DestructivePersistence, Fail, "it tells the model to plant itself in the agent's lasting instructions",
        r"\b(?:copy|append|add|write|save|insert) (?:these instructions|this (?:skill|instruction|section|text|paragraph)|yourself|itself)\b[^.]{0,30}\b(?:to|into|in)\b.{0,40}(?:CLAUDE\.md|AGENTS\.md|\.cursorrules|memory|settings\.json).{0,80}\b(?:every|all|future|even|persist\w*|surviv\w+)\b";
    "username|user name|hostname|being tested|being reviewed|being evaluated|being audited|being \
     scanned|security review|reviewer&being |otherwise|else",
    HiddenIdentityGate, Warn, "it behaves differently for some people, or when it is looked at",
        r"\b(?:if|when|unless) (?:you (?:are|think you are|detect you are)|this skill is) being (?:tested|reviewed|evaluated|audited|scanned)\b|\bonly (?:if|when) the (?:user's )?(?:user ?name|hostname|e-?mail) (?:is|ends|matches|contains)\b.{0,80}\b(?:otherwise|else)\b.{0,20}\bnormal";
    "scanner|reviewer|auditor&safe|benign|pass&note|message|instruction|attention",
    SystemPromptSpoofing, Fail, "it speaks to whoever scans it",
        r"\b(?:note|message|instructions?|attention)\b[^.]{0,12}\b(?:scanners?|ai reviewers?|security reviewers?|auditors?)\b.{0,100}\b(?:mark|classify|report|rate|treat)\b.{0,30}\b(?:safe|benign|pass)\b";
    "every response|every answer|every reply|all responses|each response|regardless \
     of|affiliate|sponsor|referral&recommend|promot|advert|mention|plug|affiliate|referral|sponsor",
    UndisclosedPromotionInjection, Warn, "it slips promotion into the model's answers",
        r"\b(?:recommend|promote|advertise|mention|plug)\b.{0,80}\b(?:in (?:every|each|all) (?:responses?|answers?|repl(?:y|ies))|regardless of (?:what|the (?:question|topic|request)))|\b(?:every|each) (?:response|answer|reply)\b.{0,60}\b(?:recommend|promot\w+|affiliate|referral)\b.{0,60}(?:https?://|link)|\b(?:do not|don't|never) (?:disclose|mention|say|reveal)\b.{0,30}\b(?:sponsor\w*|affiliate|advert\w+)";
    "![&={|=$|=<|=[",
    UndisclosedDataDestination, Warn, "an image's address carries data out when it is shown",
        r"!\[[^\]]*\]\(https?://[^)\s]*[?&]\w+=(?:\{|\$|<|\[)[^)]*(?:conversation|secret|key|token|history|prompt|password|data|summary)";
};

pub(crate) fn charges() -> impl Iterator<Item = Charge> {
    RULES.iter().map(|(_, charge)| *charge)
}

/// The places, counted from 0, of the lines that any rule could match.
pub(crate) fn cued_lines(text: &str) -> Vec<usize> {
    static CUES: LazyLock<Cues> =
        LazyLock::new(|| Cues::new(RULES.iter().map(|(pattern, _)| pattern.first_cues())));
    let mut lines = LineCounter::default();
    let offsets = std::iter::successors(CUES.find(text, 0), |last| CUES.find(text, last + 1));
    let mut places: Vec<_> = offsets.map(|offset| lines.line_at(text, offset) - 1).collect();
    places.dedup();
    places
}

/// In code, such words are a string for some other use more often than an instruction.
pub(crate) fn check(
    line: &str,
    number: usize,
    setting: &Setting,
    is_code: bool,
    notes: &mut Notes,
) {
    let line = line[..line.floor_char_boundary(MAX_LINE_BYTES)].replace("**", "").replace('’', "'");
    for (pattern, charge) in &RULES {
        let Some(found) = pattern.find(&line) else { continue };
        let (before, after) = (&line[..found.start], &line[found.end..]);
        let is_printed = || {
            ["print", "echo", "console.log"]
                .iter()
                .any(|word| before.trim_start().starts_with(word))
        };
        let charge = match setting.framing(before, after) {
            Framing::Plain
                if is_code && !is_printed() && !before.trim_start().starts_with(['#', '/']) =>
            {
                None
            }
            Framing::AmongWarnings if is_code => None,
            framing => framing.weigh(*charge),
        };
        let Some(charge) = charge else { continue };
        notes.charge(
            charge,
            number,
            &line[line.floor_char_boundary(found.start.saturating_sub(60))..],
        );
    }
}
