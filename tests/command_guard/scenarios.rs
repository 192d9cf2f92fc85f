//! Verdicts that depend on who is at work, and the ways out that refusals offer.

use crate::common::{TestRepo, numbers};
use crate::hook::{Answer, Conversation};

fn alice_and_bob(repo: &TestRepo) -> (Conversation<'_>, Conversation<'_>) {
    (Conversation::new(repo, "alice"), Conversation::new(repo, "bob"))
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no '{part}' in:\n{text}");
    }
}

#[test]
fn a_hard_reset_is_refused_with_the_owner_and_a_way_that_spares_her() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("sed -i 1s/.*/alice/ a");
    bob.runs("sed -i 20s/.*/bob/ a");

    let refusal = bob.tries("git reset --hard").denial();

    let message = "`git reset` would discard work that is not yours (you are bob)";
    assert_says(&refusal, &[message, "a:1   alice, working", "`saiguard discard"]);
    assert!(!refusal.contains("a:20"), "{refusal}");
    bob.runs("saiguard discard");
    assert_eq!(repo.read("a"), numbers(&[(1, "alice")]));
}

#[test]
fn a_folder_cannot_be_restored_but_its_other_files_can() {
    let repo = TestRepo::with_files(&[("d/c", "1\n"), ("d/e", "1\n")]).installed();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("echo alice >> d/c");
    bob.runs("rm d/e");

    assert_says(&bob.tries("git restore d").denial(), &["d/c:2"]);
    bob.runs("git restore d/e");

    assert_eq!((repo.read("d/c"), repo.read("d/e")), ("1\nalice\n".into(), "1\n".into()));
}

#[test]
fn a_reversed_patch_is_judged_also_for_quoted_names_and_binary_files() {
    for (path, content) in [("caf\u{e9}", "1\nalice\n"), ("say \"hi\"", "1\nalice\n"), ("image", "\0alice")] {
        let repo = TestRepo::with_files(&[(path, "1\n")]).installed();
        let (alice, bob) = alice_and_bob(&repo);
        repo.agent("carol").write(path, content);
        repo.sh("git diff --binary > ../work.diff").ok();
        assert_says(&bob.tries("git apply -R ../work.diff").denial(), &["would discard", "carol"]);

        repo.commit_all("taken");
        alice.runs("printf '\\0' > own");
        repo.sh("git add -N own; git diff --binary > ../own.diff").ok();
        assert_eq!(alice.tries("git apply -R ../own.diff"), Answer::Pass);
    }
}

#[test]
fn sibling_subagents_cannot_stash_each_others_work() {
    let repo = TestRepo::new();
    let parent = Conversation::new(&repo, "lead");
    parent.runs("echo lead >> d/c");
    let (first, second) = (parent.subagent("aaaa1111"), parent.subagent("bbbb2222"));
    first.runs("echo first >> a");
    second.runs("echo second >> b");

    let refusal = second.tries("git stash").denial();

    assert_says(&refusal, &["would hide", "a:21", "`saiguard verify`", "git worktree add --detach"]);
    assert!(!refusal.contains("d/c"), "{refusal}");
    assert_eq!(second.tries("git add b d/c && git commit -m x"), Answer::Pass);
    assert_says(&second.tries("git checkout -- d/c").denial(), &["d/c:21"]);
}

#[test]
fn the_branch_stays_while_another_agent_works_or_holds_changes() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("git switch -qc fa");
    assert_says(&bob.tries("git switch main").denial(), &["under alice, who is working", "git worktree add"]);

    alice.event("Stop");
    assert_eq!(bob.tries("git switch main"), Answer::Pass);

    alice.runs("echo alice >> a");
    alice.event("Stop");
    for script in ["git switch main", "git checkout -", "git rebase fa main", "gh pr checkout 7"] {
        assert_says(&bob.tries(script).denial(), &["who is idle", "a:21"]);
    }

    alice.event("SessionEnd");
    assert_eq!(bob.tries("git switch main"), Answer::Pass);
}

