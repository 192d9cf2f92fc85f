//! The hook managers themselves, with local checks only.
//!
//! `SAIGUARD_TEST_MANAGERS` names a folder with husky, lint-staged and lefthook in `node_modules`, and with
//! pre-commit and prek in `venv`. `SAIGUARD_TEST_SAIPEN` names a checkout of upstream SAIPEN.

use std::fs;
use std::path::PathBuf;

use crate::common::{TestRepo, fixture, numbers};
use crate::{assert_displaced_then_mend, assert_in_place, take_log};

struct Manager {
    /// Fixtures, and their names in the repository.
    files: &'static [(&'static str, &'static str)],
    husky_script: &'static str,
    /// `$tools` is the folder of managers.
    install: &'static str,
    hides: bool,
    /// It stages its fixes and goes on, where others stop the commit.
    stages_fixes: bool,
}

const HUSKY: Manager = Manager {
    files: &[],
    husky_script: "sh check.sh a b\ngit add $(git diff --cached --name-only)\n",
    install: "node \"$tools/node_modules/husky/bin.js\"",
    hides: false,
    stages_fixes: true,
};
const LINT_STAGED: Manager = Manager {
    files: &[("package.json", "package.json")],
    husky_script: "npm run --silent --no-update-notifier staged\n",
    install: "[ -e node_modules ] || cp -a \"$tools/node_modules\" .; node_modules/.bin/husky",
    hides: true,
    ..HUSKY
};
const LEFTHOOK: Manager = Manager {
    files: &[("lefthook.yml", "lefthook.yml")],
    husky_script: "",
    install: "\"$tools/node_modules/.bin/lefthook\" install",
    hides: true,
    stages_fixes: true,
};
const PRE_COMMIT: Manager = Manager {
    files: &[("pre-commit-config.yaml", ".pre-commit-config.yaml")],
    husky_script: "",
    install: "\"$tools/venv/bin/pre-commit\" install",
    hides: true,
    stages_fixes: false,
};
const PREK: Manager = Manager { install: "\"$tools/venv/bin/prek\" install", ..PRE_COMMIT };

fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable}")).into()
}

impl Manager {
    fn install(&self, repo: &TestRepo) {
        repo.sh(&format!("tools='{}'; {}", folder("SAIGUARD_TEST_MANAGERS").display(), self.install)).ok();
    }

    fn project(&self) -> TestRepo {
        let repo = TestRepo::empty();
        for (name, path) in self.files.iter().chain(&[("check.sh", "check.sh")]) {
            repo.write(path, fs::read(fixture("managers").join(name)).unwrap());
        }
        if !self.husky_script.is_empty() {
            repo.write(".husky/pre-commit", self.husky_script);
        }
        repo.write(".gitignore", "node_modules/\n");
        repo.write("a", numbers(&[]));
        repo.write("b", numbers(&[]));
        repo.commit_all("base");
        repo
    }

    fn works_before_and_after_us(&self) {
        for is_first in [true, false] {
            let mut repo = self.project();
            if is_first {
                self.install(&repo);
                repo = repo.installed();
                assert_in_place(&repo);
            } else {
                repo = repo.installed();
                self.install(&repo);
                assert_displaced_then_mend(&repo);
            }
            alone(&repo);
            self.in_company(&repo);

            self.install(&repo);
            assert_displaced_then_mend(&repo);
            alone(&repo);
            if !is_first {
                self.install(&repo);
            }
            repo.saiguard(&["uninstall"]).ok();
            assert_eq!(
                repo.sh("grep -rls 'saiguard shim' .git .husky; find . -name '*.saiguard'").stdout,
                ""
            );
            repo.sh("echo last >> b; git commit -qam last").ok();
            assert_eq!(take_log(&repo), "check\n");
        }
    }

    fn in_company(&self, repo: &TestRepo) {
        let (alice, bob) = (repo.agent("alice"), repo.agent("bob"));
        alice.run("sed -i 1s/.*/hers/ a");
        repo.write("../watch", "");
        assert!(repo.refuses(|| bob.git(&["commit", "-am", "x"])).contains("not yours"));

        bob.run("sed -i 20s/.*/plain/ a; git show :a | sed 20s/.*/plain/ > ../staged");
        repo.sh("git update-index --cacheinfo 100644,$(git hash-object -w ../staged),a").ok();
        if self.hides {
            assert!(repo.refuses(|| bob.git(&["commit", "-m", "x"])).contains("runs the hook on a copy"));
        }
        assert_eq!(take_log(repo), "");

        bob.run("sed -i 20s/.*/forbidden/ a");
        repo.refuses(|| bob.commit());
        assert_eq!(take_log(repo), "check\n");
        bob.run("sed -i 20s/.*/his/ a");
        if !self.stages_fixes {
            bob.commit().exits(1).says("it edited a");
            assert_eq!(take_log(repo), "check\n");
        }
        let said = bob.commit().ok().stderr;
        assert!(!said.contains("hooksPath"), "{said}");
        assert_eq!(take_log(repo), "check\n");
        assert_eq!(repo.committed("a"), numbers(&[(20, "HIS")]));
        assert_eq!(repo.read("a"), numbers(&[(1, "hers"), (20, "HIS")]));
        assert_eq!(repo.changes("a"), ["owned alice +1 -1"]);
        alice.commit().ok();
        assert_eq!(
            (take_log(repo), repo.git(&["status", "--porcelain"]).stdout),
            ("check\n".into(), String::new())
        );
    }
}

