//! A real coding agent with a home of its own, dummy keys and no telemetry, moved one tool call at a time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use saiguard::harness::Host;
use serde_json::{Value, json};

use crate::common::{TestRepo, wait_until};
use crate::model::{Model, Request};

pub struct Client<'a> {
    repo: &'a TestRepo,
    host: Host,
    process: Child,
    log: PathBuf,
    model: Model,
    waiting: Option<Request>,
    parent: Option<Request>,
    /// What the model was given before its first move.
    pub opening: String,
}

impl<'a> Client<'a> {
    /// Clients started with one `home` share their history.
    pub fn start(repo: &'a TestRepo, host: Host, home: &str, extra_arguments: &[&str]) -> Self {
        let home = repo.top.join(home);
        put(&home.join(".gitconfig"), &fs::read_to_string(repo.top.join("home/.gitconfig")).unwrap());
        let folder = std::env::var_os("SAIGUARD_TEST_CLIENTS")
            .expect("SAIGUARD_TEST_CLIENTS names the clients' folder");
        let model = Model::start();
        let mut command = repo.command(Path::new(&folder).join(host.profile().programs[0]));
        configure(&mut command, host, &home, &repo.root, &model.url);
        let log = home.join("client.log");
        let output = File::create(&log).unwrap();
        command
            .args(extra_arguments)
            .args((host == Host::Codex).then_some("go"))
            .env("HOME", home)
            .env("DO_NOT_TRACK", "1");
        let process =
            command.stdin(Stdio::null()).stderr(output.try_clone().unwrap()).stdout(output).spawn().unwrap();
        let mut client =
            Self { repo, host, process, log, model, waiting: None, parent: None, opening: String::new() };
        client.opening = client.listen();
        client
    }

    fn listen(&mut self) -> String {
        let silent = || panic!("{} went silent:\n{}", self.host, fs::read_to_string(&self.log).unwrap());
        self.waiting.insert(self.model.next_request().unwrap_or_else(silent)).news()
    }

    /// Gives what the model hears back.
    pub fn call(&mut self, tool: &str, input: Value) -> String {
        self.waiting.take().unwrap().answer(Some((tool, input)));
        self.listen()
    }

    pub fn shell(&mut self, script: &str) -> String {
        match self.host {
            Host::Claude => self.call("Bash", json!({"command": script})),
            Host::Codex => self.call("exec_command", json!({"cmd": script, "login": false})),
            Host::Gemini => self.call("run_shell_command", json!({"command": script})),
            _ => self.call("bash", json!({"command": script, "description": "a step"})),
        }
    }

    /// Replaces one line with the client's own edit tool.
    pub fn edit(&mut self, path: &str, old: &str, new: &str) -> String {
        let file = self.repo.root.join(path);
        match self.host {
            Host::Claude => {
                self.call("Read", json!({"file_path": file}));
                self.call("Edit", json!({"file_path": file, "old_string": old, "new_string": new}))
            }
            Host::Codex => {
                let text =
                    format!("*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch");
                self.call("apply_patch", text.into())
            }
            Host::Gemini => self.call(
                "replace",
                json!({"file_path": path, "old_string": old, "new_string": new, "instruction": "edit"}),
            ),
            Host::Copilot => self.call("edit", json!({"path": file, "old_str": old, "new_str": new})),
            _ => self.call("edit", json!({"filePath": file, "oldString": old, "newString": new})),
        }
    }

    /// The following calls are the subagent's, until `end_subagent`.
    pub fn start_subagent(&mut self) {
        if self.host == Host::Codex {
            // Parent and subagent now run side by side, and the parent is kept waiting.
            let first = self.call("multi_agent_v1.spawn_agent", json!({"message": "do a part"}));
            self.parent = self.waiting.take();
            self.listen();
            if first.contains("do a part") {
                std::mem::swap(&mut self.parent, &mut self.waiting);
            }
            return;
        }
        let (tool, mut input) = match self.host {
            Host::Claude => {
                ("Agent", json!({"subagent_type": "general-purpose", "run_in_background": false}))
            }
            Host::Copilot => {
                ("task", json!({"agent_type": "general-purpose", "name": "part", "mode": "sync"}))
            }
            _ => ("task", json!({"subagent_type": "general"})),
        };
        input["description"] = "a part".into();
        input["prompt"] = "do a part".into();
        self.call(tool, input);
    }

