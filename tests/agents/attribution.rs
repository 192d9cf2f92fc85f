//! Who gets a change, where tools that go by before and after alone get it wrong.

use saiguard::harness::Host;
use serde_json::json;

use crate::common::{TestRepo, numbers};
use crate::stand_in::{Call, Conversation, replace_line};
use crate::{alice_and_bob, assert_has};

#[test]
fn a_sweeping_commit_does_not_take_the_others_line() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    bob.edit("a", "19", "bob");
    assert_has(&repo.refuses(|| alice.run("git commit -am sweep")), "bob");
    alice.shell("saiguard commit -m own").ok();
    assert_eq!(repo.committed("a"), numbers(&[(11, "alice")]));
}

#[test]
fn a_sweeping_checkout_is_denied_and_discard_spares_the_others_line() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    bob.edit("a", "19", "bob");
    assert_has(&alice.denied(&alice.shell_call("git checkout -- .")), "saiguard discard");
    alice.shell("saiguard discard").ok();
    assert_eq!(repo.read("a"), numbers(&[(19, "bob")]));
    assert_eq!(repo.changes("a"), ["owned bob +19 -19"]);
}

#[test]
fn an_edit_with_sed_is_owned_and_earlier_saves_are_not() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    replace_line(&repo, "a", "2", "person");
    alice.shell("sed -i 's/^11$/alice/' a").ok();
    assert_eq!(repo.changes("a"), ["unattributed +2 -2", "owned alice +11 -11"]);
    bob.edit("b", "19", "bob");
    bob.shell("saiguard commit -m bob").ok();
    assert_eq!(repo.committed("a"), numbers(&[]));
}

#[test]
fn a_persons_save_during_a_command_is_never_the_agents() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.during(&alice.shell_call("cat b | wc -l"), || replace_line(&repo, "a", "2", "person"));
    assert_eq!((repo.changes("a"), alice.heard()), (vec!["unattributed +2 -2".to_owned()], String::new()));

    alice.during(&alice.shell_call("./build.sh"), || replace_line(&repo, "b", "2", "person"));
    assert_eq!(repo.changes("b"), ["presumed alice +2 -2"]);
    repo.refuses(|| alice.run("saiguard commit -m x"));
    repo.refuses(|| alice.run("git commit -m x b"));
}

#[test]
fn of_two_overlapping_commands_only_the_writer_owns() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.during(&alice.shell_call("./build.sh"), || {
        bob.shell("echo bob >> a").ok();
        bob.during(&bob.shell_call("./generate.sh"), || replace_line(&repo, "b", "2", "generated"));
    });
    assert_eq!(repo.changes("a"), ["owned bob +21"]);
    assert_eq!(repo.changes("b"), ["presumed alice bob +2 -2"]);
}

#[test]
fn interleaved_edit_calls_each_get_their_own_line() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    let (first, second) = (alice.edit_call("a", "11", "alice"), bob.edit_call("a", "12", "bob"));
    alice.before(&first);
    bob.before(&second);
    replace_line(&repo, "a", "11", "alice");
    replace_line(&repo, "a", "12", "bob");
    alice.after(&first);
    bob.after(&second);
    assert_eq!(repo.changes("a"), ["owned alice +11 -11", "owned bob +12 -12"]);
}

#[test]
fn a_persons_edit_of_the_next_line_stays_theirs() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.during(&alice.edit_call("a", "11", "alice"), || {
        replace_line(&repo, "a", "11", "alice");
        replace_line(&repo, "a", "12", "during");
    });
    replace_line(&repo, "a", "10", "after");
    alice.shell("saiguard commit -m own").ok();
    assert_eq!(repo.committed("a"), numbers(&[(11, "alice")]));
}

#[test]
fn after_a_formatter_reindents_both_agents_each_commits_its_own() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    bob.edit("a", "19", "bob");
    alice.during(&alice.shell_call("npx prettier --write ."), || {
        repo.write("a", numbers(&[(11, "  alice"), (19, "  bob")]));
    });
    bob.shell("saiguard commit -m bob").ok();
    assert_eq!(repo.committed("a"), numbers(&[(19, "  bob")]));
    alice.shell("saiguard commit -m alice").ok();
    assert_eq!(repo.committed("a"), repo.read("a"));
}

#[test]
fn an_event_that_arrives_twice_counts_once() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    let call = alice.shell_call("echo alice >> a");
    alice.before(&call);
    alice.during(&call, || repo.write("a", numbers(&[]) + "alice\n"));
    replace_line(&repo, "a", "2", "person");
    alice.after(&call);
    assert_eq!(repo.changes("a"), ["unattributed +2 -2", "owned alice +21"]);

    let call = alice.edit_call("b", "11", "alice");
    alice.before(&call);
    alice.during(&call, || replace_line(&repo, "b", "11", "alice"));
    replace_line(&repo, "b", "2", "person");
    alice.after(&call);
    assert_eq!(repo.changes("b"), ["unattributed +2 -2", "owned alice +11 -11"]);
}

