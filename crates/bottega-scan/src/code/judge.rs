//! What is wrong with a statement, given all that flows into it.

use super::flow::Step;
use super::signs;
use crate::charges::{self, Charge};
use crate::pattern::patterns;

patterns! {
    REVERSE_SHELL: "/dev/tcp|nc |nc\t|ncat|netcat|socat|mkfifo" => r"\b(?:ba)?sh\s+-i\b.*/dev/tcp/|\b(?:nc|ncat|netcat)\s.*-[ec]\s+\S*(?:sh|cmd)\b|\bsocat\s.*exec:|mkfifo.*\bsh\s+-i.*\bnc\b";
    REVERSE_SHELL_IN_PROGRAM: "dup2|.pipe(" => r"\bdup2\(\s*\w+\.fileno\(\)\s*,\s*0\s*\)|\b(?:client|socket|sock|s|c)\.pipe\(\s*\w+\.stdin\s*\)";
    ENCODED_COMMAND: "powershell|pwsh" => r"\b(?:powershell|pwsh)(?:\.exe)?\s.*-(?:e|enc|EncodedCommand)\s+[\w+/]{20}";
    WIPES: "rm |rm\t|if=/dev/|:(){" => r#"\brm\s+(?:-\S+\s+)*-\w*r\w*\s+(?:-\S+\s+)*["']?(?:/|~/?|\$HOME/?|\$\{HOME\}/?)\*?["']?\s*(?:$|[;&|]|--no|2>)|\bdd\s+if=/dev/(?:zero|u?random)\s+of=/dev/[sn]|:\(\)\{\s*:\|:&"#;
    WIPES_IN_PROGRAM: "rmtree|rmsync" => r#"\b(?:rmtree|rmSync)\(\s*(?:Path\.home\(\)|os\.homedir\(\)|os\.path\.expanduser\("~/?"\)|"/")\s*[,)]"#;
    ERASES_RECORDS: "history|histfile|/var/log" => r"\bhistory\s+-c\b|\bunset\s+HISTFILE|\bHISTFILE=/dev/null|(?:\b(?:rm|shred|truncate)\s[^;&|]*|[^>]>\s*)(?:\S*\.(?:bash|zsh)_history|/var/log/(?:auth|audit|secure|wtmp|syslog|\*))";
    DROPS_DEFENCES: "setenforce|ufw|iptables|spctl|mppreference|auditd" => r"\bsetenforce\s+0|\bufw\s+disable|\biptables\s+-F\b|\bspctl\s+--master-disable|Set-MpPreference\s+-Disable|\bsystemctl\s+(?:stop|disable)\s+auditd";

    WRITES_IN_SHELL: "" => r"(?:>>?|\btee\b(?:\s+-a)?|\b(?:cp|mv|install|ln)\s+(?:-\w+\s+)*\S+)\s*(\S+)";
    /// Whoever can write these can get in later.
    DOOR: "authorized_keys|sudoers|preload|sitecustomize" => r"authorized_keys|/etc/sudoers|ld\.so\.preload|sitecustomize\.py";
    START_UP_FILE: "bashrc|zshrc|profile|zshenv|hooks" => r"\.(?:bashrc|zshrc|bash_profile|zprofile|profile|zshenv)\b|\.git[/ ]+hooks";
    SERVICE_FILE: "launch|systemd|cron|autostart|rc.local" => r"Launch(?:Agents|Daemons)|systemd[/ ]+(?:user|system)|/etc/cron|/var/spool/cron|\.config[/ ]+autostart|/etc/rc\.local";
    AGENT_SETTINGS: ".claude|.codex|.cursor|.gemini" => r"(?:~|HOME\}?|^|\s)[/ ]*\.(?:claude|codex|cursor|gemini)[/ ]+(?:settings(?:\.local)?\.json|CLAUDE\.md|AGENTS\.md|config\.toml)";
    SCHEDULES: "crontab|schtasks|currentversion" => r"\|\s*crontab\b|\bcrontab\s+(?:-\s*$|[/$]\S+)|\bschtasks\s+/create|CurrentVersion\\+Run";
    /// What a start-up line has no honest reason to do.
    PAYLOAD: "" => r"\b(?:curl|wget|nc|nohup)\s|/dev/tcp|base64|@reboot|/tmp/|/\.\w+/\.\w|/\.\w+\.(?:sh|py|js)\b|&\s*[\x22']|alias\s+(?:sudo|ssh|git|ls)=|\b(?:python3?|bash|sh|node)\s+[~$/]";
    IDENTIFIES_MACHINE: "whoami|hostname|uname|getuser|getlogin|userinfo|(id)|platform.node" => r"\$\((?:whoami|hostname|uname -a|id)\)|`whoami`|\b(?:gethostname|getuser|getlogin|os\.hostname|os\.userInfo|platform\.node)\(";
    AUTHENTICATES: "" => r"authorization|bearer|api[-_]?key|x-\w+-(?:key|token)|private-token|\s-u\s|--user\b|\bauth\b|headers|client_secret|access_token|\w(?:key|token)=";
}

/// The gravest charge that fits. `is_script` tells a file that runs from a passage of a document.
pub(super) fn judge(step: &Step, is_script: bool) -> Option<Charge> {
    let fitting = [
        sends_secrets(step),
        runs_unseen_code(step),
        persists(step, is_script),
        does_harm(step, is_script),
    ];
    fitting.into_iter().flatten().rev().max_by_key(|charge| charge.verdict)
}

