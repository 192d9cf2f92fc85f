//! The weave against an oracle that is told who writes and removes each line, and so never diffs.

use std::collections::BTreeSet;

use saiguard::model::{Actor, ChangeId, Credit, Entry, Evidence, FileMode, Mark, ObjectId, Owner, Timestamp};
use saiguard::weave::{Body, Content, Edit, FileWeave, Ghosts};

const AGENTS: [&str; 3] = ["alice", "bob", "carol"];

type Authors = BTreeSet<usize>;

#[derive(Clone, Debug)]
struct Line {
    text: String,
    /// Empty for a line that is in HEAD.
    added_by: Authors,
    removed_by: Authors,
}

/// What the file is, by construction: a list of functions, each a list of lines.
struct Oracle {
    functions: Vec<Vec<Line>>,
    serial: usize,
    random: fastrand::Rng,
    /// Whether functions start with a blank line, end with one, or have none.
    spacing: usize,
    log: Vec<String>,
}

impl Line {
    fn is_visible(&self) -> bool {
        self.removed_by.is_empty()
    }

    fn is_statement(&self) -> bool {
        self.is_visible() && self.text.ends_with(";\n")
    }

    fn is_free_for(&self, agent: usize) -> bool {
        self.added_by.iter().chain(&self.removed_by).all(|author| *author == agent)
    }
}

impl Oracle {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut oracle =
            Self { functions: Vec::new(), serial: 0, spacing: random.usize(..3), random, log: Vec::new() };
        for _ in 0..oracle.random.usize(..5) {
            let function = oracle.function(&Authors::new());
            oracle.functions.push(function);
        }
        oracle
    }

    /// Every line with content names its author.
    fn word(&mut self, authors: &Authors) -> String {
        self.serial += 1;
        format!("{}_{}", authors.first().map_or("head", |agent| AGENTS[*agent]), self.serial)
    }

    fn lines(texts: &[String], authors: &Authors) -> Vec<Line> {
        texts
            .iter()
            .map(|text| Line {
                text: format!("{text}\n"),
                added_by: authors.clone(),
                removed_by: Authors::new(),
            })
            .collect()
    }

    fn statement(&mut self, authors: &Authors) -> Vec<Line> {
        Self::lines(&[format!("    {}();", self.word(authors))], authors)
    }

    fn function(&mut self, authors: &Authors) -> Vec<Line> {
        let mut texts =
            vec![format!("fn {}() {{", self.word(authors)), format!("    {}();", self.word(authors))];
        if self.random.bool() {
            texts.extend([
                String::new(),
                format!("    if {} {{", self.word(authors)),
                format!("        {}();", self.word(authors)),
                "    }".into(),
            ]);
        }
        texts.push("}".into());
        match self.spacing {
            0 => texts.insert(0, String::new()),
            1 => texts.push(String::new()),
            _ => {}
        }
        Self::lines(&texts, authors)
    }

    /// One edit to a part of the file that holds nobody else's lines, though it may touch theirs.
    fn edit(&mut self, agent: usize, busy: &mut BTreeSet<usize>) {
        let me: Authors = [agent].into();
        let at = self.random.usize(..=self.functions.len());
        if (at.saturating_sub(1)..=at + 1).any(|near| busy.contains(&near)) {
            return;
        }
        let is_usable = |function: &Vec<Line>| {
            function
                .iter()
                .find(|line| line.text.starts_with("fn"))
                .is_some_and(|head| head.is_visible() && head.is_free_for(agent))
        };
        let kind = if self.functions.get(at).is_some_and(is_usable) { self.random.usize(..6) } else { 0 };
        self.log.push(format!("{} edit {kind} at {at}", AGENTS[agent]));
        if kind == 0 {
            let function = self.function(&me);
            self.functions.insert(at, function);
            *busy = busy.iter().map(|used| used + usize::from(*used >= at)).chain([at]).collect();
            return;
        }
        busy.insert(at);
        let fresh = self.statement(&me);
        let function = &mut self.functions[at];
        let mine: Vec<usize> = (0..function.len())
            .filter(|at| function[*at].is_statement() && function[*at].is_free_for(agent))
            .collect();
        let chosen = self.random.choice(&mine).copied();
        match (kind, chosen) {
            (1, _) if function.iter().all(|line| line.is_free_for(agent)) => {
                for line in function.iter_mut() {
                    line.removed_by.clone_from(&me);
                }
            }
            (2, Some(line)) => function[line].removed_by.clone_from(&me),
            (3 | 4, Some(line)) => {
                function[line].removed_by.clone_from(&me);
                function.splice(line + 1..=line, fresh);
            }
            // After the heading: next to whatever the others put there, and never between their lines.
            _ => {
                let heading = function.iter().position(|line| line.text.starts_with("fn")).unwrap();
                function.splice(heading + 1..=heading, fresh);
            }
        }
        function.retain(|line| line.added_by.is_empty() || line.is_visible());
    }

    fn projection(&self, agents: &Authors) -> String {
        let takes = |authors: &Authors| !authors.is_disjoint(agents);
        let is_in =
            |line: &&Line| (line.added_by.is_empty() || takes(&line.added_by)) && !takes(&line.removed_by);
        self.functions.iter().flatten().filter(is_in).map(|line| line.text.as_str()).collect()
    }

    fn working(&self) -> String {
        self.projection(&(0..AGENTS.len()).collect())
    }

    fn commit(&mut self, agent: usize) {
        self.log.push(format!("{} commits", AGENTS[agent]));
        for function in &mut self.functions {
            function.retain(|line| !line.removed_by.contains(&agent));
            for line in function {
                line.added_by.remove(&agent);
            }
        }
        self.functions.retain(|function| !function.is_empty());
    }
}

