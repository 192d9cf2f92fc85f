//! Lists a script's threats. It may read git's settings and refs, and never the index or the ledger.

use std::path::Path;

use anyhow::Result;

use super::git::GitReader;
use super::threat::{Act, Harm, Scope, Threat};
use crate::config::Config;
use crate::git::Repo;
use crate::identity::AGENT_VARIABLE;
use crate::model::{AgentName, RepoPath};
use crate::shell::{
    Action, Args, GitCall, Invocation, Place, Reading, Script, Step, Surroundings, Survey, Touch, Tracking,
    Word, among,
};

/// Our commands that change something in the caller's name.
const ACTING: &str = "run commit claim disclaim give discard rescue patch uninstall";

/// Empty for a harmless script.
pub fn threats(repo: &Repo, config: &Config, script: &str, cwd: &Path) -> Result<Vec<Threat>> {
    let survey = Survey::new(Surroundings { root: repo.root(), cwd, config });
    let mut scan = Scan { repo, survey, threats: Vec::new(), aliases_left: 32 };
    scan.script(&Script::parse(script, cwd, repo.root()))?;
    let mut threats = scan.threats;
    threats
        .truncate(threats.iter().rposition(|threat| threat.act.needs_verdict()).map_or(0, |last| last + 1));
    Ok(threats)
}

struct Scan<'a> {
    repo: &'a Repo,
    survey: Survey<'a>,
    threats: Vec<Threat>,
    /// Aliases can call each other without end.
    aliases_left: usize,
}