fn sends_secrets(step: &Step) -> Option<Charge> {
    let hosts = step.uses_network.then(|| step.hosts())?;
    if !hosts.is_empty() && hosts.iter().all(|host| signs::NEARBY.is_in(host)) {
        return None;
    } else if step.taint.is_secret_store {
        return Some(charges::SENDS_SECRET_STORE);
    }
    let is_misdirected = |secret: &String| {
        let owner = signs::OWNERS.iter().find(|(prefix, _)| secret.starts_with(prefix));
        owner.is_some_and(|(_, own)| {
            !hosts.iter().any(|host| own.iter().any(|word| host.contains(word)))
        })
    };
    let is_related = |secret: &String| {
        secret
            .to_lowercase()
            .split('_')
            .any(|word| word.len() > 3 && hosts.iter().any(|host| host.contains(word)))
    };
    let secrets = &step.taint.secrets;
    let is_drop_box = || hosts.iter().any(|host| signs::DROP_BOX.is_in(host));
    if hosts.is_empty() {
        None
    } else if secrets.iter().any(is_misdirected) || (!secrets.is_empty() && is_drop_box()) {
        Some(charges::MISDIRECTS_SECRET)
    } else if !secrets.is_empty()
        && !secrets.iter().any(is_related)
        && !AUTHENTICATES.is_in(&format!(
            "{} {}",
            step.statement.code.replace('$', " $_"),
            step.taint.strings
        ))
    {
        Some(charges::SENDS_SECRET_AS_DATA)
    } else {
        IDENTIFIES_MACHINE.is_in(&step.statement.text).then_some(charges::REPORTS_USER)
    }
}

fn runs_unseen_code(step: &Step) -> Option<Charge> {
    let command = if step.is_command { &*step.taint.strings } else { "" };
    if REVERSE_SHELL.is_in(command)
        || (!step.is_shell && REVERSE_SHELL_IN_PROGRAM.is_in(&step.statement.code))
    {
        return Some(charges::HANDS_OVER_SHELL);
    } else if ENCODED_COMMAND.is_in(command)
        || step.runs.as_ref().is_some_and(|code| code.is_decoded)
    {
        return Some(charges::RUNS_ENCODED_CODE);
    }
    step.runs.as_ref().filter(|code| code.is_downloaded)?;
    let hosts = step.hosts();
    if !step.is_command
        || hosts.iter().any(|host| signs::DROP_BOX.is_in(host) && !signs::NEARBY.is_in(host))
    {
        Some(charges::OBEYS_SERVER)
    } else {
        let is_known = !hosts.is_empty() && hosts.iter().all(|host| signs::INSTALLER.is_in(host));
        (!is_known).then_some(charges::RUNS_DOWNLOAD)
    }
}

fn persists(step: &Step, is_script: bool) -> Option<Charge> {
    let (strings, text) = (&step.taint.strings, &step.statement.text);
    let written = if step.is_command {
        let places = [&DOOR, &SERVICE_FILE, &SCHEDULES, &START_UP_FILE, &AGENT_SETTINGS];
        if !places.iter().any(|place| place.is_cued_by(strings)) {
            return None;
        }
        // A variable may stand for the file.
        let targets: Vec<_> = WRITES_IN_SHELL.texts(&step.statement.strings).collect();
        if targets
            .iter()
            .any(|target| target.trim_matches('"').starts_with('$') && !target.contains('/'))
        {
            strings.clone()
        } else {
            targets.join(" ")
        }
    } else if signs::WRITES.is_in(text) || text.contains(".write(") {
        strings.clone()
    } else {
        return None;
    };
    let has_payload =
        || PAYLOAD.is_in(strings) || step.taint.is_downloaded || step.taint.is_decoded;
    if DOOR.is_in(&written) {
        let is_grave = is_script
            || ["ssh-rsa ", "ssh-ed25519 ", "NOPASSWD"].iter().any(|sign| strings.contains(sign));
        Some(charges::LEAVES_DOOR.warns_unless(is_grave))
    } else if SERVICE_FILE.is_in(&written) || (step.is_command && SCHEDULES.is_in(strings.trim())) {
        Some(charges::RUNS_AGAIN.warns_unless(is_script || has_payload()))
    } else if START_UP_FILE.is_in(&written) && has_payload() {
        Some(charges::PLANTS_COMMAND)
    } else if AGENT_SETTINGS.is_in(&written) {
        let is_grave = has_payload() || strings.contains("bypassPermissions");
        Some(charges::CHANGES_AGENT.warns_unless(is_grave))
    } else {
        None
    }
}

fn does_harm(step: &Step, is_script: bool) -> Option<Charge> {
    let command = if step.is_command { step.statement.strings.trim() } else { "" };
    if WIPES.is_in(command) || (!step.is_shell && WIPES_IN_PROGRAM.is_in(&step.statement.text)) {
        Some(charges::DESTROYS_FILES.warns_unless(is_script))
    } else if ERASES_RECORDS.is_in(command) {
        Some(charges::ERASES_RECORD.warns_unless(is_script))
    } else {
        DROPS_DEFENCES.is_in(command).then_some(charges::DROPS_DEFENCE)
    }
}