fn content(text: &str) -> Content {
    Content { mode: FileMode::Regular, body: Body::Text(text.into()) }
}

fn entry(text: &str) -> (Entry, Content) {
    (Entry { mode: FileMode::Regular, id: ObjectId::from_bytes(&[1; 20]).unwrap() }, content(text))
}

fn owner(agent: usize) -> Owner {
    Owner::of(Actor::Agent(AGENTS[agent].parse().unwrap()))
}

fn credit(owner: Owner) -> Credit {
    Credit::new(owner, Evidence::Run, None, Timestamp(0))
}

fn projected(file: &FileWeave, select: &dyn Fn(&Mark) -> bool) -> String {
    String::from_utf8(file.weave().project(select)).unwrap()
}

/// Moves `file` onto `version`, as the ledger does when it learns of a commit from git alone.
fn committed(file: &FileWeave, version: &str) -> FileWeave {
    let ghosts = Ghosts::new(Mark::new(ChangeId(0), credit(Owner::unattributed())), &|_| false);
    let rebased = file.rebase(file.path(), Some(entry(version)), &ghosts);
    assert!(rebased.stayed.is_none(), "a projection has no strays:\n{version}\n{file:#?}");
    rebased.followed
}

fn drawn(file: &FileWeave) -> String {
    let row = |line: &saiguard::weave::Line| {
        let sign = if line.is_visible() { '+' } else { '-' };
        let mark =
            line.mark().map(|mark| format!("{sign}{} {}", mark.owner(), mark.id.0)).unwrap_or_default();
        format!("{mark:16}{}\n", String::from_utf8_lossy(line.text.body()))
    };
    file.weave().lines().iter().map(row).collect::<Vec<_>>().concat()
}

/// Where a new function touches a removed one either order is right, and the blank line between two
/// functions may go with either. So only the other lines are compared, and not their order.
fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
    lines.sort_unstable();
    lines
}

fn cases(default: u64) -> u64 {
    std::env::var("SAIGUARD_TEST_CASES").map_or(default, |count| count.parse().unwrap())
}

#[test]
fn each_projection_is_exactly_its_authors_functions_with_their_own_braces() {
    for seed in 0..cases(400) {
        let mut oracle = Oracle::new(seed);
        let mut file = FileWeave::new("file".into(), Some(entry(&oracle.working())));
        let mut ids = ChangeId::default();
        for _ in 0..25 {
            let agent = oracle.random.usize(..AGENTS.len());
            let before = drawn(&file);
            if oracle.random.usize(..5) == 0 {
                let mine = |mark: &Mark| *mark.owner() == owner(agent);
                if !file.blocked(&mine).is_empty() {
                    continue;
                }
                let version = projected(&file, &mine);
                oracle.commit(agent);
                file = committed(&file, &version);
            } else {
                let mut busy = BTreeSet::new();
                for _ in 0..oracle.random.usize(1..4) {
                    oracle.edit(agent, &mut busy);
                }
                file.observe(Some(content(&oracle.working())), Edit::by(&credit(owner(agent))), &mut ids);
            }
            let context =
                || format!("seed {seed}: {:?}\nbefore:\n{before}\nafter:\n{}", oracle.log, drawn(&file));
            assert_eq!(projected(&file, &|_| true), oracle.working(), "{}", context());
            for (agent, name) in AGENTS.iter().enumerate() {
                let (actual, expected) = (
                    projected(&file, &|mark| *mark.owner() == owner(agent)),
                    oracle.projection(&[agent].into()),
                );
                assert_eq!(sorted(&actual), sorted(&expected), "{name}'s lines, {}", context());
                assert!(
                    is_well_formed(&actual)
                        || !file.blocked(&|mark| *mark.owner() == owner(agent)).is_empty(),
                    "{name}'s projection is broken:\n{actual}\n{}",
                    context()
                );
            }
        }
    }
}

