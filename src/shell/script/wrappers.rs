//! Commands that start another command: `env`, `timeout`, `npx`, `sh -c`, `xargs`, `find -exec`, `npm run`.

use super::{Input, Invocation, Outcome, Shell, Step};
use crate::shell::args::among;
use crate::shell::find::{Find, FindAction};
use crate::shell::word::{Source, joined, unknown_folder};
use crate::shell::{Args, Word};

/// Programs, the subcommands that make them wrappers, their options with a value, and the operands to skip.
#[rustfmt::skip]
const WRAPPERS: [(&str, &str, &str, usize); 14] = [
    ("command builtin exec nohup time setsid chronic unbuffer caffeinate noglob busybox shx", "", "-a -f -o", 0),
    ("env cross-env", "", "-u -C -S --unset --chdir --split-string", 0),
    ("sudo doas", "", "-u -g -h -p -D --user --group --chdir", 0),
    ("nice ionice stdbuf", "", "-n -c -i -o -e", 0),
    ("timeout gtimeout", "", "-s -k --signal --kill-after", 1),
    ("flock", "", "-w -E --timeout", 1),
    ("taskset", "", "", 1),
    ("npx bunx pnpx uvx", "", "-p --package --from --with --python", 0),
    ("npm bun", "exec x", "-p --package", 0),
    ("pnpm yarn", "exec dlx", "--package", 0),
    ("bundle composer", "exec", "", 0),
    ("uv poetry pipenv pdm hatch rye pipx", "run", "-p --python --with --extra --group --spec", 0),
    ("rustup", "run", "", 1),
    ("direnv", "exec", "", 1),
];
const SHELLS: &str = "sh bash zsh dash ksh ash";
/// Programs that `yarn` and `pnpm` run by their bare name.
const PACKAGE_TOOLS: &str = "prettier eslint biome oxlint stylelint dprint tsc rimraf";

/// `/usr/bin/git` is git, but `./scripts/test` is not `test`.
fn program_name(typed: &str) -> &str {
    let name = match typed.rsplit_once('/') {
        Some((folder, name)) if folder.ends_with("bin") || name == "saiguard" || name == "git" => name,
        _ => typed,
    };
    // `npx prettier@3`, `python3.12`
    let name =
        name.rsplit_once('@').filter(|(package, _)| !package.is_empty()).map_or(name, |(package, _)| package);
    match name {
        "@biomejs/biome" => "biome",
        _ if name.starts_with("python3.") => "python3",
        _ => name.strip_suffix(".exe").unwrap_or(name),
    }
}

