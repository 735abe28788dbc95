//! MCP tools, from a real server in a child process: this test binary, started again.

use std::{borrow::Cow, env, time::Duration};

use graph_agents::{
    model::ScriptedModel,
    tools::{Chat, McpServer},
};
use graph_runtime::Status;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
};
use serde_json::json;

use crate::tools::{calls, results, thread_of};

const NAMES: [&str; 5] = ["env.get", "pid", "fail", "refuse", "crash_once"];

struct Fixture;

impl ServerHandler for Fixture {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let schema = json!({ "type": "object" }).as_object().unwrap().clone();
        let tools = NAMES.map(|name| Tool::new(name, "A fixture.", schema.clone()));
        Ok(ListToolsResult::with_all_items(tools.into()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let argument = |name| call.arguments.as_ref().unwrap()[name].as_str().unwrap();
        let text = |text: Cow<'_, str>| vec![ContentBlock::text(text)];
        let result = match &*call.name {
            "env.get" => CallToolResult::success(text(
                env::var(argument("name")).map_or("unset".into(), Cow::Owned),
            )),
            "pid" => CallToolResult::success(text(std::process::id().to_string().into())),
            "fail" => CallToolResult::error(text("the disk is full".into())),
            "crash_once" if std::fs::File::create_new(argument("marker")).is_ok() => {
                std::process::exit(1)
            }
            "crash_once" => CallToolResult::success(text("survived".into())),
            _ => return Err(ErrorData::invalid_params("not today", None)),
        };
        Ok(result.into())
    }
}

/// The server, run by the calling test in another process. There, this serves and never returns.
async fn server(test: &str) -> McpServer {
    if env::var_os("BE_MCP_SERVER").is_some() {
        Fixture.serve(rmcp::transport::stdio()).await.unwrap().waiting().await.unwrap();
        std::process::exit(0);
    }
    McpServer::new(env::current_exe().unwrap())
        .args(["--quiet", "--exact", &format!("mcp::{test}")])
        .env("BE_MCP_SERVER", "yes")
}

#[tokio::test]
async fn trusted_tools_run_and_the_others_ask() {
    let server = server("trusted_tools_run_and_the_others_ask").await;
    let tools = server.prefix("my_").trust(["env.get", "refuse"]).tools().await.unwrap();
    // Cargo sets it for this process, where it stands in for a key.
    assert!(env::var_os("CARGO_PKG_NAME").is_some());
    let model = ScriptedModel::new([
        calls([
            ("my_env_get", json!({ "name": "BE_MCP_SERVER" })),
            ("my_env_get", json!({ "name": "CARGO_PKG_NAME" })),
            ("my_refuse", json!(null)),
            ("my_fail", json!({})),
        ]),
        "Done.".into(),
    ]);
    let thread = thread_of(&model, tools);
    let paused = thread.invoke(Chat::user("Go.")).await.unwrap();
    assert_eq!(
        (paused.questions.len(), &paused.questions[0].prompt["tool"]),
        (1, &json!("my_fail"))
    );

    let done = thread.answer(&paused.questions[0].id, true).await.unwrap();
    assert_eq!(
        results(&done.state.messages),
        ["yes", "unset", "Error: not today", "Error: the disk is full"]
    );
}

#[tokio::test]
async fn a_server_that_dies_fails_the_thread_and_is_started_again() {
    let server = server("a_server_that_dies_fails_the_thread_and_is_started_again").await;
    let folder = tempfile::tempdir().unwrap();
    let crash = calls([("crash_once", json!({ "marker": folder.path().join("crashed") }))]);
    let model = ScriptedModel::new([crash, "Done.".into()]);
    let thread = thread_of(&model, server.trust(NAMES).tools().await.unwrap());

    let error = thread.invoke(Chat::user("Go.")).await.unwrap_err().to_string();
    assert!(error.contains("failed in crash_once"), "{error}");
    let done = thread.recover().await.unwrap();
    assert_eq!(
        (done.status, results(&done.state.messages)),
        (Status::Done, vec!["survived".into()])
    );
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_server_ends_with_its_tools() {
    let tools =
        server("the_server_ends_with_its_tools").await.trust(["pid"]).tools().await.unwrap();
    let model = ScriptedModel::new([calls([("pid", json!({}))]), "Done.".into()]);
    let thread = thread_of(&model, tools);
    let pid = results(&thread.invoke(Chat::user("Go.")).await.unwrap().state.messages).remove(0);
    let process = std::path::Path::new("/proc").join(pid);
    assert!(process.exists());

    drop(thread);
    let ended = tokio::time::timeout(Duration::from_secs(60), async {
        while process.exists() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    });
    ended.await.expect("the server ends");
}

#[tokio::test]
async fn a_wrong_setup_names_its_cause() {
    let misspelled = server("a_wrong_setup_names_its_cause").await.trust(["pdi"]);
    let missing = McpServer::new("no-such-mcp-server");
    let mute = McpServer::new(env::current_exe().unwrap()).args(["--quiet", "no such test"]);
    for (server, cause) in
        [(misspelled, "has no tool \"pdi\""), (missing, "did not start"), (mute, "did not start")]
    {
        let error = server.tools().await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
