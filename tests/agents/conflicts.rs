//! A coding agent resolves conflicts with its own tools.

use crate::alice_and_bob;
use crate::common::{TestRepo, numbers};

fn with_side() -> TestRepo {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side; sed -i s/^5$/up/ a; git commit -qam up; git switch -q main").ok();
    repo
}

#[test]
fn an_edit_that_resolves_a_conflict_from_the_persons_pull_keeps_the_replacement_whole() {
    for (resolver, expected) in
        [(0, &["owned alice +5 -5"][..]), (1, &["shared alice bob -5", "owned alice +5"])]
    {
        let repo = with_side();
        let agents = alice_and_bob(&repo);
        agents[0].edit("a", "5", "hers");
        repo.sh("git rebase -q --autostash side").ok();
        agents[resolver].write("a", numbers(&[(5, "hers")]).trim_end());
        assert_eq!(repo.changes("a"), expected);
    }
}

#[test]
fn markers_do_not_stop_an_agent_from_taking_its_side_of_its_own_stash() {
    let repo = with_side();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.edit("a", "5", "hers");
    alice.shell("git stash -q && git merge -q side && git stash pop -q").exits(1);
    alice.shell("git checkout --theirs a").ok();
    assert_eq!(repo.changes("a"), ["owned alice +5 -5"]);
}

#[test]
fn resolving_and_committing_in_one_command_is_not_refused() {
    let repo = with_side();
    repo.sh("git config rerere.enabled true; sed -i s/^5$/main/ a; git commit -qam clash").ok();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.shell("git merge side").exits(1);
    alice.shell("git checkout --theirs a && git add a && git commit -q --no-edit").ok();
    repo.git(&["reset", "-q", "--hard", "HEAD~"]).ok();
    alice.shell("git merge side; git add a && git commit -q --no-edit").ok();
    assert_eq!(repo.committed("a"), numbers(&[(5, "up")]));
}
