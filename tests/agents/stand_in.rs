//! Plays a coding agent: a process of its own that sends the payloads in `fixtures/agents` and runs commands.

use std::cell::RefCell;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use saiguard::harness::Host;
use saiguard::model::shell_word;
use serde_json::{Value, json};

use crate::common::{Ran, TestRepo, fixture};

fn unique(prefix: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("{prefix}-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// A shell under the host's name, so that hooks and commands have the ancestry they really would.
struct HostProcess {
    shell: Child,
    folder: PathBuf,
}

impl HostProcess {
    fn start(repo: &TestRepo, host: Host, variables: &[(&str, &str)]) -> Self {
        let folder = repo.top.join(unique("host"));
        fs::create_dir(&folder).unwrap();
        let program = folder.join(host.profile().programs[0]);
        saiguard::platform::symlink("/bin/sh".as_ref(), &program).unwrap();
        let mut command = repo.command(program);
        let shell = command
            .envs(variables.iter().copied())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self { shell, folder }
    }

    fn run(&mut self, script: &str, input: &str) -> Ran {
        fs::write(self.folder.join("script"), script).unwrap();
        fs::write(self.folder.join("in"), input).unwrap();
        let at = self.folder.display();
        writeln!(self.shell.stdin.as_ref().unwrap(), "sh {at}/script <{at}/in >{at}/out 2>{at}/err; echo $?")
            .unwrap();
        let mut code = String::new();
        BufReader::new(self.shell.stdout.as_mut().unwrap()).read_line(&mut code).unwrap();
        let read = |name: &str| fs::read_to_string(self.folder.join(name)).unwrap();
        Ran { code: code.trim().parse().ok(), stdout: read("out"), stderr: read("err") }
    }

    fn kill(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}

impl Drop for HostProcess {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A tool call's own fields.
#[derive(Clone)]
pub struct Call {
    id: String,
    tool: Value,
}

impl Call {
    pub fn new(tool: Value) -> Self {
        Self { id: unique("call"), tool }
    }

    pub fn id(&self) -> &str {
        &self.id
    }
}

#[derive(Clone)]
pub struct Conversation<'a> {
    repo: &'a TestRepo,
    host: Host,
    shapes: Value,
    process: Rc<RefCell<HostProcess>>,
    session: String,
    subagent: Option<String>,
    heard: RefCell<String>,
}

impl<'a> Conversation<'a> {
    /// Started, and in the middle of its first turn.
    pub fn start(repo: &'a TestRepo, host: Host) -> Self {
        Self::start_with(repo, host, &[])
    }

    pub fn named(repo: &'a TestRepo, host: Host, name: &str) -> Self {
        Self::start_with(repo, host, &[("SAIGUARD_AGENT", name)])
    }

    pub fn start_with(repo: &'a TestRepo, host: Host, variables: &[(&str, &str)]) -> Self {
        let conversation = Self::unannounced(repo, host, variables);
        conversation.event("start");
        conversation.event("turn");
        conversation
    }

    /// No hook has fired for it yet.
    pub fn unannounced(repo: &'a TestRepo, host: Host, variables: &[(&str, &str)]) -> Self {
        let shapes =
            serde_json::from_slice(&fs::read(fixture(&format!("agents/{host}.json"))).unwrap()).unwrap();
        let process = Rc::new(HostProcess::start(repo, host, variables).into());
        Self {
            repo,
            host,
            shapes,
            process,
            session: unique("session"),
            subagent: None,
            heard: RefCell::default(),
        }
    }

    /// Another conversation in the same process, not yet announced.
    pub fn neighbour(&self) -> Self {
        Self { session: unique("session"), heard: RefCell::default(), ..self.clone() }
    }

    pub fn cleared(&self) -> Self {
        self.event_with("end", &json!({"reason": "clear"}));
        let next = self.neighbour();
        next.event_with("start", &json!({"source": "clear"}));
        next.event("turn");
        next
    }

    /// The same conversation in a new process.
    pub fn resumed(&self) -> Self {
        let next = Self { session: self.session.clone(), ..Self::unannounced(self.repo, self.host, &[]) };
        next.event_with("start", &json!({"source": "resume"}));
        next.event("turn");
        next
    }

    pub fn subagent(&self) -> Self {
        let subagent = Self { subagent: Some(unique("subagent")), heard: RefCell::default(), ..self.clone() };
        subagent.event("subagent_start");
        subagent
    }

    pub fn kill(&self) {
        self.process.borrow_mut().kill();
    }

    fn fill(&self, shape: &Value, values: &[(&str, &str)]) -> Value {
        let thread = self.subagent.as_ref().unwrap_or(&self.session);
        let root = self.repo.root.to_str().unwrap();
        let own = [
            ("$session", self.session.as_str()),
            ("$thread", thread),
            ("$subagent", thread),
            ("$root", root),
        ];
        let filled = own.iter().chain(values).fold(shape.to_string(), |text, (name, value)| {
            let quoted = json!(value).to_string();
            text.replace(name, &quoted[1..quoted.len() - 1])
        });
        serde_json::from_str(&filled).unwrap()
    }

    pub fn payload(&self, event: &str, call: &str, extra: &Value) -> Value {
        let inside = self.subagent.as_ref().map(|_| &self.shapes["subagent"]);
        let parts = [&self.shapes["common"]].into_iter().chain(inside).chain([&self.shapes[event]]);
        let shape = Value::Object(parts.flat_map(|part| part.as_object().unwrap().clone()).collect());
        let mut payload = self.fill(&shape, &[("$call", call)]);
        payload.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        payload
    }

    /// Gives the reply, which is never an "allow" and never a failure.
    pub fn send(&self, payload: &Value) -> Value {
        let ran =
            self.process.borrow_mut().run(&format!("saiguard hook {}", self.host), &payload.to_string()).ok();
        assert!(ran.stderr.is_empty() && !ran.stdout.contains("\"allow\""), "{ran:?}");
        let reply = ran.json();
        self.heard.borrow_mut().extend(self.part("message", &reply));
        reply
    }

    fn part(&self, name: &str, reply: &Value) -> Option<String> {
        reply.pointer(self.shapes[name].as_str()?)?.as_str().map(str::to_owned)
    }

    pub fn event(&self, name: &str) {
        self.event_with(name, &json!({}));
    }

    pub fn event_with(&self, name: &str, extra: &Value) {
        self.send(&self.payload(name, "", extra));
    }

    /// All that it has been told since this was last asked.
    pub fn heard(&self) -> String {
        self.heard.take()
    }

    pub fn edit_call(&self, path: &str, old: &str, new: &str) -> Call {
        Call::new(self.fill(&self.shapes["edit"], &[("$path", path), ("$old", old), ("$new", new)]))
    }

    /// Writes `text` and a line ending.
    pub fn write_call(&self, path: &str, text: &str) -> Call {
        Call::new(self.fill(&self.shapes["write"], &[("$path", path), ("$new", text)]))
    }

    pub fn shell_call(&self, script: &str) -> Call {
        Call::new(self.fill(&self.shapes["shell"], &[("$script", script)]))
    }

    pub fn announce(&self, call: &Call) -> Value {
        self.send(&self.payload("before", &call.id, &call.tool))
    }

    #[track_caller]
    pub fn before(&self, call: &Call) {
        assert_eq!(self.part("denial", &self.announce(call)), None);
    }

    /// Asserts that the call is denied, and gives the reason.
    #[track_caller]
    pub fn denied(&self, call: &Call) -> String {
        let reply = self.announce(call);
        let reason =
            self.part("denial", &reply).unwrap_or_else(|| panic!("{} let {} pass", self.host, call.tool));
        assert!(reply.to_string().contains("\"deny\""), "{reply}");
        reason
    }

    pub fn after(&self, call: &Call) {
        self.after_with(call, &json!({}));
    }

    pub fn after_with(&self, call: &Call, extra: &Value) {
        let mut fields = call.tool.clone();
        fields.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        self.send(&self.payload("after", &call.id, &fields));
    }

    #[track_caller]
    pub fn during<T>(&self, call: &Call, act: impl FnOnce() -> T) -> T {
        self.before(call);
        let outcome = act();
        self.after(call);
        outcome
    }

    /// Replaces the line `old`.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        self.during(&self.edit_call(path, old, new), || replace_line(self.repo, path, old, new));
    }

    #[track_caller]
    pub fn write(&self, path: &str, text: &str) {
        self.during(&self.write_call(path, text), || self.repo.write(path, format!("{text}\n")));
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> Ran {
        self.during(&self.shell_call(script), || self.run(script))
    }

    /// In its shell's environment, with no hook.
    pub fn run(&self, script: &str) -> Ran {
        let variables = self.fill(&self.shapes["environment"], &[]);
        let export = |(name, value): (&String, &Value)| {
            format!("export {name}={}\n", shell_word(value.as_str().unwrap()))
        };
        let exports: String = variables.as_object().unwrap().iter().map(export).collect();
        self.process.borrow_mut().run(&(exports + script), "")
    }

    pub fn name(&self) -> String {
        self.shell("saiguard whoami --json").ok().json()["me"].as_str().unwrap().to_owned()
    }
}

/// A plain save, as by a person or a tool.
pub fn replace_line(repo: &TestRepo, path: &str, old: &str, new: &str) {
    let text = format!("\n{}", repo.read(path));
    assert!(text.contains(&format!("\n{old}\n")), "no line '{old}' in {path}");
    repo.write(path, &text.replacen(&format!("\n{old}\n"), &format!("\n{new}\n"), 1)[1..]);
}