#[test]
fn claudes_hooks_fired_by_another_host_make_no_second_agent() {
    let repo = TestRepo::new();
    let claude = Conversation::unannounced(&repo, Host::Claude, &[]);
    let copilot =
        json!({"hook_event_name": "SessionStart", "session_id": "s", "timestamp": "2027-01-01T00:00:00Z"});
    let cursor =
        json!({"hook_event_name": "sessionStart", "conversation_id": "s", "cursor_version": "3.0.0"});
    assert_eq!([claude.send(&copilot), claude.send(&cursor)], [json!({}), json!({})]);
    assert!(!repo.saiguard(&["agents"]).ok().stdout.contains("claude"));
}

#[test]
fn an_edit_reported_only_afterwards_gets_what_it_explains() {
    let repo = TestRepo::new();
    let cursor = Conversation::named(&repo, Host::Cursor, "alice");
    repo.write("a", numbers(&[(2, "person"), (11, "alice")]));
    let edits = json!([{"old_string": "11", "new_string": "alice"}]);
    cursor.event_with(
        "after",
        &json!({"hook_event_name": "afterFileEdit", "file_path": repo.root.join("a"), "edits": edits}),
    );
    assert_eq!(repo.changes("a"), ["unattributed +2 -2", "owned alice +11 -11"]);
}

#[test]
fn a_call_that_never_ran_owns_nothing() {
    for ending in ["batch", "stop", "turn", "death"] {
        let repo = TestRepo::new();
        let [alice, _bob] = alice_and_bob(&repo);
        let call = alice.shell_call("sed -i 's/^11$/alice/' a");
        alice.before(&call);
        replace_line(&repo, "a", "2", "while the prompt is open");
        let calls =
            json!([{"tool_name": "Bash", "tool_input": {"command": "sed"}, "tool_use_id": call.id()}]);
        match ending {
            "batch" => {
                alice.event_with("stop", &json!({"hook_event_name": "PostToolBatch", "tool_calls": calls}));
            }
            "death" => alice.kill(),
            event => alice.event(event),
        }
        assert!(!repo.changes("a")[0].starts_with("owned"), "{ending}");
        replace_line(&repo, "a", "19", "later");
        assert_eq!(repo.changes("a")[1], "unattributed +19 -19", "{ending}");
    }
}

#[test]
fn a_command_in_the_background_writes_after_its_tool_has_returned() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    let call = alice.shell_call("sleep 9; echo alice >> a");
    alice.before(&call);
    alice.after_with(&call, &json!({"tool_response": {"backgroundTaskId": "b1"}}));
    let calls = json!([{"tool_name": "Bash", "tool_input": {"command": "sleep"}, "tool_use_id": call.id()}]);
    alice.event_with("stop", &json!({"hook_event_name": "PostToolBatch", "tool_calls": calls}));
    repo.write("a", numbers(&[]) + "alice\n");
    assert_eq!(repo.changes("a"), ["owned alice +21"]);
}

#[test]
fn an_edit_goes_to_the_repository_that_holds_the_file() {
    let (repo, other) = (TestRepo::new(), TestRepo::new());
    let [alice, _bob] = alice_and_bob(&repo);
    let edit = |file: &std::path::Path| {
        Call::new(json!({"tool_name": "Write", "tool_input": {"file_path": file, "content": "alice\n"}}))
    };
    alice.during(&edit(&other.root.join("new/file")), || other.write("new/file", "alice\n"));
    assert_has(&other.changes("new/file").concat(), "owned alice +1");
    assert_has(&other.saiguard(&["agents"]).ok().stdout, "working");
    alice.event("stop");
    assert_has(&other.saiguard(&["agents"]).ok().stdout, "idle");

    repo.sh("git init -q inner").ok();
    alice.during(&edit(&repo.root.join("inner/file")), || repo.write("inner/file", "alice\n"));
    assert!(!repo.exists("inner/.git/saiguard"), "a repository without our hooks got a ledger");
    alice.during(&edit(&repo.top.join("outside")), || ());
    assert_eq!(crate::faults::logged(&repo), Vec::<String>::new());
}

#[test]
fn an_edit_through_a_link_goes_to_its_target() {
    let repo = TestRepo::new();
    repo.sh("ln -s d/c link; git add link; git commit -qm link").ok();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.edit("link", "11", "alice");
    assert_eq!(repo.changes("d/c"), ["owned alice +11 -11"]);
}

#[test]
fn a_file_with_other_line_endings_than_the_payload_is_owned() {
    let crlf = |replaced: &[(usize, &str)]| format!("\u{feff}{}", numbers(replaced).replace('\n', "\r\n"));
    let repo = TestRepo::with_files(&[("a", &crlf(&[]))]).installed();
    let [alice, _bob] = alice_and_bob(&repo);
    let call = alice.edit_call("a", "11\n12", "one\ntwo");
    alice.during(&call, || repo.write("a", crlf(&[(11, "one"), (12, "two")])));
    assert_eq!(repo.changes("a"), ["owned alice +11..12 -11..12"]);
}