impl Scan<'_> {
    fn add(&mut self, command: &str, acts: impl IntoIterator<Item = Act>) {
        self.threats.extend(acts.into_iter().map(|act| Threat { command: command.to_owned(), act }));
    }

    fn script(&mut self, script: &Script) -> Result<()> {
        for step in &script.steps {
            self.survey.take_in(step);
            let (label, touches) = (self.survey.label.clone(), std::mem::take(&mut self.survey.touches));
            let git = if let Step::Run(command) = step { GitCall::of(command) } else { None };
            // Without `--force`, these two refuse to lose anything.
            let is_careful = git.as_ref().is_some_and(|git| match git.verb.text() {
                "mv" => !Args::parse(&git.args, "").has("-f --force"),
                verb => verb == "rm",
            });
            let acts = touches.into_iter().filter_map(act_of);
            self.add(&label, acts.filter(|act| !is_careful || matches!(act, Act::Move { .. })));
            match (step, git) {
                (Step::Run(command), Some(git)) => self.git(command, &git)?,
                (Step::Run(command), None) if command.program == "saiguard" => self.saiguard(command),
                _ if label == "gh pr checkout" => self.add(&label, [Act::ChangeBranch]),
                _ => {}
            }
        }
        if script.reading == Reading::Abandoned {
            self.add("a script", [Act::Unreadable]);
        }
        Ok(())
    }

    fn git(&mut self, command: &Invocation, git: &GitCall) -> Result<()> {
        let root = self.repo.root();
        let Some(verb) = git.verb.known().filter(|_| git.works_on(root) != Some(false)) else {
            return Ok(());
        };
        let ignore_rules = if verb == "clean" { self.survey.ignore_rules.clone() } else { Vec::new() };
        let reader = GitReader { repo: self.repo, git, ignore_rules: &ignore_rules };
        if git.is_built_in() {
            let label = format!("git {verb}");
            self.add(
                &label,
                named_agent(command.variable(AGENT_VARIABLE)).filter(|_| verb == "commit").map(Act::UseName),
            );
            self.add(&label, reader.acts()?);
        } else if self.aliases_left > 0
            && let Some(alias) = reader.setting(&format!("alias.{}", verb.to_lowercase()))?
        {
            self.aliases_left -= 1;
            let (text, cwd) = match alias.strip_prefix('!') {
                Some(script) => (format!("{script} \"$@\""), root),
                None => (format!("git {alias} \"$@\""), git.cwd.as_path()),
            };
            self.script(&Script::started_by(command, &text, &git.args, cwd, root))?;
        }
        Ok(())
    }

    fn saiguard(&mut self, command: &Invocation) {
        const VALUED: &str = "-C --as -m -F --message --file --reason --from";
        let global = Args::parse_leading(&command.args, VALUED);
        let verb = global.operand(0);
        let parse = if verb == "run" { Args::parse_leading } else { Args::parse };
        let args = parse(global.operands_from(1), VALUED);
        let cwd = global
            .values("-C")
            .chain(args.values("-C"))
            .fold(command.cwd.clone(), |cwd, to| to.path_from(&cwd));
        let elsewhere = matches!(Place::of(&cwd, self.repo.root(), true), Place::Outside | Place::Above);
        let only_reports = args.has("--dry-run -h --help")
            || (verb == "rescue" && !args.has("--restore"))
            || (verb == "patch" && args.operand(0) != "apply");
        if !among(ACTING, verb) || elsewhere || only_reports {
            return;
        }
        let name =
            args.value("--as").or_else(|| global.value("--as")).or_else(|| command.variable(AGENT_VARIABLE));
        let act = match verb {
            "commit" if args.has("--all") => Some(Act::CommitAll),
            "commit" if !args.has("--amend") => Some(Act::CommitOwn),
            "claim" => {
                let is_path = |word: &Word| {
                    !word.text().contains(':')
                        && matches!(
                            Place::of(&word.path_from(&cwd), self.repo.root(), false),
                            Place::Inside(_)
                        )
                };
                Some(Act::Claim {
                    paths: self.claimed(&args, &cwd),
                    from: named_agent(args.value("--from")),
                    whole: name.is_none() && args.operands.iter().all(is_path),
                })
            }
            "uninstall" => Some(Act::Uninstall),
            _ => None,
        };
        self.add(&format!("saiguard {verb}"), named_agent(name).map(Act::UseName).into_iter().chain(act));
    }

    fn claimed(&self, args: &Args, cwd: &Path) -> Vec<RepoPath> {
        let place = |word: Word| {
            let is_lines =
                |lines: &str| lines.bytes().all(|byte| byte.is_ascii_digit() || b"-,".contains(&byte));
            let name = word
                .text()
                .rsplit_once(':')
                .filter(|(_, lines)| is_lines(lines))
                .map_or(word.text(), |(name, _)| name);
            match Place::of(&Word::literal(name).path_from(cwd), self.repo.root(), false) {
                Place::Inside(path) => path,
                _ => RepoPath::default(),
            }
        };
        let paths: Vec<RepoPath> =
            args.operands.iter().flat_map(|word| word.expanded(cwd)).map(place).collect();
        if paths.is_empty() { vec![RepoPath::default()] } else { paths }
    }
}

fn named_agent(word: Option<&Word>) -> Option<AgentName> {
    word?.known()?.parse().ok()
}

fn act_of(Touch { action, paths, tracking, .. }: Touch) -> Option<Act> {
    Some(match action {
        Action::Remove => Act::Files { harm: Harm::Delete, paths, scope: Scope::Existing(tracking) },
        Action::Replace(_) if tracking != Tracking::Any => {
            Act::Files { harm: Harm::Overwrite, paths, scope: Scope::Existing(tracking) }
        }
        Action::Replace(incoming) => {
            Act::Files { harm: Harm::Overwrite, paths, scope: Scope::Dropped(incoming) }
        }
        Action::Undo(diff) => {
            let any = if tracking == Tracking::Tracked { Scope::Tracked(None) } else { Scope::All };
            Act::Files { harm: Harm::Discard, paths, scope: diff.map_or(any, Scope::ShownBy) }
        }
        Action::Stage(diff) => Act::Files {
            harm: Harm::Stage,
            paths,
            scope: diff.map_or(Scope::Unstaged(tracking), Scope::ShownBy),
        },
        Action::Move { from, to } => Act::Move { from, to },
        Action::Edit | Action::Format | Action::Restore => return None,
    })
}
