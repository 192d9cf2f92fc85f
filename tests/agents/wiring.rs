//! What `install` and `uninstall` do to the coding agents' settings.

use saiguard::harness::{Host, settings};

use crate::assert_has;
use crate::common::{BINARY, Run, TestRepo};

fn install_all(repo: &TestRepo) -> crate::common::Ran {
    let agents = Host::ALL.into_iter().flat_map(|host| ["--agent", host.profile().name]);
    repo.command(BINARY).arg("install").args(agents).run()
}

#[test]
fn new_files_stay_out_of_git_status_and_leave_no_trace() {
    let repo = TestRepo::with_files(&[("a", "a\n")]);
    let before = (repo.state(), repo.read(".git/info/exclude"), repo.sh("ls -A . ../home").ok().stdout);
    install_all(&repo).ok().says("/hooks");
    assert!(Host::ALL.iter().all(|host| repo.exists(host.profile().config)));
    assert_eq!(repo.git(&["status", "--porcelain"]).ok().stdout, "");
    let wired = repo.state();
    install_all(&repo).ok();
    assert_eq!(repo.state(), wired);
    repo.saiguard(&["uninstall"]).ok();
    assert_eq!(
        (repo.state(), repo.read(".git/info/exclude"), repo.sh("ls -A . ../home").ok().stdout),
        before
    );
}

#[test]
fn a_host_is_found_by_its_folder_in_the_home_directory() {
    let repo = TestRepo::with_files(&[("a", "a\n")]);
    repo.write("../home/.codex/config.toml", "");
    repo.saiguard(&["install"]).ok().says("Codex CLI");
    assert_eq!(repo.sh("ls -A ../home/.codex").ok().stdout, "config.toml\n");
}

#[test]
fn the_teams_settings_are_kept_as_written() {
    let own = "\u{feff}{\r\n\t// ours\r\n\t\"theme\": \"dark\"\r\n}\r\n";
    let repo = TestRepo::with_files(&[(".gemini/settings.json", own)]);
    repo.saiguard(&["install"]).ok().says("tracked");
    assert!(repo.read(".gemini/settings.json").starts_with(own.trim_end_matches("\r\n}\r\n")));
    assert_has(&repo.read(".gemini/settings.json"), "saiguard hook gemini");
    repo.saiguard(&["uninstall"]).ok();
    assert_eq!(repo.read(".gemini/settings.json"), own);
}

#[test]
fn settings_that_nobody_changed_since_come_back_exactly() {
    let repo = TestRepo::with_files(&[("a", "a\n")]);
    let files = [Host::Claude, Host::Codex, Host::Gemini, Host::Cursor].map(|host| host.profile().config);
    for own in [
        "",
        "{}",
        r#"{"hooks":{}}"#,
        r#"{"version":1,"hooks":{}}"#,
        r#"{"a":1,"hooks":{"Stop":[]}}"#,
        "\u{feff}{\"a\":1}",
    ] {
        for file in files {
            repo.write(file, own);
        }
        install_all(&repo).ok();
        install_all(&repo).ok();
        repo.saiguard(&["uninstall"]).ok();
        assert_eq!(files.map(|file| repo.read(file)), [own; 4]);
    }
    assert_eq!(repo.sh("ls .git/saiguard | grep settings").stdout, "");
}

#[test]
fn settings_that_changed_since_lose_only_our_entries() {
    let repo = TestRepo::with_files(&[("a", "a\n")]);
    let (edited, spaced) = (Host::Claude.profile().config, Host::Gemini.profile().config);
    repo.write(edited, r#"{"model":"old"}"#);
    repo.write(spaced, "{}");
    install_all(&repo).ok();
    repo.write(edited, repo.read(edited).replace("\"old\"", "\"new\""));
    repo.write(spaced, repo.read(spaced) + "\n");

    repo.saiguard(&["uninstall"]).ok();

    assert_eq!(repo.read(edited).replace(char::is_whitespace, ""), r#"{"model":"new"}"#);
    assert_eq!(repo.read(spaced), "{}\n");
}

#[test]
fn broken_or_linked_settings_are_left_alone_and_named() {
    let repo = TestRepo::with_files(&[(".gemini/settings.json", "{\"theme\": ")]);
    repo.sh("mkdir ../home/.codex; ln -s ../home/.codex .codex").ok();
    install_all(&repo).exits(2).says("not valid JSON").says("outside the working tree");
    assert_eq!(repo.read(".gemini/settings.json"), "{\"theme\": ");
    assert_eq!(repo.sh("ls -A ../home/.codex").ok().stdout, "");
    assert!(repo.exists(Host::Claude.profile().config));
}

#[test]
fn a_repository_that_is_the_home_directory_gets_no_agent_settings() {
    let repo = TestRepo::with_files(&[("a", "a\n")]);
    repo.command(BINARY)
        .args(["install", "--agent", "gemini"])
        .env("HOME", &repo.root)
        .run()
        .says("home directory");
    assert!(!repo.exists(".gemini"));
}

#[test]
fn an_unknown_agent_is_an_error_that_lists_the_known() {
    TestRepo::empty().saiguard(&["install", "--agent", "aider"]).exits(2).says("claude, codex");
}

#[test]
fn the_hook_command_is_harmless_without_saiguard_and_finds_it_off_the_path() {
    let repo = TestRepo::with_files(&[("a", "a\n")]);
    let start = r#"{"hook_event_name": "SessionStart", "session_id": "s", "source": "startup"}"#;
    let fire = || {
        let mut shell = repo.command("sh");
        shell
            .env("PATH", std::env::var_os("PATH").unwrap())
            .args(["-c", &format!("saiguard() {{ return 127; }}; {}", settings::command(Host::Gemini))]);
        shell.run_with_input(start).ok()
    };
    let without = fire();
    assert_eq!((without.stdout.as_str(), without.stderr.as_str()), ("{}\n", ""));
    repo.saiguard(&["install", "--agent", "gemini"]).ok();
    assert_has(&fire().stdout, "you are gemini-");
}
