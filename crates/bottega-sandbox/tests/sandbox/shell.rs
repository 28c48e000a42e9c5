//! The persistent shell, against what models really type.

use std::time::Duration;

use bottega_sandbox::{Command, Ending, Error, Output};

use crate::support::{Fixture, eventually, run, stdout};

const SET_STATE: &str = "mkdir -p 'a b' && cd 'a b'; plain=$'1\\n2'; export shared=3; \
    declare -A map=([key]=4); greet() { echo hello; }";
const SHOW_STATE: &str = "echo $PWD $plain $(printenv shared) ${map[key]} $(greet)";
const STATE: &str = "/workspace/a b 1 2 3 4 hello";

#[tokio::test]
async fn streams_and_code_come_back_apart() {
    let fixture = Fixture::new();
    let output = run(&fixture.start().await, "printf out; echo err >/dev/stderr; (exit 3)").await;
    let (stdout, stderr) = ("out".to_owned(), "err\n".to_owned());
    assert_eq!(output, Output { stdout, stderr, ending: Ending::Exited(3) });
}

#[tokio::test]
async fn state_survives_whatever_a_command_does() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    stdout(&sandbox, SET_STATE).await;
    for (script, code) in [
        ("", 0),
        ("exit 7", 7),
        ("return 5", 5),
        ("set -euo pipefail; false; echo unreachable", 1),
        ("set -euxo pipefail", 0),
        ("false; echo $unset; false | true", 0),
        ("set -u; echo $unset", 1),
        ("exec sh -c 'exit 4'", 4),
        ("exec bash", 0),
        ("kill -9 $$", 137),
        ("kill -40 $$", 168),
        ("kill 0", 143),
        ("kill -9 -1; kill -9 1; kill -STOP 1", 0),
        ("echo 'unbalanced", 2),
        ("echo $(unbalanced", 2),
        ("if true; then", 2),
        ("cat <<END\nnever ended", 0),
        ("echo trailing \\", 0),
        ("cat; read line", 1),
        ("break; continue", 0),
        ("exec >/dev/null 2>&1 </etc/passwd", 0),
        ("exec 0<&- 1>&- 2>&-", 0),
        ("exec 3>log 4>&1 9>lock 200>lock", 0),
        ("exec > >(tee log) 2>&1", 0),
        ("for n in {3..255}; do eval \"exec $n>&-\"; done", 0),
        ("sleep 1000 & disown", 0),
        ("set -C; IFS=x; unset IFS; trap - EXIT; unset -f __bottega_finish", 1),
        ("head -c 100000 /dev/urandom", 0),
        ("no-such-program", 127),
    ] {
        let output = run(&sandbox, script).await;
        assert_eq!(output.ending, Ending::Exited(code), "{script}: {output:?}");
        let after = run(&sandbox, SHOW_STATE).await;
        assert_eq!((after.stdout.trim(), &*after.stderr), (STATE, ""), "after {script}");
    }
}

#[tokio::test]
async fn what_a_command_set_before_it_exited_is_kept() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    run(&sandbox, &format!("set -e; {SET_STATE}; false")).await;
    assert_eq!(stdout(&sandbox, SHOW_STATE).await, STATE);
    stdout(&sandbox, "[ $RANDOM$RANDOM$RANDOM != $RANDOM$RANDOM$RANDOM ]").await;
}

#[tokio::test]
async fn a_restart_forgets_state_and_jobs() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    let job = stdout(&sandbox, &format!("{SET_STATE}; sleep 1000 & echo $!")).await;
    sandbox.restart_shell().await.unwrap();
    let script = format!("[ ! -e /proc/{job} ] && echo $PWD $plain");
    assert_eq!(stdout(&sandbox, &script).await, "/workspace");
}

#[tokio::test]
async fn variables_arrive_as_they_were_given() {
    let mut fixture = Fixture::new();
    fixture.spec.env.push(("FIRST".into(), "1".into()));
    fixture.spec.path.push("/opt/tools".into());
    let sandbox = fixture.start().await;
    let value = "it's $(not run) \\ \"é\"\n!!";
    let with = |name: &str| Command {
        env: vec![(name.into(), value.into())],
        ..Command::new("printenv FIRST SECOND; echo ${PATH%%:*}")
    };
    let output = sandbox.run(with("SECOND")).await.unwrap();
    assert_eq!(output.stdout, format!("1\n{value}\n/opt/tools\n"));
    assert!(matches!(sandbox.run(with("a;b")).await, Err(Error::Invalid(_))));
}

#[tokio::test]
async fn a_huge_script_runs() {
    let fixture = Fixture::new();
    let script = format!("wc -c <<'END'\n{}END", "123456789\n".repeat(500_000));
    assert_eq!(stdout(&fixture.start().await, &script).await, "5000000");
}

#[tokio::test]
async fn long_output_keeps_its_head_and_tail() {
    let fixture = Fixture::new();
    let output =
        stdout(&fixture.start().await, "echo first; yes | head -c 20000000; echo last").await;
    assert!(output.starts_with("first\n") && output.ends_with("\nlast"));
    assert!(output.contains("[... 19970011 bytes cut ...]") && output.len() < 30_100);
}

#[tokio::test]
async fn a_time_out_kills_the_command_and_spares_earlier_jobs() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    let earlier = stdout(&sandbox, &format!("{SET_STATE}; sleep 1000 & echo $!")).await;
    for script in ["yes", "trap '' TERM; setsid sleep 1000 & while :; do :; done", "kill -STOP $$"]
    {
        let timeout = Some(Duration::from_millis(200));
        let output = sandbox.run(Command { timeout, ..Command::new(script) }).await.unwrap();
        assert_eq!(output.ending, Ending::TimedOut);
        assert_eq!(stdout(&sandbox, SHOW_STATE).await, STATE);
        assert_eq!(stdout(&sandbox, "pgrep -x 'sleep|yes'").await, earlier);
    }
}

#[tokio::test]
async fn dropping_the_future_kills_the_command() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    let meanwhile = async {
        eventually("the command began", || fixture.workspace.open("begun").is_ok()).await;
        // Files are served while a command runs.
        sandbox.read_file("begun", 0).await.unwrap();
    };
    tokio::select! {
        output = run(&sandbox, "echo lost; touch begun; sleep 1000") => panic!("{output:?}"),
        () = meanwhile => {}
    }
    assert_eq!(stdout(&sandbox, "pgrep sleep; echo next").await, "next");
}

#[tokio::test]
async fn commands_sent_together_take_turns() {
    let fixture = Fixture::new();
    let sandbox = fixture.start().await;
    let both = tokio::join!(stdout(&sandbox, "sleep 0.1; echo 1"), stdout(&sandbox, "echo 2"));
    assert_eq!(both, ("1".into(), "2".into()));
}
