//! The tools of a Model Context Protocol server that runs as a child process.

use std::{collections::BTreeSet, env, ffi::OsString, fmt::Display, sync::Arc, time::Duration};

use graph_runtime::{NodeError, NodeResult};
use rmcp::{
    RoleClient, ServiceError, ServiceExt,
    model::{CallToolRequestParams, CallToolResult, ContentBlock, ResourceContents},
    service::RunningService,
    transport::TokioChildProcess,
};
use serde_json::Value;
use tokio::{process::Command, sync::Mutex};

use super::{
    Invocation, Tool,
    tool::{Action, is_name_char},
};
use crate::model::ToolDefinition;

const START_TIMEOUT: Duration = Duration::from_secs(60);
/// All that a server inherits, so that it never sees this program's keys.
const INHERITED: [&str; 11] = [
    "APPDATA",
    "HOME",
    "LANG",
    "LOGNAME",
    "PATH",
    "SHELL",
    "SYSTEMROOT",
    "TEMP",
    "TMPDIR",
    "USER",
    "USERPROFILE",
];

type Session = RunningService<RoleClient, ()>;

/// A program that offers tools over its standard input and output.
///
/// Each of its tools needs approval unless you [`trust`](Self::trust) it: a server's own word that
/// a tool only reads is not believed.
///
/// ```no_run
/// # async fn example() -> graph_runtime::NodeResult<()> {
/// use graph_agents::tools::McpServer;
///
/// let tools = McpServer::new("mcp-server-git").trust(["git_log", "git_diff"]).tools().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct McpServer {
    program: OsString,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    prefix: String,
    trusted: BTreeSet<String>,
}

impl McpServer {
    /// A server to be started by running `program`, with no shell.
    pub fn new(program: impl Into<OsString>) -> Self {
        let inherited = |name: &&str| Some((name.into(), env::var_os(name)?));
        Self {
            program: program.into(),
            args: Vec::new(),
            env: INHERITED.iter().filter_map(inherited).collect(),
            prefix: String::new(),
            trusted: BTreeSet::new(),
        }
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable. Only a few, such as `PATH` and `HOME`, are inherited.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Puts this before each tool's name, to tell two servers' tools apart.
    pub fn prefix(self, prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    /// Lets these tools, by the server's own names for them, run without approval.
    pub fn trust(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.trusted.extend(names.into_iter().map(Into::into));
        self
    }

    /// Starts the server and lists its tools. It stops when the last of them is dropped.
    ///
    /// If it dies during a call, the thread fails. The next call starts it again.
    pub async fn tools(self) -> NodeResult<Vec<Tool>> {
        let session = self.start().await?;
        let listed = self.in_time("list its tools", session.list_all_tools()).await?;
        let names: Vec<_> = listed.iter().map(|tool| &*tool.name).collect();
        if let Some(unknown) = self.trusted.iter().find(|name| !names.contains(&name.as_str())) {
            return Err(self.failure(format_args!("has no tool {unknown:?}, only {names:?}")));
        }
        let connection = Arc::new(Connection { server: self, session: Mutex::new(session) });
        let server = &connection.server;
        let tools = listed.into_iter().map(|tool| {
            let definition = ToolDefinition {
                // The protocol allows characters, such as dots, that providers do not.
                name: server.prefix.clone() + &tool.name.replace(|c| !is_name_char(c), "_"),
                description: tool.description.unwrap_or_default().into_owned(),
                parameters: Value::Object(Arc::unwrap_or_clone(tool.input_schema)),
            };
            let trusted = server.trusted.contains(&*tool.name);
            let action = Remote { connection: Arc::clone(&connection), name: tool.name.into() };
            Ok(Tool::from_action(definition, action)?.needs_approval(!trusted))
        });
        tools.collect()
    }

    async fn start(&self) -> NodeResult<Arc<Session>> {
        let mut command = Command::new(&self.program);
        command.args(&self.args).env_clear().envs(self.env.iter().cloned()).kill_on_drop(true);
        let process = TokioChildProcess::new(command)
            .map_err(|error| self.failure(format_args!("did not start: {error}")))?;
        self.in_time("start", ().serve(process)).await.map(Arc::new)
    }

    async fn in_time<T>(
        &self,
        task: &str,
        future: impl Future<Output = Result<T, impl Display>>,
    ) -> NodeResult<T> {
        match tokio::time::timeout(START_TIMEOUT, future).await {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(error)) => Err(self.failure(format_args!("did not {task}: {error}"))),
            Err(_) => Err(self.failure(format_args!("did not {task} within {START_TIMEOUT:?}"))),
        }
    }

    /// Names the program only, since its arguments may hold a key.
    fn failure(&self, what: impl Display) -> NodeError {
        NodeError::fatal(format!("the MCP server {} {what}", self.program.display()))
    }
}

struct Connection {
    server: McpServer,
    session: Mutex<Arc<Session>>,
}

impl Connection {
    async fn live_session(&self) -> NodeResult<Arc<Session>> {
        let mut session = self.session.lock().await;
        if session.is_transport_closed() {
            *session = self.server.start().await?;
        }
        Ok(Arc::clone(&session))
    }
}

struct Remote {
    connection: Arc<Connection>,
    name: String,
}

#[async_trait::async_trait]
impl Action for Remote {
    async fn run(&self, arguments: Value, _: Invocation) -> NodeResult<String> {
        let call = CallToolRequestParams::new(self.name.clone())
            .with_arguments(serde_json::from_value(arguments)?);
        match self.connection.live_session().await?.call_tool(call).await {
            Ok(result) if result.is_error == Some(true) => Err(text_of(result).into()),
            Ok(result) => Ok(text_of(result)),
            Err(ServiceError::McpError(refusal)) => Err(NodeError::msg(refusal.message)),
            Err(error) => Err(self
                .connection
                .server
                .failure(format_args!("failed in {}: {error}", self.name))),
        }
    }
}

fn text_of(result: CallToolResult) -> String {
    if let (true, Some(structured)) = (result.content.is_empty(), result.structured_content) {
        return structured.to_string();
    }
    const NOT_TEXT: &str = "[content that is not text was left out]";
    let blocks = result.content.into_iter().map(|block| match block {
        ContentBlock::Text(text) => text.text,
        ContentBlock::ResourceLink(link) => link.uri,
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text,
            _ => NOT_TEXT.to_owned(),
        },
        _ => NOT_TEXT.to_owned(),
    });
    blocks.collect::<Vec<_>>().join("\n")
}