impl Shell<'_> {
    pub(super) fn run(&mut self, words: Vec<Word>, input: &Input) -> Outcome {
        self.run_behind(Vec::new(), words, input)
    }

    fn run_behind(&mut self, mut leading: Vec<Word>, mut args: Vec<Word>, input: &Input) -> Outcome {
        if args.is_empty() || !self.spend(args.len() * 8 + self.scope.cwd.as_os_str().len()) {
            return Outcome::default();
        }
        let typed = args.remove(0);
        let program = program_name(typed.text()).to_owned();
        leading.push(typed);
        self.nested(|shell| {
            shell.builtin(&program, &args, input).unwrap_or_else(|| {
                let command = Invocation {
                    program,
                    args,
                    leading,
                    cwd: shell.scope.cwd.clone(),
                    input: input.text.clone(),
                    input_file: input.file.clone(),
                    output: None,
                    followed: false,
                    inside_run: shell.scope.inside_run,
                    variables: shell.scope.variables.clone(),
                };
                // Only these can change the folder of the shell that starts them.
                if among("command builtin time", &command.program) {
                    shell.start(command, input)
                } else {
                    shell.subshell(|shell| shell.start(command, input))
                }
            })
        })
    }

    fn start(&mut self, mut command: Invocation, input: &Input) -> Outcome {
        if let Some(inner) = self.wrapped(&command) {
            let own = command.args.len().saturating_sub(inner.len());
            command.leading.extend_from_slice(&command.args[..own]);
            return self.run_behind(command.leading, inner, input);
        }
        let followed = match command.program.as_str() {
            "xargs" => Some(self.xargs(&command)),
            "find" => self.find(&command),
            program if among(SHELLS, program) => self.shell(&command, input),
            _ => None,
        };
        followed.unwrap_or_else(|| {
            let output = self.output_of(&command);
            command.output.clone_from(&output);
            let at = self.script.steps.len();
            self.script.steps.push(Step::Run(command.clone()));
            if command.program == "saiguard" {
                self.saiguard_run(&command, input);
            } else if among("npm pnpm yarn bun", &command.program)
                && let Some(whole) = self.package_script(&command)
                && let Step::Run(recorded) = &mut self.script.steps[at]
            {
                recorded.followed = whole;
            }
            Outcome { succeeded: None, output }
        })
    }

    /// The command inside a plain wrapper, whose settings are applied to the scope.
    fn wrapped(&mut self, command: &Invocation) -> Option<Vec<Word>> {
        let (program, first) = (command.program.as_str(), command.args.first().map_or("", Word::text));
        if program.starts_with("python") && first == "-m" {
            return Some(command.args[1..].to_vec());
        } else if among("yarn pnpm bun", program) && among(PACKAGE_TOOLS, first) {
            return Some(command.args.clone());
        }
        let (_, verbs, valued, skipped) = (WRAPPERS.iter()).find(|(programs, verbs, ..)| {
            among(programs, program) && (verbs.is_empty() || among(verbs, first))
        })?;
        let args = Args::parse_leading(&command.args[usize::from(!verbs.is_empty())..], valued);
        if program == "command" && args.has("-v -V") {
            return Some(Vec::new());
        }
        if let Some(folder) = args.value("-C -D --chdir") {
            self.scope.cwd = folder.path_from(&command.cwd);
        }
        if program == "env" && args.has("-i --ignore-environment") {
            self.scope.variables = std::rc::Rc::default();
        }
        for name in args.values("-u --unset").filter(|_| program == "env") {
            self.set(name.text(), Vec::new());
        }
        let mut inner = args.operands_from(*skipped);
        while let Some((name, value)) = inner.first().and_then(|word| word.text().split_once('=')) {
            self.set(name, vec![Word::literal(value)]);
            inner = &inner[1..];
        }
        let split = args
            .values("-S --split-string")
            .flat_map(|line| line.text().split_whitespace().map(Word::literal));
        // `flock FILE -c SCRIPT`
        let shell = inner.first().filter(|word| word.text() == "-c").map(|_| Word::literal("sh"));
        Some(
            split
                .chain(shell)
                .chain(inner.iter().filter(|word| word.text() != "--" || program != "npm").cloned())
                .collect(),
        )
    }

    /// `None` for a script file, which is not followed.
    fn shell(&mut self, command: &Invocation, input: &Input) -> Option<Outcome> {
        let args = Args::parse_leading(&command.args, "-o -O --rcfile");
        if args.has("-n") {
            return Some(Outcome::default());
        }
        if args.has("-c") {
            self.scope.arguments = args.operands_from(2).into();
            return Some(self.source(args.operand(0), input));
        }
        let script = match args.operands.first().filter(|_| !args.has("-s")) {
            Some(file) => self.script.steps.iter().rev().take(64).find_map(|step| match step {
                Step::Redirect { target, append: false, content, .. } if target.text() == file.text() => {
                    content.clone()
                }
                _ => None,
            })?,
            None => input.text.clone()?,
        };
        self.scope.arguments = args.operands_from(usize::from(!args.has("-s"))).into();
        Some(self.source(script.text(), &Input::default()))
    }

    fn xargs(&mut self, command: &Invocation) -> Outcome {
        let args = Args::parse_leading(&command.args, "-I -n -P -L -d -s -a -E -i? --max-args --max-procs");
        let items = match command.input.as_ref().filter(|_| !args.has("-a --arg-file")) {
            Some(list) if args.has("-d --delimiter") => vec![list.filtered()],
            Some(list) if list.known().is_some() && args.has("-I -i --replace -0 --null") => {
                list.text().lines().map(Word::literal).collect()
            }
            Some(list) if list.known().is_some() => {
                list.text().split_whitespace().map(Word::literal).collect()
            }
            Some(list) if list.listing().is_some() => vec![list.clone()],
            _ => vec![Word::unknown()],
        };
        if args.has("-I -i --replace") {
            let placeholder = args.value("-I -i --replace").map_or("{}", Word::text);
            for item in &items {
                self.run_for(item, placeholder, &args.operands);
            }
        } else if !args.operands.is_empty() {
            self.run([args.operands, items].concat(), &Input::default());
        }
        Outcome::default()
    }

    fn run_for(&mut self, item: &Word, placeholder: &str, template: &[Word]) {
        let fill = |word: &Word| match word.text() {
            text if text == placeholder => item.clone(),
            text if !placeholder.is_empty() && text.contains(placeholder) && item.text().len() < 4096 => {
                Word::literal(text.replacen(placeholder, item.text(), 64))
            }
            _ => word.clone(),
        };
        if self.spend(template.iter().map(|word| word.text().len() + Self::STEP).sum()) {
            self.run(template.iter().map(fill).collect(), &Input::default());
        }
    }

    fn find(&mut self, command: &Invocation) -> Option<Outcome> {
        let acts = command
            .args
            .iter()
            .any(|word| among("-delete -exec -execdir -ok -okdir -fprint -fprintf", word.text()));
        let Some(find) = Find::parse(&command.args) else { return (!acts).then(Outcome::default) };
        let mut outcome = Outcome::default();
        for (action, search) in find.actions {
            let source = Source::Find { cwd: command.cwd.clone(), starts: find.starts.clone(), search };
            let found = Word::listed(source, find.inexact);
            match action {
                FindAction::Print => outcome = Outcome::printing(found),
                FindAction::Delete => drop(self.run(vec![Word::literal("rm"), found], &Input::default())),
                FindAction::Exec(template) => self.subshell(|shell| {
                    if command
                        .args
                        .iter()
                        .any(|word| word.text().ends_with("dir") && word.text().starts_with('-'))
                    {
                        shell.scope.cwd = unknown_folder();
                    }
                    shell.run_for(&found, "{}", &template);
                }),
                FindAction::Save => return None,
            }
        }
        Some(outcome)
    }

    fn saiguard_run(&mut self, command: &Invocation, input: &Input) {
        let global = Args::parse_leading(&command.args, "-C --as");
        if global.operand(0) == "run" {
            let own = Args::parse_leading(global.operands_from(1), "-C --as");
            for folder in global.values("-C").chain(own.values("-C")) {
                self.scope.cwd = folder.path_from(&self.scope.cwd);
            }
            self.scope.inside_run = true;
            self.run(own.operands, input);
        }
    }

    /// Follows `npm run format` into `package.json`, where most projects name their formatter. Returns
    /// whether that script is all it runs.
    fn package_script(&mut self, command: &Invocation) -> Option<bool> {
        let args = Args::parse(&command.args, "");
        let named = usize::from(among("run run-script", args.operand(0)));
        let is_own_command = among("add install i remove update up upgrade version init", args.operand(0));
        let elsewhere =
            args.has("--prefix --cwd --dir -C -w --workspace --workspaces --filter -F -r --recursive");
        if elsewhere || is_own_command || (named == 0 && command.program == "npm") {
            return None;
        }
        let folder = (command.cwd.ancestors())
            .take_while(|folder| folder.starts_with(self.root))
            .find(|folder| folder.join("package.json").is_file())?;
        let manifest = std::fs::read_to_string(folder.join("package.json")).ok()?;
        let manifest: serde_json::Value = serde_json::from_str(manifest.trim_start_matches('\u{feff}'))
            .ok()
            .filter(|_| self.spend(manifest.len()))?;
        let (scripts, name) = (manifest.get("scripts")?, args.operand(named));
        let script = scripts.get(name)?.as_str()?;
        // npm keeps the options before `--` for itself.
        let passed = if command.program == "npm" {
            args.operands_from(named + 1)
        } else {
            command.args.get(named + 1..).unwrap_or_default()
        };
        self.scope.cwd = folder.to_owned();
        self.scope.arguments = passed.iter().filter(|word| word.text() != "--").cloned().collect();
        let rest = if joined(passed, "").is_empty() { "" } else { " \"$@\"" };
        self.source(&format!("{script}{rest}"), &Input::default());
        Some(["pre", "post"].iter().all(|when| scripts.get(format!("{when}{name}")).is_none()))
    }
}
