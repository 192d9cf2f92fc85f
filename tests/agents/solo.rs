//! One agent alone in a tree should hardly notice us.

use saiguard::harness::Host;

use crate::common::{TestRepo, numbers};
use crate::stand_in::Conversation;

/// Every `edit`, `write` and `shell` asserts that it was not denied, and every `ok` that it was not refused.
#[test]
fn an_hour_of_ordinary_work_meets_no_refusal() {
    let lines = numbers(&[]);
    let manifest = "{\n  \"name\": \"app\"\n}\n";
    let repo = TestRepo::with_files(&[
        ("a.js", &lines),
        ("b.js", &lines),
        ("package.json", manifest),
        (".gitignore", "node_modules\n"),
    ]);
    repo.sh(
        "git clone -q . ../origin; git remote add origin ../origin; git fetch -q; git branch -qu origin/main",
    )
    .ok();
    let repo = repo.installed();
    let install = "mkdir -p node_modules/pad; echo pad > node_modules/pad/index.js; echo '{}' > package-lock.json\n\
                   sed -i 's/\"app\"/\"app\",\\n  \"dependencies\": {}/' package.json";
    repo.write_script("../bin/npm", install);
    repo.write_script("../bin/prettier", "sed -i 's/^call(\\(.*\\))$/  call(\\1);/; s/^2$/2;/' a.js b.js");
    let path = format!("{}:{}", repo.top.join("bin").display(), repo.sh("echo $PATH").ok().stdout.trim());

    let agent = Conversation::start_with(&repo, Host::Claude, &[("PATH", &path)]);
    agent.heard();
    agent.edit("a.js", "11", "call(one)");
    agent.write("new.js", "created");
    agent.shell("npm install pad").ok();
    agent.shell("prettier --write .").ok();
    let subagent = agent.subagent();
    subagent.edit("b.js", "13", "call(two)");
    subagent.edit("new.js", "created", "refined");
    subagent.event("subagent_stop");
    agent.shell("git status --short && git diff").ok();
    agent.event("stop");
    assert_eq!(agent.heard(), "");

    let agent = agent.cleared();
    agent.edit("a.js", "  call(one);", "  call(three);");
    agent.event("stop");
    agent.event("end");
    agent.kill();
    repo.sh("cd ../origin; sed -i 's/^19$/upstream/' a.js; git commit -qam upstream").ok();

    let agent = agent.resumed();
    agent.heard();
    agent.shell("git stash -u").ok();
    agent.shell("git pull -q --rebase").ok();
    agent.shell("git stash pop").ok();
    agent.shell("git commit -am 'most of it'").ok();
    agent.edit("b.js", "17", "more");
    repo.sh("cd ../origin; sed -i 's/^20$/upstream/' b.js; git commit -qam upstream").ok();
    agent.shell("git pull -q --rebase --autostash").ok();
    agent.shell("git add -A && git commit -m 'the rest'").ok();

    assert_eq!(agent.heard(), "");
    assert_eq!(repo.git(&["status", "--porcelain"]).ok().stdout, "");
    assert_eq!(repo.committed("a.js"), numbers(&[(2, "2;"), (11, "  call(three);"), (19, "upstream")]));
    assert_eq!(crate::faults::logged(&repo), Vec::<String>::new());
}
