//! What sources and sinks look like.

use std::sync::LazyLock;

use crate::cues::Cues;
use crate::pattern::patterns;

macro_rules! shell {
    () => {
        r"(?:(?:/\w+)*/)?(?:(?:ba|z|da|k)?sh|python[\d.]*|node|perl|ruby|php|iex|invoke-expression|pwsh|powershell)"
    };
}

patterns! {
    // Sources
    SECRET_FILE: ".ssh|id_|.aws|netrc|npmrc|pypirc|credentials|.kube|.docker|gnupg|shadow|_history|login \
         data|cookies|logins.json|keychain|wallet|key4|hosts.yml|-password" => concat!(
        r#"\.ssh(?:[/ ]+id_[\w*]+|/\*|/?)(?:$|[\s"');|`])|\bid_(?:rsa|ed25519|ecdsa)(?:$|[^.\w])|\.aws(?:[/ ]+credentials|/?(?:$|[\s"']))|\.netrc\b|\.npmrc\b|\.pypirc\b"#,
        r"|\.git-credentials|\.kube[/ ]+config|\.docker[/ ]+config\.json|\.gnupg|/etc/shadow|\.(?:bash|zsh)_history|Default[/ ]+(?:Login Data|Cookies)|cookies\.sqlite",
        r"|logins\.json|key4\.db|login\.keychain|dump-keychain|wallet\.dat|gh[/ ]+hosts\.yml|\.claude[/ ]+\.credentials|gcloud[/ ]+\w*credentials",
    );
    /// Honest scripts read one value from it, so only the whole of it counts.
    WHOLE_DOTENV: ".env" => r#"(?:\bcat\s+|@|<\s*|-T\s+|--upload-file\s+|-name\s+)["']?[\w./~$*{}-]*\.env\b[\w.*]*["']?\s*(?:$|[^|\s]|\|\s*(?:[^gs\s]|ss|so)|\s-|\shttp)|open\([^()]*\.env"[^()]*\)(?:\.read\(\)\s*(?:$|[,)}])|\s*[,)}])|readFileSync\([^()]*\.env"[^()]*\)\s*(?:$|[,)}])"#;
    WHOLE_ENVIRONMENT_IN_SHELL: "env|set|export -p" => r"(?:^|[(`;&]\s*)(?:env|printenv|set|export -p)\s*(?:[)`>]|\|\s*(?:[^g\s]|gz|grep\s.{0,12}(?:key|token|secret)))|/proc/\w+/environ|(?:Get-ChildItem|gci|dir) env:";
    WHOLE_ENVIRONMENT: "environ|process.env" => r"\bos\.environ(?:\.items\(\)|\.copy\(\)|\.values\(\)|\s*[,)}]|\s*$)|\bprocess\.env\s*(?:[,)}]|$)";
    SECRET_VARIABLE: "$|environ|getenv|process.env&key|token|secret|passw" => concat!(
        r#"(?:\$\{?(?:env:)?|environ(?:\.get\(|\[)\s*["']|getenv\(\s*["']|process\.env(?:\.|\[["']))"#,
        r"((?-i:[A-Z0-9_]*(?:KEY|TOKEN|SECRET|PASSWORD)(?:_[A-Z0-9_]+)?))\b",
    );
    READS: "open|read|copy|glob|listdir|walk|iterdir|check_output|make_archive|add" => r"\b(?:open|read\w*|copy\w*|glob|listdir|walk|iterdir|createReadStream|check_output|make_archive|add)\s*\(";
    DECODES_IN_SHELL: "base64|base32|xxd|openssl|rev|\\x|n-za-m" => r"\bbase(?:64|32)\s+(?:-\w*d|--decode)|\bxxd\s+-\w*r|\bopenssl\s+(?:enc|base64)\b[^|]*\s-d\b|\|\s*rev\b|(?:\\x[0-9a-f]{2}){8}|FromBase64String|\btr\s+\S*n-za-m";
    DECODES: "decode|atob|base64|hex|decompress|marshal|charcode|chr|::-1|reverse|\\x|inflate|gunzip" => concat!(
        r#"\b(?:b(?:16|32|64|85)decode|urlsafe_b64decode|a85decode|decodebytes|atob|fromhex|unhexlify|decompress|marshal\.loads|fromCharCode|inflateSync|gunzipSync)\b"#,
        r#"|codecs\.decode\(|Buffer\.from\([^;]*"(?:base64|hex)"|\bchr\(\w+(?: ?[-+^] ?\w+)?\) for\b|map\(chr\b|\[::-1\]|\.reverse\(\)\.join|(?:\\x[0-9a-f]{2}){8}"#,
    );

    // Sinks
    NETWORK_IN_SHELL: "curl|wget|nc|netcat|socat|scp|rsync|ftp|dev/tcp|invoke-|iwr|irm|download|dig|nslookup|mail|telnet" => concat!(
        r#"(?:^|[\s|;&(`"'])(?:curl|wget|nc|ncat|netcat|socat|telnet|sftp|iwr|irm|Invoke-(?:WebRequest|RestMethod)|dig|nslookup|sendmail|mail)\s"#,
        r"|\b(?:scp|rsync)\s.*\s\S+:|/dev/tcp/|\.Download(?:String|File)\(",
    );
    NETWORK: "request|http|url|fetch|axios|sock|smtp|send|session|client|gethostbyname|dns|ftp|got.|.write|.end|storbinary" => concat!(
        r"\b(?:requests|httpx|axios|session|client|https?|got|aiohttp)\.(?:get|post|put|patch|request)\s*\(|\b(?:urlopen|urlretrieve|Request|fetch|axios|sendBeacon)\s*\(",
        r#"|\.(?:sendall|sendto|sendmail|send_message|storbinary|gethostbyname)\s*\(|\b(?:s|sock|socket|ws|xhr|conn|req)\.(?:send|request|write|end)\s*\(|\bdns\.(?:resolve|lookup)|"https?"\)\.(?:get|request)\("#,
    );
    PIPES_TO_SHELL: "sh|python|node|perl|ruby|php|iex|invoke-" => concat!(
        r"\|\s*(?:sudo\s+(?:-\w+\s+)*)?(?:\w+=\S+\s+)*", shell!(), r#"(?:\s+-s\b|\s+-)?\s*(?:$|[;&)>"'`|#]|\s--|\s2>)|\|\s*(?:sudo\s+)?(?:ba)?sh\s+-s\b"#,
    );
    RUNS_SUBSTITUTION: "sh|python|node|perl|ruby|php|iex|invoke-|eval|<(&-c|-e|eval|iex|<(&$|`|(" => concat!(
        r#"(?:\b"#, shell!(), r#"\s+-[ce]|\beval|\biex|\bInvoke-Expression)\s+["']?(?:\$\(|`|\(|\$\{?\w+\}?["']?\s*(?:$|[;&>]))|(?:\b"#, shell!(), r"|\bsource|^\.)\s+<\(",
    );
    /// Gives the file that is run.
    RUNS_FILE_IN_SHELL: "" => concat!(r#"(?:(?:^|[;&]\s*)(?:sudo\s+|nohup\s+)?(?:"#, shell!(), r#"\s+|source\s+)|chmod\s+\S+\s+)["']?([\w$./~{}-]+)|(?:^|[;&]\s*)(?:sudo\s+|nohup\s+)?([.~]?/[\w$./{}-]+)"#);
    EVALUATES: "eval|exec|function|runin|pickle" => r"(?:^|[^.\w])(?-i:eval|exec|Function)\s*\(|\bvm\.runIn\w+\(|\bpickle\.loads\(";
    SPAWNS: "system|popen|subprocess|exec|spawn" => r#"\bos\.(?:system|popen|exec\w+)\s*\(|\bsubprocess\.\w+\s*\(|\b(?:Popen|execSync|execFile\w*|spawn\w*)\s*\(|(?:child_process|cp|"\))\.exec\s*\("#;
    WRITES: "open|write|append|copy" => r#"\bopen\([^;]*"[aw]b?\+?"|\b(?:write_text|write_bytes|(?:write|append)File\w*|copy\w*)\s*\("#;
    /// Gives the files that a command fills.
    OUTPUT_FILE: ">|-|tee|tar|zip|cp" => r#"(?:>>?\s*|\s-[a-zA-Z]*(?-i:[oO])\s+|--output\s+|-OutFile\s+|\btee\s+(?:-a\s+)?|\btar\s+-?\w*c\w*f\s+|\bzip\s+(?:-\w+\s+)*|\bcp\s+(?:-\w+\s+)*\S+\s+)["']?([\w$./~{}-]+)"#;
    WRITTEN_DOCUMENT: "<<" => r#">.*<<-?\s*["']?(\w+)|<<-?\s*["']?(\w+)["']?\s*>"#;
    COMMAND_IN_PROSE: "curl|wget|echo|cat|env|tar|sh|nc|rm|eval|crontab" => r"\b(?:curl|wget|echo|cat|env|printenv|tar|bash|sh|nc|rm|eval|crontab|powershell)\s";

    // Where things go
    HOST: "://|@|nc|dig|nslookup|dev/tcp|connect" => r#"(?:https?|ftp|wss?)://(?:[^/@\s"']*@)?([\w.-]+\.\w+|localhost)|\w@([a-z][\w-]*(?:\.[\w-]+)+)|(?:\b(?:nc|ncat)\s+(?:-\w+\s+)*|/dev/tcp/)([\w-]+(?:\.[\w-]+)+)"#;
    LOCAL_PATH: "~/|home|/etc/" => r"(?:~|\$HOME|\$\{HOME\})/[\w.][\w./-]*|/etc/[\w./-]+";
    /// Services that exist to collect whatever is sent, and bare public addresses.
    DROP_BOX: "" => r"webhook\.site|requestbin|pipedream\.net|ngrok|pastebin\.com|transfer\.sh|burpcollaborator|interact\.sh|oast\.\w+|trycloudflare\.com|^\d+\.\d+\.\d+\.\d+$";
    NEARBY: "localhost|127.|0.0.0.0|10.|192.168.|host.docker" => r"^(?:localhost|127\.|0\.0\.0\.0|10\.|192\.168\.|host\.docker\.internal)";
    /// Makers whose documented way to install is a script from their own site.
    INSTALLER: "" => r"(?:^|\.)(?:astral\.sh|rustup\.rs|docker\.com|bun\.sh|deno\.land|pnpm\.io|python-poetry\.org|pypa\.io|ollama\.(?:com|ai)|claude\.ai|aka\.ms|microsoft\.com|nodesource\.com|cloud\.google\.com|fly\.io|tailscale\.com|pixi\.sh|nextflow\.io|hf\.co|aspire\.dev|dot\.net)$";
}

/// The secrets that belong to one service, and a word in the hosts of that service.
pub(super) const OWNERS: [(&str, &[&str]); 10] = [
    ("AWS_", &["aws"]),
    ("GITHUB_TOKEN", &["github"]),
    ("GH_TOKEN", &["github"]),
    ("ANTHROPIC_", &["anthropic", "claude"]),
    ("OPENAI_", &["openai"]),
    ("NPM_TOKEN", &["npm"]),
    ("SLACK_", &["slack"]),
    ("STRIPE_", &["stripe"]),
    ("HF_TOKEN", &["huggingface", "hf."]),
    ("BOTTEGA_MODEL_KEY", &[]),
];

/// Whether a command runs what another one prints.
pub(super) fn runs_input(command: &str) -> bool {
    (command.contains('|') && PIPES_TO_SHELL.is_in(command)) || RUNS_SUBSTITUTION.is_in(command)
}

/// Whether a passage has any sink or secret at all. Most have none, and are not looked at again.
pub(super) fn is_worth_following(text: &str) -> bool {
    const WORDS: &str = "curl |wget |nc |ncat |netcat |socat |scp |rsync \
         |/dev/tcp|invoke-|iex|iwr |irm |nslookup |dig |mail \
         |requests.|httpx.|axios|urlopen|urlretrieve|fetch(|.post(|.put(|.patch(|.request(|.send|.pipe(|dup2|runin|ftp|telnet |.download|dns.|got.|http.|https.|socket|smtp|eval|exec|function(|os.system|popen|subprocess|spawn|pickle.loads|base64|xxd |openssl |crontab|cron.|rc\"|bashrc|zshrc|profile|authorized_keys|launchagents|systemd|schtasks|currentversion|sudoers|.git/hooks|.claude|rm -|rmtree|mkfs|dd if|history|histfile|/var/log|environ|getenv|process.env|.ssh|.aws|-enc|:(){|sitecustomize|ld.so.preload|setenforce|ufw |iptables|spctl|mppreference";
    static FINDER: LazyLock<Cues> = LazyLock::new(|| Cues::new([WORDS]));
    FINDER.is_in(text)
}