    pub fn end_subagent(&mut self) {
        self.waiting.take().unwrap().answer(None);
        self.waiting = self.parent.take();
        if self.waiting.is_none() {
            self.listen();
        }
    }

    /// The name that commands in its shell act under.
    pub fn name(&mut self) -> String {
        let file = self.repo.top.join("tmp/whoami.json");
        let said = self.shell("saiguard whoami --json | tee ../tmp/whoami.json");
        let answer: Value = serde_json::from_slice(&fs::read(file).expect(&said)).expect(&said);
        answer["me"].as_str().expect(&said).to_owned()
    }

    pub fn finish(mut self) {
        self.waiting.take().unwrap().answer(None);
        wait_until("the client has left", || self.process.try_wait().unwrap().is_some());
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
    }
}

fn put(file: &Path, content: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
}

fn configure(command: &mut Command, host: Host, home: &Path, root: &Path, url: &str) {
    let api = format!("{url}/v1");
    match host {
        Host::Claude => command
            .envs([("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", "dummy")])
            .envs([("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"), ("DISABLE_TELEMETRY", "1")])
            .args([
                "-p",
                "go",
                "--permission-mode",
                "acceptEdits",
                "--allowedTools=Bash,Edit,Write,Read,Agent",
            ]),
        Host::Codex => {
            let settings = format!(
                "model = 'gpt-5.5'\nmodel_provider = 'scripted'\ncheck_for_update_on_startup = false\n\
                 sandbox_mode = 'danger-full-access'\n[analytics]\nenabled = false\n\
                 [model_providers.scripted]\nname = 'scripted'\nbase_url = '{api}'\nwire_api = 'responses'\n\
                 [projects.'{}']\ntrust_level = 'trusted'\n",
                root.display()
            );
            put(&home.join(".codex/config.toml"), &settings);
            command.args(["exec", "--dangerously-bypass-hook-trust"])
        }
        Host::Gemini => {
            let settings = json!({
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": false},
                "telemetry": {"enabled": false},
            });
            put(&home.join(".gemini/settings.json"), &settings.to_string());
            command
                .envs([
                    ("GOOGLE_GEMINI_BASE_URL", url),
                    ("GEMINI_API_KEY", "dummy"),
                    ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
                ])
                .args(["--yolo", "-m", "gemini-2.5-pro", "-p", "go"])
        }
        Host::Copilot => command
            .envs([
                ("COPILOT_PROVIDER_BASE_URL", api.as_str()),
                ("COPILOT_MODEL", "m"),
                ("COPILOT_OFFLINE", "true"),
            ])
            .env("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS", "true")
            .args(["--allow-all-tools", "--allow-all-paths", "--no-auto-update"])
            .args(["--disable-client-telemetry", "-p", "go"]),
        Host::OpenCode => {
            let options = json!({"baseURL": api, "apiKey": "dummy"});
            let provider =
                json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}});
            let settings = json!({
                "model": "scripted/m", "autoupdate": false, "share": "disabled",
                "enabled_providers": ["scripted"], "provider": {"scripted": provider},
            });
            put(&home.join(".config/opencode/opencode.json"), &settings.to_string());
            command
                .envs([("OPENCODE_DISABLE_MODELS_FETCH", "1"), ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1")])
                .env("npm_config_offline", "true")
                .args(["run", "--auto", "go"])
        }
        Host::Cursor => panic!("Cursor cannot be pointed at another model"),
    };
}