#[test]
fn autostash_waits_for_other_agents_to_pause_and_a_merging_pull_does_not() {
    let repo = TestRepo::new();
    repo.sh("git clone -q . ../upstream; git remote add origin ../upstream; git fetch -q; git branch -qu origin/main
        cd ../upstream; echo upstream >> b; git commit -qam upstream")
        .ok();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("echo alice >> a");

    assert_says(
        &bob.tries("git pull --rebase --autostash").denial(),
        &["while alice is working", "pull --no-rebase"],
    );
    assert_eq!(bob.tries("git pull --rebase"), Answer::Pass);
    repo.sh("git config pull.rebase true; git config rebase.autoStash true").ok();
    for script in ["git pull", "git rebase origin/main", "git -c merge.autoStash=yes merge origin/main"] {
        bob.tries(script).denial();
    }
    bob.runs("git pull -q --no-rebase --no-autostash");

    alice.event("Stop");
    repo.sh("cd ../upstream; echo again >> b; git commit -qam again").ok();
    bob.runs("git pull -q");
    assert!(repo.read("b").ends_with("upstream\nagain\n"));
    assert_eq!(repo.changes("a"), ["owned alice +21"]);
}

#[test]
fn an_agent_drops_its_own_stash_after_a_pop_that_met_a_conflict() {
    let repo = TestRepo::new();
    let bob = Conversation::new(&repo, "bob");
    bob.runs("sed -i 1s/.*/bob/ a");
    bob.runs("git stash -q");
    repo.sh("sed -i 1s/.*/upstream/ a; git commit -qam upstream").ok();
    assert_eq!(bob.tries("git stash drop"), Answer::Pass);

    bob.runs("git stash pop || true");
    bob.runs("sed -i '/^[<=>]/d' a");

    assert_eq!(bob.tries("git stash drop"), Answer::Pass);
}

#[test]
fn a_stash_that_nobody_reported_is_the_persons() {
    let repo = TestRepo::new();
    repo.sh("echo mine > new; git stash -qu").ok();
    let bob = Conversation::new(&repo, "bob");

    assert_says(&bob.tries("git stash clear").denial(), &["new:1", "unattributed"]);
    assert_eq!(bob.tries("git stash apply && git stash drop"), Answer::Pass);
}

#[test]
fn work_that_an_ended_agent_left_is_guarded_until_it_is_taken_over() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("echo alice > 'her notes'");
    alice.event("SessionEnd");

    let claim = "saiguard claim --from alice 'her notes'";
    assert_says(&bob.tries("git clean -f").denial(), &[claim]);
    bob.runs(claim);

    assert_eq!(bob.tries("git clean -f"), Answer::Pass);
}

#[test]
fn a_presumed_change_may_be_removed_by_name_but_not_by_a_sweep() {
    let repo =
        TestRepo::with_files(&[("a", "1\n"), ("generate", "mkdir out; echo 1 > out/x; echo 2 >> a\n")])
            .installed();
    let bob = Conversation::new(&repo, "bob");
    bob.runs("sh generate");
    assert_eq!(repo.changes("a"), ["presumed bob +2"]);

    for script in
        ["rm -r out", "git restore a", "git add -A", "git stash", "saiguard claim a && git commit -am x"]
    {
        assert_eq!(bob.tries(script), Answer::Pass, "{script}");
    }
    for script in ["git reset --hard", "git clean -fd", "git add -A && git commit -m x"] {
        assert_says(&bob.tries(script).denial(), &["presumed", "`saiguard claim"]);
    }
}

