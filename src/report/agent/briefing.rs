//! What an agent is told at its start. Every word goes into a model's context, so there are few.

use crate::ledger::Standing;
use crate::model::{Actor, AgentName, RepoPath, printable};

const MOST_NEIGHBOURS: usize = 6;

pub struct Briefing {
    pub name: AgentName,
    pub parent: Option<AgentName>,
    /// For a read-only sub, the one folder that it may write.
    pub sub_folder: Option<RepoPath>,
    /// Where it has uncommitted work from before.
    pub own: Vec<RepoPath>,
    pub others: Vec<Neighbour>,
}

pub struct Neighbour {
    pub actor: Actor,
    pub standing: Option<Standing>,
    pub paths: Vec<RepoPath>,
}

fn places(paths: &[RepoPath]) -> String {
    match paths {
        [first, _, _, ..] => format!("{first} and {} more files", paths.len() - 1),
        _ => paths.iter().map(RepoPath::to_string).collect::<Vec<_>>().join(" and "),
    }
}

pub fn lines(Briefing { name, parent, sub_folder, own, others }: &Briefing) -> Vec<String> {
    let kin = parent.as_ref().map(|parent| format!(", a subagent of {parent}")).unwrap_or_default();
    let own = if own.is_empty() {
        String::new()
    } else {
        format!(" You have uncommitted work in {}.", places(own))
    };
    let mut lines =
        vec![format!("you are {name}{kin}. Others may edit this working tree while you do.{own}")];

    let mut others: Vec<&Neighbour> = others.iter().collect();
    others.sort_by_key(|other| other.standing.as_ref().map(|standing| standing.state));
    let describe = |Neighbour { actor, standing, paths }: &&Neighbour| {
        let state =
            standing.as_ref().map(|standing| format!("{}, ", standing.state.word())).unwrap_or_default();
        format!("{actor} ({state}in {})", places(paths))
    };
    let mut listed: Vec<String> = others.iter().take(MOST_NEIGHBOURS).map(describe).collect();
    listed.extend((others.len() > MOST_NEIGHBOURS).then(|| "more in `saiguard status`".to_owned()));
    lines.push(if listed.is_empty() {
        "Nobody else has uncommitted work now.".to_owned()
    } else {
        format!("Leave others' uncommitted work alone: {}.", listed.join(", "))
    });
    let gone = others.iter().filter_map(|other| other.standing.as_ref()).filter(|standing| !standing.holds);
    if let Some(name) =
        gone.map(|standing| &standing.record).max_by_key(|record| record.last_seen).map(|it| &it.name)
    {
        lines.push(format!(
            "If you are asked to carry on what {name} left, take it over with `saiguard claim --from {name}`."
        ));
    }
    lines.push(match sub_folder {
        Some(folder) => format!("You are a read-only sub: write only in {folder}, and do not commit."),
        None => "`saiguard commit -m <message>` commits only your own lines, `saiguard discard <path>` undoes only those, \
                 and `saiguard status` shows whose is what."
            .to_owned(),
    });
    lines
}

pub fn branch_changed(from: Option<&str>, to: Option<&str>) -> String {
    let [from, to] = [from, to].map(|branch| branch.map_or_else(|| "no branch".to_owned(), printable));
    format!("someone moved HEAD from {from} to {to}, which is where your next commit would go")
}
