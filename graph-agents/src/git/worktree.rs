//! The worktree, and what a graph does in it.

use std::path::{Path, PathBuf};

use graph_runtime::{Context, NodeError, NodeResult};
use serde::{Deserialize, Serialize};

use super::run::{ask, git, outwait, read, within};
use crate::command::{Command, Output};

/// How much of a diff is given: what a prompt can take.
const DIFF_BYTES: usize = 200_000;

/// A checkout of a repository, on a branch of its own. Keep it in the state.
///
/// Every method is safe to call again after a crash. Each first makes sure that the folder is
/// still this worktree on this branch. The default value is no worktree, and all its methods fail.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Worktree {
    /// The top folder of the user's checkout.
    pub repository: PathBuf,
    /// The worktree's folder, in `REPOSITORY.worktrees`.
    pub path: PathBuf,
    /// Its branch.
    pub branch: String,
    /// The commit that it started from.
    pub base: String,
    /// The branch that the user was on, if any.
    pub base_branch: Option<String>,
}

impl Worktree {
    /// Checks out the last commit of the repository that holds `folder`, on a new branch
    /// `PREFIX/THREAD-RANDOM`. Uncommitted work stays where it is, and is not copied.
    ///
    /// A node that runs again gets the same worktree.
    pub async fn create<D>(
        cx: &Context<D>,
        folder: impl AsRef<Path>,
        prefix: &str,
    ) -> NodeResult<Self> {
        let plan = Self::plan(folder.as_ref(), prefix, cx.thread_id());
        let worktree = cx.step(format!("worktree/{prefix}/name"), plan).await?;
        cx.step(format!("worktree/{prefix}/add"), worktree.add()).await?;
        Ok(worktree)
    }

    async fn plan(folder: &Path, prefix: &str, thread: &str) -> NodeResult<Self> {
        let top = read(git(folder, &["rev-parse", "--show-toplevel"])).await.map_err(|error| {
            NodeError::fatal(format!(
                "cannot use {} as a git repository: {error}",
                folder.display()
            ))
        })?;
        let repository = PathBuf::from(&top);
        let base = ask(git(&repository, &["rev-parse", "--verify", "HEAD"])).await?;
        let base = base.ok_or_else(|| NodeError::fatal(format!("{top} has no commit yet")))?;
        let base_branch = ask(git(&repository, &["symbolic-ref", "--short", "HEAD"])).await?;

        let words = thread.split(|letter: char| !letter.is_ascii_alphanumeric());
        let mut name =
            words.filter(|word| !word.is_empty()).flat_map(|word| [word, "-"]).collect::<String>();
        name.truncate(40);
        let branch = format!("{prefix}/{name}{:08x}", fastrand::u32(..));
        read(git(&repository, &["check-ref-format", "--branch", &branch]))
            .await
            .map_err(NodeError::fatal)?;
        // Not inside the repository, where it would be in the way of the user's tools.
        let path = PathBuf::from(format!("{top}.worktrees")).join(branch.replace('/', "-"));
        Ok(Self { repository, path, branch, base, base_branch })
    }

    async fn add(&self) -> NodeResult<()> {
        // Only an interrupted `add` can have made it, since the name is new.
        if self.path.exists() {
            std::fs::remove_dir_all(&self.path)?;
        }
        let add = git(&self.repository, &["worktree", "add", "--force", "--force", "--detach"]);
        add.arg(&self.path).arg(&self.base).run().await?;
        self.outwait_locks().await?;
        self.git(&["checkout", "-B", &self.branch]).run().await?;
        Ok(())
    }

    /// The commit that the branch is at.
    pub async fn head(&self) -> NodeResult<String> {
        self.enter().await?;
        read(self.git(&["rev-parse", "HEAD"])).await
    }

