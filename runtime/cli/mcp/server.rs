//! The protocol's side: the handshake or discovery, and the two requests about tools.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientNotification, ClientRequest, ErrorCode,
    Implementation, InitializeRequestParams, InitializeResult, ListToolsResult, MetaObject,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig, ServerResult,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, Service};
use tokio::sync::oneshot;

use super::{tools, versions};
use crate::commands::Context;

const METHODS: [&str; 5] = [
    "initialize",
    "server/discover",
    "ping",
    "tools/list",
    "tools/call",
];
const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
const INSTRUCTIONS: &str = "\
These tools read this repository through a syntax index that is brought up to date on every call. \
Use them in place of text search to find where something is defined or used: they skip comments \
and strings, and follow imports. Paths count from the repository's root.";

pub(super) type Job = Box<dyn FnOnce(&Context) + Send>;

/// Refuses all but tools, where the SDK would list no prompts and no resources.
pub(super) struct Server(Tools);

struct Tools {
    jobs: mpsc::Sender<Job>,
}

impl Server {
    pub(super) fn new(jobs: mpsc::Sender<Job>) -> Self {
        Self(Tools { jobs })
    }
}

impl Service<RoleServer> for Server {
    async fn handle_request(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        let method = request.method();
        if !METHODS.contains(&method) {
            let message = format!("there is no method `{method}`; this server offers only tools");
            return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None));
        }
        if matches!(request, ClientRequest::CustomRequest(_)) {
            let message = format!("the `params` of `{method}` are missing or malformed");
            return Err(ErrorData::invalid_params(message, None));
        }
        let is_signed = context
            .protocol_version()
            .is_some_and(|it| versions::signs_results(&it));
        let mut result = self.0.handle_request(request, context).await?;
        match &mut result {
            ServerResult::ListToolsResult(list) if is_signed => sign(&mut list.meta),
            ServerResult::CallToolResult(call) if is_signed => sign(&mut call.meta),
            _ => {}
        }
        Ok(result)
    }

    async fn handle_notification(
        &self,
        _: ClientNotification,
        _: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ServerConfig {
        ServerHandler::get_info(&self.0)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        versions::supported().into()
    }
}

fn identity() -> Implementation {
    Implementation::new(zurdo_providers::McpServer::NAME, env!("CARGO_PKG_VERSION"))
}

fn sign(meta: &mut Option<MetaObject>) {
    let meta = meta.get_or_insert_default();
    meta.insert(SERVER_INFO.to_owned(), serde_json::json!(identity()));
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_protocol_version(versions::FALLBACK)
            .with_server_info(identity())
            .with_instructions(INSTRUCTIONS)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        versions::supported().into()
    }

    /// The SDK would go on to serve the version that was asked for, and not the one agreed on.
    async fn initialize(
        &self,
        mut hello: InitializeRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let answer = self.negotiate_initialize(&hello)?;
        hello.protocol_version = answer.protocol_version.clone();
        request.peer.set_peer_info(hello);
        Ok(answer)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.in_turn(request, |context| {
            Ok(ListToolsResult::with_all_items(tools::offered(context)))
        })
        .await
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let version = request.protocol_version();
        let work = move |context: &Context| {
            let given = call.arguments.unwrap_or_default();
            tools::call(context, &call.name, &given, version.as_ref())
        };
        self.in_turn(request, work).await.map(Into::into)
    }
}

impl Tools {
    /// Runs `work` after all that was asked earlier, unless its request has been cancelled by then.
    async fn in_turn<T: Send + 'static>(
        &self,
        request: RequestContext<RoleServer>,
        work: impl FnOnce(&Context) -> Result<T, ErrorData> + Send + 'static,
    ) -> Result<T, ErrorData> {
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(Box::new(move |context| {
            if !request.ct.is_cancelled() {
                let _ = catch_unwind(AssertUnwindSafe(|| answer.send(work(context))));
            }
        }));
        answered.await.map_err(|_| {
            ErrorData::internal_error("the call did not finish; see the server's stderr", None)
        })?
    }
}
