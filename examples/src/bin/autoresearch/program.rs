//! `program.md`: settings between two `---` lines, then instructions for the agent.

use std::{collections::BTreeMap, fmt, path::Path, str::FromStr, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use graph_agents::command::parse_time_limit;
use serde::{Deserialize, Serialize};

const EXAMPLE: &str =
    "---\nrun: python train.py\nmetric: loss\nbetter: lower\ntime_limit: 5m\nedit: train.py\n---";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Program {
    /// The shell command of an experiment.
    pub(crate) run: String,
    /// What it prints before its result.
    pub(crate) metric: String,
    higher_is_better: bool,
    pub(crate) time_limit: Duration,
    /// The files and folders that may change. If there are none, all may.
    edit: Vec<String>,
    instructions: String,
}

impl Program {
    /// Equal is no better.
    pub(crate) fn prefers(&self, new: f64, best: f64) -> bool {
        if self.higher_is_better { new > best } else { new < best }
    }

    pub(crate) fn may_edit(&self, file: &str) -> bool {
        let holds =
            |allowed: &String| Path::new(".").join(file).starts_with(Path::new(".").join(allowed));
        self.edit.is_empty() || self.edit.iter().any(holds)
    }

    /// The word after `METRIC:` or `METRIC=`, also inside a longer line or in JSON.
    pub(crate) fn metric_in(&self, line: &str) -> Option<String> {
        line.rmatch_indices(&self.metric).find_map(|(start, name)| {
            if line[..start]
                .ends_with(|letter: char| letter.is_alphanumeric() || "_-/.".contains(letter))
            {
                return None;
            }
            let rest = line[start + name.len()..].trim_start_matches(['"', '\'', ' ']);
            let word =
                rest.strip_prefix([':', '='])?.trim_start().split([' ', '\t', '"']).next()?;
            Some(word.trim_end_matches([',', ';', '}', ']', ')', '%']).to_owned())
        })
    }
}

impl FromStr for Program {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let mut lines = text.trim_start().lines();
        let is_rule = |line: &str| line.trim() == "---";
        ensure!(
            lines.next().is_some_and(is_rule),
            "it must start with settings, such as:\n{EXAMPLE}"
        );
        ensure!(lines.clone().any(is_rule), "the settings must end with a line of ---");
        let mut settings = BTreeMap::new();
        for line in lines.by_ref().take_while(|line| !is_rule(line)).map(str::trim) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let (name, value) = line
                .split_once(':')
                .with_context(|| format!("expected NAME: VALUE, not {line:?}"))?;
            let name = name.trim().to_lowercase().replace([' ', '-'], "_");
            let known = ["run", "metric", "better", "time_limit", "edit"];
            ensure!(
                known.contains(&&*name),
                "`{name}` is no setting; they are {}",
                known.join(", ")
            );
            let value = unquote(value);
            // In YAML the value could be on the next lines.
            ensure!(!["", "|", ">"].contains(&value), "`{name}` needs its value on the same line");
            ensure!(settings.insert(name.clone(), value).is_none(), "`{name}` is set twice");
        }

        let setting = |name| {
            settings
                .get(name)
                .copied()
                .with_context(|| format!("`{name}` is not set, as in:\n{EXAMPLE}"))
        };
        let edit = settings
            .get("edit")
            .into_iter()
            .flat_map(|list| list.trim_matches(['[', ']']).split(','));
        Ok(Self {
            run: setting("run")?.to_owned(),
            metric: setting("metric")?.to_owned(),
            higher_is_better: match setting("better")?.to_lowercase().as_str() {
                "higher" => true,
                "lower" => false,
                other => bail!("`better` must be lower or higher, not {other:?}"),
            },
            time_limit: parse_time_limit(setting("time_limit")?)
                .map_err(|error| anyhow!("`time_limit`: {error}"))?,
            edit: edit.map(unquote).filter(|file| !file.is_empty()).map(str::to_owned).collect(),
            instructions: lines.collect::<Vec<_>>().join("\n").trim().to_owned(),
        })
    }
}

fn unquote(value: &str) -> &str {
    let value = value.trim();
    let inside = |quote| {
        value.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote))
    };
    ['"', '\'', '`'].into_iter().find_map(inside).unwrap_or(value)
}

/// As the agent is told of it.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { instructions, run, metric, time_limit, .. } = self;
        let better = if self.higher_is_better { "higher" } else { "lower" };
        write!(
            f,
            "{instructions}\n\n`{run}` prints {metric}; {better} is better. It has {time_limit:?}."
        )?;
        if !self.edit.is_empty() {
            write!(f, " Edit only: {}", self.edit.join(", "))?;
        }
        Ok(())
    }
}
