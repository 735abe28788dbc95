//! Talking to Temporal about one store's jobs.

use std::{error::Error, time::Duration};

use temporalio_client::{
    Client, ClientOptions, ConnectionOptions, NamespacedClient, TlsOptions, Url,
    WorkflowIdConflictPolicy, WorkflowStartOptions,
    envconfig::{ConfigError, LoadClientConfigProfileOptions},
    tonic::{IntoRequest, Status},
};
use temporalio_common::{
    envconfig::load_client_config_profile,
    protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest,
};

use super::workflow::{Job, SILENCE, Tend};
use crate::{
    failure::{Code, Failure, Outcome},
    ops::Host,
};

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
/// For one request with the client's own retries. A thread's claim may be held meanwhile.
const REQUEST_PATIENCE: Duration = Duration::from_secs(20);

/// `HOST:PORT`, or a URL with nothing more. It holds no secret, so it may be shown.
#[derive(Clone)]
pub(super) struct Address(String);

impl Address {
    pub(super) fn parse(text: &str) -> Outcome<Self> {
        let text = text.trim();
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
        let is_bare = !rest.trim_end_matches('/').contains(['@', '/', '?', '#']);
        let has_port = Url::parse(&format!("grpc://{rest}")).is_ok_and(|url| url.port().is_some());
        if matches!(scheme, "http" | "https") && is_bare && has_port {
            return Ok(Self(text.to_owned()));
        }
        Err(Code::Invalid.because(
            "--temporal takes HOST:PORT or https://HOST:PORT, such as 127.0.0.1:7233; a namespace \
             goes in TEMPORAL_NAMESPACE, and a key in TEMPORAL_API_KEY",
        ))
    }

    /// Temporal's usual variables give the namespace, the key and the certificates.
    fn options(&self) -> Result<(ConnectionOptions, ClientOptions), ConfigError> {
        let from_environment = LoadClientConfigProfileOptions::builder().disable_file(true).build();
        let mut profile = load_client_config_profile(from_environment, None)?;
        profile.address = Some(self.0.clone());
        let namespace = profile.namespace.take().unwrap_or_else(|| "default".into());
        let mut options = ConnectionOptions::try_from(profile)?;
        options.connect_timeout = Some(CONNECT_PATIENCE);
        if options.target.scheme() == "https" {
            options.tls_options.get_or_insert_with(TlsOptions::default);
        }
        Ok((options, ClientOptions::new(namespace).build()))
    }

    async fn ask<T, E: Error + Send + Sync + 'static>(
        &self,
        request: impl Future<Output = Result<T, E>>,
    ) -> Outcome<T> {
        match tokio::time::timeout(REQUEST_PATIENCE, request).await {
            Ok(reply) => reply.map_err(|error| self.failure(&error.into())),
            Err(_) => Err(self.failure(&anyhow::anyhow!("it did not answer in time"))),
        }
    }

    /// The outer errors only repeat the innermost, in Rust's debug notation.
    pub(super) fn failure(&self, error: &anyhow::Error) -> Failure {
        let root = error.root_cause();
        let cause = root
            .downcast_ref()
            .map_or_else(|| root.to_string(), |status: &Status| status.message().to_owned());
        Code::Unavailable.because(format_args!("cannot use Temporal at {}: {cause}", self.0))
    }
}

#[derive(Clone)]
pub(super) struct Connection {
    pub(super) address: Address,
    pub(super) client: Client,
    /// Named after the store too, so that no job goes to a worker which could not find its thread.
    pub(super) queue: String,
}

impl Connection {
    pub(super) async fn open(address: &Address, host: &Host) -> Outcome<Self> {
        let (connection, client) = address.options().map_err(|error| {
            Code::Invalid.because(format_args!("a TEMPORAL_ variable cannot be used: {error}"))
        })?;
        let client = address.ask(Client::connect(connection, client)).await?;
        let own = &host.services[0];
        let queue = format!("{}-{}", own.program.name, own.identity().await?);
        Ok(Self { address: address.clone(), client, queue })
    }

    pub(super) async fn check_namespace(&self) -> Outcome<()> {
        let request =
            DescribeNamespaceRequest { namespace: self.client.namespace(), ..Default::default() };
        let mut service = self.client.connection().workflow_service();
        self.address.ask(service.describe_namespace(request.into_request())).await.map(drop)
    }

    /// Once this returns, a worker will look at the job, in an activity that has yet to start.
    pub(super) async fn signal(&self, job: Job) -> Outcome<()> {
        let options = self.options(&job);
        let request =
            self.client.signal_with_start_workflow(Tend::run, job, Tend::wake, (), options);
        self.address.ask(request).await.map(drop)
    }

    /// Gives the job a workflow, unless it has one.
    pub(super) async fn ensure(&self, job: Job) -> Outcome<()> {
        let options = self.options(&job);
        self.address.ask(self.client.start_workflow(Tend::run, job, options)).await.map(drop)
    }

    fn options(&self, job: &Job) -> WorkflowStartOptions {
        WorkflowStartOptions::new(&self.queue, format!("{}/{}", self.queue, job.name()))
            .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
            .task_timeout(SILENCE)
            .build()
    }
}