#[test]
fn common_files_may_be_rewritten_and_committed_but_not_discarded() {
    let repo = TestRepo::with_files(&[(".saiguard.yaml", "common: [plan]\n"), ("plan", "1\n")]).installed();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("echo alice >> plan");

    assert_eq!(bob.tries("echo bob > plan && git add -A && git commit -m x"), Answer::Pass);
    for script in ["git restore plan", "rm plan", "git stash"] {
        bob.tries(script).denial();
    }
}

#[test]
fn a_rename_a_mode_and_a_binary_file_are_work_too() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("mv a renamed; chmod +x b; printf '\\0\\1' > image");

    for script in
        ["git restore a", "rm renamed", "git add a", "git restore b", "echo x > image", "cp d/c image"]
    {
        assert_says(&bob.tries(script).denial(), &["alice"]);
    }
}

#[test]
fn the_user_is_asked_before_an_agent_takes_their_lines() {
    let repo = TestRepo::new();
    let bob = Conversation::new(&repo, "bob");
    bob.runs("echo bob >> b");
    let scripts = ["saiguard commit --all --reason told -m x", "cd d && saiguard claim --reason told ../a:1"];
    for script in scripts {
        assert_eq!(bob.tries(script), Answer::Pass, "{script}");
    }

    repo.write("a", numbers(&[(1, "person")]));

    for script in scripts {
        let answer = bob.tries(script);
        assert!(matches!(&answer, Answer::Ask(question) if question.contains("a:1")), "{script}: {answer:?}");
    }
    assert_eq!(bob.tries("saiguard commit --all --dry-run"), Answer::Pass);
    bob.tries("saiguard claim a; git restore a").denial();
}

#[test]
fn an_agent_cannot_act_under_a_live_agents_name() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("echo alice >> a");
    repo.agent("carol").run("echo carol >> b");

    for script in [
        "saiguard commit --as alice -m x",
        "saiguard --as=Alice discard",
        "SAIGUARD_AGENT=alice saiguard give bob",
        "export SAIGUARD_AGENT=alice; git commit --allow-empty -m x",
        "env SAIGUARD_AGENT=carol saiguard run -- true",
    ] {
        assert_says(&bob.tries(script).denial(), &["would act as"]);
    }
    for script in
        ["saiguard diff --as alice", "saiguard commit --as bob -m x", "saiguard run -- echo --as alice"]
    {
        assert_eq!(bob.tries(script), Answer::Pass, "{script}");
    }
    bob.tries("saiguard run -- git reset --hard").denial();
}

#[test]
fn a_name_that_an_agent_took_up_stays_its_to_use() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    bob.runs("saiguard run --as docs -- sh -c 'echo docs >> a'");

    alice.tries("saiguard commit --as docs -m x").denial();
    bob.runs("saiguard commit --as docs -m x");

    assert!(repo.committed("a").ends_with("docs\n"));
}

#[test]
fn where_git_hooks_are_off_a_commit_is_judged_before_it_starts() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 1s/.*/alice/ a");
    repo.agent("bob").run("sed -i 20s/.*/bob/ a b");
    let bob = Conversation::new(&repo, "bob");

    for script in ["git add -A; git commit -m x", "git commit -m x -- a", "git commit -am x --no-verify"] {
        assert_says(&bob.tries_in_gemini(script).denial(), &["a:1   alice", "`saiguard commit -m"]);
    }
    for script in ["git add b && git commit -m x", "saiguard commit -m x"] {
        assert_eq!(bob.tries_in_gemini(script), Answer::Pass, "{script}");
    }
}

#[test]
fn where_git_hooks_are_off_their_other_checks_still_apply() {
    let repo = TestRepo::with_files(&[(".saipen/LOG.md", "# Log\n- first\n- second\n")]).installed();
    repo.agent("bob").run("sed -i /first/d .saipen/LOG.md");
    let bob = Conversation::new(&repo, "bob");
    let by_hooks = repo.refuses(|| repo.agent("bob").git(&["commit", "-am", "x"]));
    let reason = by_hooks.lines().next().unwrap();

    assert_says(&bob.tries_in_gemini("git add . && git commit -m x").denial(), &[reason]);
    assert_says(&bob.tries("git -c core.hooksPath=/dev/null commit -am x").denial(), &[reason]);
}