    /// The files that differ from `commit`, new ones included. It stages them.
    pub async fn changed_files(&self, commit: &str) -> NodeResult<Vec<String>> {
        self.stage().await?;
        let names = read(
            self.compare(&["--name-only", "--no-renames", "-z"], commit).max_output(usize::MAX),
        );
        Ok(names.await?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// How the files differ from `commit`, as a list and a patch. It stages them. Past 200 kB, the
    /// middle is left out, and the text says so.
    pub async fn diff(&self, commit: &str) -> NodeResult<String> {
        self.stage().await?;
        read(self.compare(&["--stat", "--patch"], commit).max_output(DIFF_BYTES)).await
    }

    /// Runs a command, such as the tests, in the worktree, and then undoes what it did to the
    /// files that git does not ignore. So what gets committed is what was checked.
    ///
    /// It is a [step](Context::step) under `key`. Since the output is stored, keys from the
    /// environment are masked in it.
    pub async fn check<D>(
        &self,
        cx: &Context<D>,
        key: &str,
        command: Command,
    ) -> NodeResult<Output> {
        Ok(self.measure(cx, key, command, |_| None::<()>).await?.0)
    }

    /// Like [`check`](Self::check), and gives the last value that `read_line` finds in standard output,
    /// however much the command prints.
    pub async fn measure<D, T>(
        &self,
        cx: &Context<D>,
        key: &str,
        command: Command,
        read_line: impl Fn(&str) -> Option<T> + Send + Sync,
    ) -> NodeResult<(Output, Option<T>)>
    where
        T: Serialize + serde::de::DeserializeOwned + Send,
    {
        let snapshot = async {
            self.stage().await?;
            read(self.git(&["write-tree"])).await
        };
        let files = cx.step(format!("{key}/files"), snapshot).await?;
        let run = async {
            // A run that was killed had no time to tidy up.
            self.restore(&["read-tree", "--reset", "-u", &files]).await?;
            let (command, mut last) = (within(&self.path, command), None);
            let output = command.stream(|line| last = read_line(line).or(last.take())).await;
            self.restore(&["read-tree", "--reset", "-u", &files]).await?;

            let mut output = output?;
            output.stdout = command.mask_keys(&output.stdout);
            output.stderr = command.mask_keys(&output.stderr);
            Ok((output, last))
        };
        cx.step(key, run).await
    }

    /// Commits every change, if there is any, and gives the commit that the branch is at.
    ///
    /// No hook runs. If git knows no author, the author is "Coding agent".
    pub async fn commit(&self, message: &str) -> NodeResult<String> {
        if !self.changed_files("HEAD").await?.is_empty() {
            let identity: &[&str] = match ask(self.git(&["var", "GIT_COMMITTER_IDENT"])).await? {
                Some(_) => &[],
                None => &["-c", "user.name=Coding agent", "-c", "user.email=agent@localhost"],
            };
            // The log is read in a terminal, and git refuses a NUL.
            let message =
                message.replace(|letter: char| letter.is_control() && letter != '\n', " ");
            let commit =
                ["commit", "--quiet", "--cleanup=whitespace", "--allow-empty-message", "--file=-"];
            self.git(identity).args(commit).stdin(message).run().await?;
        }
        read(self.git(&["rev-parse", "HEAD"])).await
    }

    /// Puts the branch and the files back to `commit`. Ignored files stay.
    pub async fn reset(&self, commit: &str) -> NodeResult<()> {
        let commit = read(self.git(&["rev-parse", "--verify", "--end-of-options", commit])).await?;
        self.restore(&["reset", "--hard", &commit]).await
    }

    /// The address that [`push`](Self::push) would use, without its user name and password.
    pub async fn remote_url(&self, remote: &str) -> NodeResult<String> {
        let url = read(self.git(&["remote", "get-url", "--push", "--", remote]))
            .await
            .map_err(NodeError::fatal)?;
        let parts = url
            .split_once("://")
            .and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1)));
        Ok(parts.map_or(url.clone(), |(scheme, place)| format!("{scheme}://{place}")))
    }

    /// The commits that a push would publish, a line each. They include any that the user had not
    /// pushed when the worktree was made.
    pub async fn unpushed(&self, remote: &str) -> NodeResult<String> {
        self.enter().await?;
        let published = format!("--remotes={remote}");
        read(self.git(&["log", "--format=%h %s", "HEAD", "--not", &published, "--"])).await
    }

    /// Pushes `commit`, and nothing later, to the branch of the same name. It never forces.
    ///
    /// Call it from a node with `#[approved_by]`, with the commit that the person saw.
    pub async fn push(&self, remote: &str, commit: &str) -> NodeResult<()> {
        self.enter().await?;
        // An empty name would delete the branch, and a leading plus would force.
        let commit = read(self.git(&["rev-parse", "--verify", "--end-of-options", commit])).await?;
        let refspec = format!("{commit}:refs/heads/{}", self.branch);
        // From the user's checkout, since a remote's address may be relative to it.
        let push = ["push", "--no-follow-tags", "--recurse-submodules=no", "--", remote, &refspec];
        git(&self.repository, &push).run().await?;
        Ok(())
    }

    /// Removes the folder with all that is not committed, and the branch too if it has no commit.
    pub async fn discard(&self) -> NodeResult<()> {
        let listed = read(git(&self.repository, &["worktree", "list", "--porcelain"])).await?;
        let branch = format!("refs/heads/{}", self.branch);
        if listed.lines().any(|line| line.strip_prefix("branch ") == Some(&branch)) {
            // Git cannot finish a removal that was interrupted, but forgets a missing folder.
            if self.path.exists() {
                std::fs::remove_dir_all(&self.path)?;
            }
            git(&self.repository, &["worktree", "remove", "--force"]).arg(&self.path).run().await?;
        }
        if ask(git(&self.repository, &["rev-parse", "--verify", &branch])).await?.as_ref()
            == Some(&self.base)
        {
            git(&self.repository, &["branch", "-D", &self.branch]).run().await?;
        }
        Ok(())
    }

    /// A hook may be one of the worktree's files, or run one. Whoever may only edit them, as a
    /// sandboxed agent may, could then run code.
    fn git(&self, args: &[&str]) -> Command {
        git(&self.path, &["-c", "core.hooksPath=/dev/null"]).args(args)
    }

    fn compare(&self, options: &[&str], commit: &str) -> Command {
        let diff = self.git(&["diff", "--cached", "--no-color", "--no-ext-diff"]);
        diff.args(options).args(["--end-of-options", commit, "--"])
    }

    async fn stage(&self) -> NodeResult<()> {
        self.enter().await?;
        self.git(&["add", "--all"]).run().await?;
        Ok(())
    }

    /// Runs a git command that rewrites the files, then removes the files that it does not know.
    async fn restore(&self, args: &[&str]) -> NodeResult<()> {
        self.enter().await?;
        self.git(args).run().await?;
        self.git(&["clean", "-ffd"]).run().await?;
        Ok(())
    }

    /// Without its `.git` file, the folder would pass for part of any repository around it.
    async fn enter(&self) -> NodeResult<()> {
        let place =
            ask(self.git(&["rev-parse", "--show-toplevel", "--symbolic-full-name", "HEAD"]))
                .await?;
        let expected =
            format!("{}\nrefs/heads/{}", self.path.canonicalize()?.display(), self.branch);
        if place != Some(expected) {
            let (path, branch) = (self.path.display(), &self.branch);
            return Err(NodeError::fatal(format!(
                "{path} is no longer a worktree on branch {branch}"
            )));
        }
        self.outwait_locks().await
    }

    /// These three locks guard nothing but this worktree and its branch.
    async fn outwait_locks(&self) -> NodeResult<()> {
        let branch = format!("refs/heads/{}.lock", self.branch);
        let locks = ["index.lock", "HEAD.lock", &branch].map(|lock| ["--git-path", lock]);
        for lock in read(self.git(&["rev-parse"]).args(locks.as_flattened())).await?.lines() {
            outwait(&self.path.join(lock)).await?;
        }
        Ok(())
    }
}
