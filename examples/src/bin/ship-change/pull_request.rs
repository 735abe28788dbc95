//! The pull request, through GitHub's `gh`.

use graph_agents::{command::Command, git::Worktree};
use graph_examples::Workshop;
use graph_runtime::prelude::*;

use crate::{Change, ChangeUpdate};

/// `gh pr ACTION`, from the worktree's branch into the one that the user was on.
async fn gh(action: &str, worktree: &Worktree, remote: &str) -> NodeResult<Command> {
    let mut args = vec![format!("--repo={}", worktree.remote_url(remote).await?)];
    args.push(format!("--head={}", worktree.branch));
    args.extend(worktree.base_branch.iter().map(|branch| format!("--base={branch}")));
    Ok(Command::new("gh").args(["pr", action]).args(args).folder(&worktree.repository))
}

/// The address of the branch's pull request, if it has one.
pub(crate) async fn find(worktree: &Worktree, remote: &str) -> NodeResult<Option<String>> {
    let list =
        gh("list", worktree, remote).await?.args(["--state=all", "--json=url", "--jq=.[].url"]);
    Ok(list.run().await?.stdout.lines().next().map(str::to_owned))
}

pub(crate) async fn open(state: &Change, _: &Context<Workshop>) -> NodeResult<ChangeUpdate> {
    let Change { worktree, remote, title, description, .. } = state;
    worktree.push(remote, &state.commit).await?;
    // A run that crashed may have opened it already.
    let url = match find(worktree, remote).await? {
        Some(url) => url,
        None => {
            let create = gh("create", worktree, remote).await?.arg(format!("--title={title}"));
            create
                .arg("--body-file=-")
                .stdin(description.as_str())
                .run()
                .await?
                .stdout
                .trim()
                .to_owned()
        }
    };
    Ok(Change::update().url(Some(url)))
}