#[test]
fn a_notebook_edit_is_owned() {
    let repo = TestRepo::with_files(&[("n.ipynb", "{\n \"source\": \"1\"\n}\n")]).installed();
    let [alice, _bob] = alice_and_bob(&repo);
    let input = json!({"notebook_path": repo.root.join("n.ipynb"), "cell_id": "c", "new_source": "2"});
    let call = Call::new(json!({"tool_name": "NotebookEdit", "tool_input": input}));
    alice.during(&call, || repo.write("n.ipynb", "{\n \"source\": \"2\"\n}\n"));
    assert_eq!(repo.changes("n.ipynb"), ["owned alice +2 -2"]);
}

#[test]
fn a_patch_that_moves_and_deletes_is_committed_whole() {
    let repo = TestRepo::with_files(&[("a", &numbers(&[])), ("b", "b\n"), ("kept", "kept\n")]).installed();
    let codex = Conversation::named(&repo, Host::Codex, "alice");
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: e/moved\n@@\n-11\n+alice\n*** Delete File: b\n*** End Patch";
    let shell = codex.shell_call(&format!("apply_patch <<'END'\n{patch}\nEND"));
    codex.before(&shell);
    let tool = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}, "parent_tool_use_id": shell.id()});
    codex.during(&Call::new(tool), || repo.sh("mkdir e; sed s/^11$/alice/ a > e/moved; rm a b").ok());
    repo.write("kept", "person\n");
    codex.shell("saiguard commit -m moved").ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).ok().stdout, " M kept\n");
}

#[test]
fn a_deletion_that_takes_its_line_ending_along_is_owned() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.during(&alice.edit_call("a", "11", ""), || repo.write("a", numbers(&[]).replace("11\n", "")));
    assert_eq!(repo.changes("a"), ["owned alice -11"]);
}

#[test]
fn an_edit_that_the_tool_mended_is_presumed() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.during(&alice.edit_call("a", "eleven", "alice"), || replace_line(&repo, "a", "11", "alice"));
    assert_eq!(repo.changes("a"), ["presumed alice +11 -11"]);
    assert_has(&alice.heard(), "saiguard claim a");
}

#[test]
fn an_edit_that_the_user_altered_at_the_prompt_goes_by_its_after_event() {
    let repo = TestRepo::new();
    let gemini = Conversation::named(&repo, Host::Gemini, "alice");
    gemini.before(&gemini.edit_call("a", "11", "proposed"));
    replace_line(&repo, "a", "11", "altered");
    gemini.after(&gemini.edit_call("a", "11", "altered"));
    assert_eq!(repo.changes("a"), ["owned alice +11 -11"]);
}

#[test]
fn an_edit_in_a_new_linked_worktree_is_owned_there() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    repo.git(&["worktree", "add", "-q", "../linked"]).ok();
    alice.edit("../linked/a", "11", "alice");
    alice.shell("cd ../linked && git commit -am own").ok();
    assert_eq!(repo.changes("a"), Vec::<String>::new());
}

#[test]
fn a_persons_save_during_a_formatter_and_a_test_run_is_not_the_agents() {
    let repo = TestRepo::with_files(&[("a.js", &numbers(&[]))]).installed();
    let [alice, bob] = alice_and_bob(&repo);
    bob.edit("a.js", "19", "call(bob)");
    alice.during(&alice.shell_call("prettier --write . && ./test.sh"), || {
        repo.write("a.js", numbers(&[(2, "person"), (19, "call(bob);")]));
    });
    assert_eq!(repo.changes("a.js"), ["presumed alice +2 -2", "owned bob +19 -19"]);
}

#[test]
fn a_save_is_only_presumed_during_a_checkout_after_a_seen_write_or_under_a_refused_command() {
    for (script, its_own_part) in [
        ("git checkout -b feature && make test", "git checkout -qb feature"),
        ("git checkout b", "true"),
        ("sed -i s/^1$/hers/ a && make test", "sed -i s/^1$/hers/ a; saiguard status"),
        ("sed -i s/^1$/hers/ a", "true"),
    ] {
        let repo = TestRepo::new();
        let [alice, _] = alice_and_bob(&repo);
        alice.before(&alice.shell_call(script));
        repo.sh(&format!("{its_own_part}; echo person >> a")).ok();
        if script.ends_with(" a") {
            std::thread::sleep(std::time::Duration::from_millis(2100));
        }
        let saved = repo.changes("a").pop().unwrap();
        assert!(saved == "presumed alice +21" || saved == "unattributed +21", "{script}: {saved}");
    }
}

#[test]
fn what_an_edit_tool_writes_to_an_ignored_file_is_not_stored() {
    let repo = TestRepo::with_files(&[(".gitignore", ".env\n")]).installed();
    let [alice, _] = alice_and_bob(&repo);
    alice.write("notes", "plain-words\n");
    alice.write(".env", "KEY=secret-words\n");
    repo.sh("grep -rq plain-words .git/saiguard && ! grep -r secret-words .git/saiguard").ok();
}