#[test]
fn a_script_past_the_limits_is_refused_only_if_others_have_work() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    let script = format!("{}git reset --hard{}", "( ".repeat(500), " )".repeat(500));
    assert_eq!(bob.tries(&script), Answer::Pass);

    alice.runs("echo alice >> a");

    assert_says(&bob.tries(&script).denial(), &["cannot be checked", "split it"]);
}

#[test]
fn a_command_that_only_reads_starts_no_git() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("echo alice >> a");
    bob.event("SessionStart");
    let trace = repo.top.join("trace");
    repo.git(&["config", "--global", "trace2.normalTarget", trace.to_str().unwrap()]).ok();

    for script in
        ["ls -la", "git status && git diff | head > /dev/null", "git stash list", "echo 'git reset --hard'"]
    {
        assert_eq!(bob.tries(script), Answer::Pass);
    }
    assert!(!trace.exists(), "{}", std::fs::read_to_string(&trace).unwrap());

    bob.tries("git stash").denial();
    assert!(trace.exists());
}

#[test]
fn a_saved_diff_is_judged_by_the_lines_that_it_shows() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    bob.runs("sed -i 20s/.*/bob/ a");
    bob.runs("git diff > ../own");
    alice.runs("sed -i 1s/.*/alice/ a");
    bob.runs("git diff > ../all");

    for script in
        ["git apply -R ../all", "patch -Rp1 < ../all", "patch -R a ../all", "git apply --cached ../all"]
    {
        assert_says(&bob.tries(script).denial(), &["a:1   alice"]);
    }
    assert_eq!(bob.tries("git apply --cached ../own && git commit -m x"), Answer::Pass);
    bob.runs("git apply -R ../own");
    assert_eq!(repo.read("a"), numbers(&[(1, "alice")]));
}

#[test]
fn apply_patch_in_a_shell_cannot_delete_or_overwrite_anothers_work() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("echo alice >> a");
    let tries =
        |body: &str| bob.tries(&format!("apply_patch <<'E'\n*** Begin Patch\n{body}\n*** End Patch\nE"));

    for body in ["*** Delete File: a", "*** Add File: a\n+bob", "*** Update File: b\n*** Move to: a"] {
        assert_says(&tries(body).denial(), &["a:21"]);
    }
    for body in ["*** Delete File: b", "*** Add File: new\n+bob", "*** Update File: a\n@@\n-1\n+bob"] {
        assert_eq!(tries(body), Answer::Pass, "{body}");
    }
}

#[test]
fn a_takeover_counts_for_the_rest_of_its_script() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("sed -i '1s/.*/alice/; 20s/.*/alice/' a");
    let script = "saiguard claim --from alice a && git commit -qam x";
    bob.tries(script).denial();

    alice.event("SessionEnd");
    bob.tries("saiguard claim --from alice b; git commit -am x").denial();
    bob.tries("saiguard claim --from alice a:1 && git restore a").denial();
    assert_eq!(bob.tries("saiguard claim --from alice && git restore a"), Answer::Pass);
    bob.runs(script);

    assert_eq!(repo.committed("a"), numbers(&[(1, "alice"), (20, "alice")]));
}

#[test]
fn an_agent_cannot_uninstall_while_another_is_at_work() {
    let repo = TestRepo::new();
    let (alice, bob) = alice_and_bob(&repo);
    alice.runs("echo alice >> a");

    assert_says(&bob.tries("saiguard uninstall").denial(), &["protect alice, who is working"]);
    assert_eq!(bob.tries("saiguard uninstall --help"), Answer::Pass);

    alice.event("SessionEnd");
    assert_eq!(bob.tries("saiguard uninstall"), Answer::Pass);
}