fn alone(repo: &TestRepo) {
    let bob = repo.agent("bob");
    bob.run("echo one >> b");
    bob.git(&["commit", "-am", "x"]).ok();
    bob.run("echo two >> b");
    bob.commit().ok();
    assert_eq!(take_log(repo), "check\ncheck\n");
    assert_in_place(repo);
}

#[test]
#[ignore = "needs SAIGUARD_TEST_MANAGERS"]
fn managers_husky() {
    HUSKY.works_before_and_after_us();
}

#[test]
#[ignore = "needs SAIGUARD_TEST_MANAGERS"]
fn managers_lint_staged() {
    LINT_STAGED.works_before_and_after_us();
}

#[test]
#[ignore = "needs SAIGUARD_TEST_MANAGERS"]
fn managers_lefthook() {
    LEFTHOOK.works_before_and_after_us();
}

#[test]
#[ignore = "needs SAIGUARD_TEST_MANAGERS"]
fn managers_pre_commit() {
    PRE_COMMIT.works_before_and_after_us();
}

#[test]
#[ignore = "needs SAIGUARD_TEST_MANAGERS"]
fn managers_prek() {
    PREK.works_before_and_after_us();
}

#[test]
#[ignore = "needs SAIGUARD_TEST_MANAGERS"]
fn managers_lefthook_stays_behind_us_when_its_settings_change() {
    let repo = LEFTHOOK.project();
    repo.write_script(".git/hooks/pre-commit", "exit 1");
    LEFTHOOK.install(&repo);
    let repo = repo.installed();
    for hook in ["post-commit", "commit-msg"] {
        let settings = format!("{}{hook}:\n  jobs:\n    - run: \"true\"\n", repo.read("lefthook.yml"));
        repo.write("lefthook.yml", settings);
        repo.sh(&format!("touch -t 2001010100{} lefthook.yml", hook.len())).ok();
        repo.git(&["commit", "-am", "settings"]).ok().says("pre-commit.old");
        assert_eq!(take_log(&repo), "check\n");
        assert_in_place(&repo);
        alone(&repo);
    }
    repo.saiguard(&["uninstall"]).ok();
    assert_eq!(repo.read(".git/hooks/pre-commit.old"), "#!/bin/sh\nexit 1\n");
}

#[test]
#[ignore = "needs SAIGUARD_TEST_MANAGERS"]
fn managers_that_call_us_from_behind_hide_nothing() {
    for manager in [PRE_COMMIT, PREK] {
        let repo = manager.project().installed();
        manager.install(&repo);
        repo.agent("alice").run("echo hers >> a");
        repo.agent("bob").run("echo more >> b; git add b");
        assert!(repo.refuses(|| repo.agent("bob").git(&["commit", "-m", "x"])).contains("saiguard commit"));
        assert_eq!(take_log(&repo), "");
        assert_in_place(&repo);
    }
}

#[test]
#[ignore = "needs SAIGUARD_TEST_SAIPEN"]
fn upstream_saipens_hook() {
    let installer = folder("SAIGUARD_TEST_SAIPEN").join("tools/install_hook.py");
    for is_first in [true, false] {
        let repo = TestRepo::with_files(&[("a", "1\n"), ("b", "1\n")]);
        let install = || repo.sh(&format!("python3 '{}'", installer.display())).ok();
        let validations = |said: String| said.matches("This is a SUBSET").count();
        repo.saiguard(&["init", "--upstream"]).ok();
        repo.commit_all("state");
        if is_first {
            install();
        }
        repo.saiguard(&["install"]).ok();
        let (alice, bob) = (repo.agent("alice"), repo.agent("bob"));
        alice.run("echo hers >> a");
        if !is_first {
            install();
            bob.git(&["commit", "-am", "x"]).exits(1).says("not yours");
            assert_displaced_then_mend(&repo);
        }
        assert!(repo.refuses(|| bob.git(&["commit", "-am", "x"])).contains("not yours"));
        bob.run("echo one >> b; git add b");
        assert_eq!(validations(bob.git(&["commit", "-m", "x"]).ok().stderr), 1);
        bob.run("echo two >> b");
        assert_eq!(validations(bob.commit().ok().stderr), 1);
        bob.run("sed -i /^phase:/d .saipen/STATE.md");
        bob.commit().exits(1).says("saipen: validation failed");
        bob.run("git restore .saipen");

        repo.saiguard(&["uninstall"]).ok();
        assert_eq!(repo.sh("grep -rls 'saiguard shim' .git").stdout, "");
        assert_eq!(validations(repo.git(&["commit", "-am", "x"]).ok().stderr), 1);
    }
}