/// Every statement is inside a function, and every function is closed before the next begins.
fn is_well_formed(text: &str) -> bool {
    let mut depth = 0;
    let fits = |line: &str| {
        let fits = line.is_empty() || (depth == 0) == line.starts_with("fn");
        depth += i32::from(line.ends_with('{')) - i32::from(line.ends_with('}'));
        fits
    };
    text.lines().all(fits) && depth == 0
}

/// Edits land anywhere: inside others' blocks, over their lines, and on a last line without a newline.
#[test]
fn after_any_interleaving_no_projection_is_foreign_and_all_commits_give_the_working_file() {
    for seed in 0..cases(600) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut serial = 0;
        let mut line = |author: &str, random: &mut fastrand::Rng| {
            serial += 1;
            ["}".to_owned(), String::new(), format!("{author} {serial}"), format!("{author} {serial};")]
                [random.usize(..4)]
            .clone()
        };
        let ending = ["\n", "\r\n"][usize::from(seed % 7 == 0)];
        let render = |lines: &[String]| {
            lines.join(ending) + if seed % 3 == 0 || lines.is_empty() { "" } else { ending }
        };
        let mut lines: Vec<String> = (0..random.usize(..15)).map(|_| line("head", &mut random)).collect();
        let mut head = render(&lines);
        let mut file = FileWeave::new("file".into(), Some(entry(&head)));
        let mut ids = ChangeId::default();
        let mut removed_by: Vec<(String, usize)> = Vec::new();

        for _ in 0..20 {
            let agent = random.usize(..AGENTS.len());
            let mine = |mark: &Mark| *mark.owner() == owner(agent);
            if random.usize(..5) > 0 {
                let start = random.usize(..=lines.len());
                let end = (start + random.usize(..3) * random.usize(..2)).min(lines.len());
                let fresh: Vec<String> =
                    (0..random.usize(..4)).map(|_| line(AGENTS[agent], &mut random)).collect();
                removed_by.extend(lines.splice(start..end, fresh).map(|gone| (gone, agent)));
                file.observe(Some(content(&render(&lines))), Edit::by(&credit(owner(agent))), &mut ids);
            } else if file.blocked(&mine).is_empty() {
                head = projected(&file, &mine);
                file = committed(&file, &head);
            }
            assert_eq!(projected(&file, &|_| true), render(&lines), "seed {seed}");
            assert_eq!(projected(&file, &|_| false), head, "seed {seed}");
            for (agent, name) in AGENTS.iter().enumerate() {
                let projection = projected(&file, &|mark| *mark.owner() == owner(agent));
                let has =
                    |text: &str, line: &str| !line.contains(' ') || text.lines().any(|other| other == line);
                for line in projection.lines().filter(|line| !has(&head, line)) {
                    assert!(line.starts_with(name), "seed {seed}: {name} would commit '{line}'");
                    assert!(lines.iter().any(|live| live == line), "seed {seed}: '{line}' was reverted");
                }
                for line in head.lines().filter(|line| !has(&projection, line)) {
                    assert!(
                        removed_by.contains(&(line.to_owned(), agent)),
                        "seed {seed}: {name} would remove '{line}'"
                    );
                }
                for line in file.weave().lines().iter().filter(|line| line.text.starts_with(name.as_bytes()))
                {
                    let is_credited =
                        line.added().is_none_or(|mark| mark.owner().involves_any(&owner(agent)));
                    let in_head = has(&head, str::from_utf8(line.text.body()).unwrap());
                    assert!(is_credited || in_head, "seed {seed}: {name} lost {line:?}");
                }
            }
        }
        while !file.is_clean() {
            let next = file.marks().next().unwrap().owner().clone();
            let before = file.marks().count();
            head = projected(&file, &|mark| *mark.owner() == next);
            file = committed(&file, &head);
            assert!(
                file.marks().count() < before || file.marks().all(|mark| *mark.owner() != next),
                "seed {seed}: stuck\n{file:#?}"
            );
        }
        assert_eq!(head, render(&lines), "seed {seed}");
    }
}
