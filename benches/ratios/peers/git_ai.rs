//! git-ai, whose hooks hand their work to a daemon. Only the hooks are timed, and always with the daemon idle.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::claude::Session;
use crate::common::{Run, TestRepo, wait_until};
use crate::harness::{Bench, DIRTY_FILES, path_in, time, time_and_hear};

const HOOK: [&str; 4] = ["checkpoint", "claude", "--hook-input", "stdin"];

pub struct GitAi {
    binary: PathBuf,
    repo: TestRepo,
    daemon: Option<Child>,
}

impl GitAi {
    /// With the twenty files changed by another agent.
    pub fn start(bench: &Bench) -> Option<Self> {
        let mut this = Self { binary: path_in("SAIGUARD_BENCH_GIT_AI")?, repo: bench.twin(), daemon: None };
        let settings = json!({
            "telemetry_oss": "off", "disable_version_checks": true, "disable_auto_updates": true,
            "api_base_url": "https://127.0.0.1:1",
        });
        this.repo.write("../home/.git-ai/config.json", settings.to_string());
        let daemon = this.command(&["bg", "run"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        this.daemon = Some(daemon.unwrap());
        wait_until("git-ai's daemon answers", || this.command(&["bg", "status"]).run().code == Some(0));

        this.session("alice").build(&bench.dirty_files().collect::<Vec<_>>());
        assert_eq!(this.lines_credited(), DIRTY_FILES, "git-ai missed what a shell command wrote");
        Some(this)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.repo.command(&self.binary);
        command.args(args).env("GIT_AI_ALLOW_SUPERUSER", "1");
        command
    }

    pub fn session<'a>(&'a self, id: &'a str) -> Session<'a> {
        self.session_with(id, || self.command(&HOOK))
    }

    /// Its hook is started by a shell, as Claude Code starts it.
    pub fn session_through_shell<'a>(&'a self, id: &'a str) -> Session<'a> {
        let binary = shlex::try_quote(self.binary.to_str().unwrap()).unwrap();
        let line = format!("{binary} {}", HOOK.join(" "));
        self.session_with(id, move || {
            let mut shell = self.repo.command("sh");
            shell.args(["-c", &line]).env("GIT_AI_ALLOW_SUPERUSER", "1");
            shell
        })
    }

    fn session_with<'a>(&'a self, id: &'a str, hook: impl Fn() -> Command + 'a) -> Session<'a> {
        Session::new(&self.repo, id, move |_, payload| {
            let (took, ran) = time_and_hear(&mut hook(), payload);
            // It exits with 0 whatever goes wrong.
            assert_eq!(ran.stderr, "", "git-ai's hook failed");
            time(&mut self.command(&["await"]));
            took
        })
    }

    /// How many uncommitted lines it credits to agents.
    pub fn lines_credited(&self) -> usize {
        let status = self.command(&["status", "--json"]).run().ok().json();
        serde_json::from_value(status["stats"]["ai_additions"].clone()).unwrap()
    }

    pub fn daemon_id(&self) -> u32 {
        self.daemon.as_ref().unwrap().id()
    }
}

impl Drop for GitAi {
    fn drop(&mut self) {
        // This also reaches a daemon that has replaced ours.
        let _ = self.command(&["bg", "shutdown"]).output();
        if let Some(daemon) = &mut self.daemon {
            let _ = daemon.kill().and_then(|()| daemon.wait());
        }
    }
}
