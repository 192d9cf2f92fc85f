//! Each gets one clear message, and changes nothing.

use crate::common::TestRepo;

#[test]
fn outside_a_working_tree() {
    let folder = TestRepo::plain_folder();
    for args in
        [&["status"][..], &["install"], &["commit", "-m", "x"], &["run", "--as", "a", "--", "touch", "ran"]]
    {
        folder.saiguard(args).exits(2).says("not in a git repository");
    }
    assert_eq!(folder.sh("ls -A").stdout, "");
    folder.git(&["init", "-q", "--bare"]).ok();
    folder.saiguard(&["install"]).exits(2).says("bare repository");
    assert!(!folder.exists("saiguard") && !folder.exists("hooks/pre-commit"));
}

#[test]
fn bad_names_paths_and_lines() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    let before = (repo.state(), repo.changes("a"));
    for (args, said) in [
        (&["run", "--as", "a b", "--", "touch", "ran"][..], "not a valid agent name"),
        (&["run", "--as", "", "--", "touch", "ran"], "not a valid agent name"),
        (&["run", "--as", "Person", "--", "touch", "ran"], "reserved"),
        (&["run", "--", "touch", "ran"], "needs an agent"),
        (&["give", "--as", "alice", "nobody"], "no agent called 'nobody'"),
        (&["claim", "--as", "bob", "--from", "nobody"], "no agent called 'nobody'"),
        (&["diff", "--agent", "nobody"], "no agent called 'nobody'"),
        (&["claim", "--as", "bob", "a:9-3"], "not a list of lines"),
        (&["claim", "--as", "bob", "../elsewhere"], "outside the working tree"),
        (&["blame", "typo"], "no file or folder 'typo'"),
        (&["-C", "nowhere", "status"], "cannot enter"),
    ] {
        let ran = repo.saiguard(args).exits(2).says(said);
        assert_eq!(ran.stderr.matches("error:").count(), 1);
    }
    repo.agent("a/b").saiguard(&["status"]).exits(2).says("SAIGUARD_AGENT");
    assert_eq!((repo.state(), repo.changes("a")), before);
}

#[test]
fn a_bad_config_names_its_fault_and_one_as_people_save_it_is_read() {
    let repo = TestRepo::new();
    for (config, said) in [
        ("comon: []", "comon"),
        ("verify:\n  timeout: soon", "soon"),
        ("common: ['a[']", "a["),
        ("a: [", ".saiguard.yaml"),
    ] {
        repo.write(".saiguard.yaml", config);
        repo.saiguard(&["status"]).exits(2).says(said);
    }
    repo.git(&["commit", "-q", "--allow-empty", "--no-verify", "-m", "the person gets through"]).ok();
    repo.sh("echo x >> a").ok();
    for config in ["", "# nothing yet\nverify:\n"] {
        repo.write(".saiguard.yaml", config);
        assert_eq!(repo.changes("a"), ["unattributed +21"]);
    }
    repo.write(".saiguard.yaml", "\u{feff}common:\r\n  - a\r\n");
    assert_eq!(repo.changes("a"), ["common +21"]);
}

#[test]
fn deleting_our_state_harms_nothing_else() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    repo.sh("rm -r .git/saiguard").ok();
    assert_eq!(repo.changes("a"), ["unattributed +21"]);
    repo.git(&["commit", "-qam", "x"]).ok();
}
